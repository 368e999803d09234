; out[i] = the length of the vector (x[i], y[i]).
define amdgpu_kernel void @lengths(ptr addrspace(1) %x, ptr addrspace(1) %y, ptr addrspace(1) %out) {
  %i = call i64 @global_index()
  %x.at = getelementptr inbounds float, ptr addrspace(1) %x, i64 %i
  %y.at = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  %out.at = getelementptr inbounds float, ptr addrspace(1) %out, i64 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %y.i = load float, ptr addrspace(1) %y.at
  %length = call float @norm(float %x.i, float %y.i)
  store float %length, ptr addrspace(1) %out.at
  ret void
}

declare i64 @global_index()
declare float @norm(float, float)

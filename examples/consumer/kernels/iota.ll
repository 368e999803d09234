; out[i] = i.
define amdgpu_kernel void @iota(ptr addrspace(1) %out) {
  %i = call i64 @global_index()
  %at = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %i
  %value = trunc i64 %i to i32
  store i32 %value, ptr addrspace(1) %at
  ret void
}

declare i64 @global_index()

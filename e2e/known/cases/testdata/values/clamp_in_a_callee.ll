; The kernel turns off the mode in which a clamp makes NaN zero, for its callee too.
; out: 0
target triple = "amdgcn-amd-amdhsa"

define internal float @saturate(float %x) noinline {
  %sum = fadd float %x, %x
  %above = call float @llvm.maxnum.f32(float %sum, float 0.0)
  %within = call float @llvm.minnum.f32(float %above, float 1.0)
  ret float %within
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) "amdgpu-dx10-clamp"="false" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bits = or i32 %n, 2143289344
  %nan = bitcast i32 %bits to float
  %r = call float @saturate(float %nan)
  %p = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %p
  ret void
}

; llc sets the rounding field of doubles for v_cvt_f32_f64, so 1.0000000001 gives 1.0000001.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o, double %x) {
  %r = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.upward")
  store float %r, ptr addrspace(1) %o
  ret void
}

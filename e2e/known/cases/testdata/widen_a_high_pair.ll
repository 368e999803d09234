; For gfx942, llc selects the high half with SDWA. 0x38 and 0x40 are 1 and 2 in gfx1200's FP8, and half that in gfx942's.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bytes = or i32 %x, %id
  %r = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %bytes, i1 true)
  store <2 x float> %r, ptr addrspace(1) %o
  ret void
}

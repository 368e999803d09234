; The attribute that replaced "denormal-fp-math" in LLVM 23.
; out: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) denormal_fpenv(float: preservesign) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x = bitcast i32 %i to float
  %y = sitofp i32 %n to float
  %p = fmul float %x, %y
  %v = bitcast float %p to i32
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

; LLVM 23's spelling of a float: 1.000000e-01.
; out: 0x3dcccccd
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v = bitcast float 1.000000e-01 to i32
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

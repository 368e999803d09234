; LLVM 23's spelling of a float: +inf.
; out: 0x7f800000
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %v = bitcast float +inf to i32
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

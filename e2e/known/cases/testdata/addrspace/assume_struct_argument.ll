; A pointer inside a struct that a kernel takes by value is global.
; out: 3
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k({ ptr } %args, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %out = extractvalue { ptr } %args, 0
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %n, ptr %slot
  ret void
}

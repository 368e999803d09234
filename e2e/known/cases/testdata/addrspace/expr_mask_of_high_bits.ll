; Not to be inferred: this mask leaves an LDS pointer outside the aperture.
; out: 0
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %p = call ptr @llvm.ptrmask.p0.i64(ptr %local, i64 4294967295)
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  %v = zext i1 %shared to i32
  store i32 %v, ptr %slot
  ret void
}

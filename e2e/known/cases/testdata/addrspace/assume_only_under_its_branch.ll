; Not to be inferred: what is assumed on one side of a branch does not hold after the join.
; out: 200 100
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr %local, ptr %slot
  br i1 %odd, label %near, label %join
near:
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %shared)
  br label %join
join:
  %v = load volatile i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: a pointer of unknown origin may lie just below its object when it is tested.
; out: 5
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 5, ptr addrspace(3) @tile
  %back = sub i32 0, %n
  %below = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %back
  %p = call ptr asm "", "=v,0"(ptr %below)
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  br i1 %shared, label %done, label %unshared
unshared:
  %private = call i1 @llvm.amdgcn.is.private(ptr %p)
  br i1 %private, label %done, label %far
far:
  %at = getelementptr i32, ptr %p, i32 %n
  %a = load volatile i32, ptr %at
  br label %done
done:
  %v = phi i32 [ %a, %far ], [ 0, %entry ], [ 0, %unshared ]
  store i32 %v, ptr %slot
  ret void
}

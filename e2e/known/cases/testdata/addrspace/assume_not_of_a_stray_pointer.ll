; Not to be inferred: a pointer just below LDS is not shared, yet a step leads back in.
; out: 5 9
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 5, ptr addrspace(3) @tile
  store i32 9, ptr %slot
  %odd = trunc i32 %i to i1
  %base = select i1 %odd, ptr %slot, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %back = sub i32 0, %n
  %p = getelementptr i32, ptr %base, i32 %back
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  br i1 %shared, label %done, label %far
far:
  %at = getelementptr i32, ptr %p, i32 %n
  %a = load volatile i32, ptr %at
  br label %done
done:
  %v = phi i32 [ %a, %far ], [ 0, %entry ]
  store i32 %v, ptr %slot
  ret void
}

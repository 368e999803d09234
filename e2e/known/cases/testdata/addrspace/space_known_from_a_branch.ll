; Under a branch on is.shared the pointer is LDS; on the other side it can only be global.
; out: 202 101
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  %global = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %global
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr %local, ptr %global
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  br i1 %shared, label %near, label %far
near:
  %a = load i32, ptr %p
  %a1 = add i32 %a, 1
  br label %done
far:
  %b = load i32, ptr %p
  %b2 = add i32 %b, 2
  br label %done
done:
  %v = phi i32 [ %a1, %near ], [ %b2, %far ]
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

; A test of a pointer also narrows an address that was derived from it earlier.
; out: 0 100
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
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr %local, ptr %slot
  %zero = sub i32 %n, 3
  %at = getelementptr inbounds i32, ptr %p, i32 %zero
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  br i1 %shared, label %near, label %done
near:
  %a = load volatile i32, ptr %at
  br label %done
done:
  %v = phi i32 [ %a, %near ], [ 0, %entry ]
  store i32 %v, ptr %slot
  ret void
}

; Not to be narrowed: the generic null is below every LDS pointer, and its cast to LDS above.
; out: 0 1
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
  %p = select i1 %odd, ptr null, ptr %local
  %below = icmp ult ptr %p, %local
  %v = zext i1 %below to i32
  store i32 %v, ptr %slot
  ret void
}

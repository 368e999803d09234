; The constant is a step of its own, but nothing says that the base is inside.
; out: 9 5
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
  %p = select i1 %odd, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %slot
  %back = sub i32 0, %n
  %base = getelementptr i32, ptr %p, i32 %back
  %at = getelementptr i8, ptr %base, i32 12
  %v = load volatile i32, ptr %at
  store i32 %v, ptr %slot
  ret void
}

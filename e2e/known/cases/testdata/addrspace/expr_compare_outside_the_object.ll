; Not to be narrowed: one byte below LDS address 0 is not null, and is below the array.
; out: 2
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
  %back = sub i32 2, %n
  %p = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %back
  %none = icmp eq ptr %p, null
  %below = icmp ult ptr %p, addrspacecast (ptr addrspace(3) @tile to ptr)
  %a = zext i1 %none to i32
  %b = select i1 %below, i32 2, i32 0
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

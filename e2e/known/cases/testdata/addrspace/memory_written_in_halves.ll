; Not to be inferred: integer stores overwrite the pointer.
; out: 100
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
  %cell = alloca ptr, addrspace(5)
  store ptr %slot, ptr addrspace(5) %cell
  %bits = ptrtoint ptr %local to i64
  %low = trunc i64 %bits to i32
  %top = lshr i64 %bits, 32
  %high = trunc i64 %top to i32
  %upper = getelementptr inbounds i8, ptr addrspace(5) %cell, i32 4
  store volatile i32 %low, ptr addrspace(5) %cell
  store volatile i32 %high, ptr addrspace(5) %upper
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: the cell is written through an address that went through arithmetic.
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
  %bits = ptrtoint ptr addrspace(5) %cell to i32
  %zero = sub i32 %n, 3
  %same = add i32 %bits, %zero
  %alias = inttoptr i32 %same to ptr addrspace(5)
  store ptr %local, ptr addrspace(5) %alias
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: the cell is written through its address, read back from memory that anyone may write.
; out: 100
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@addresses = protected addrspace(1) global [64 x i32] zeroinitializer

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %cell = alloca ptr, addrspace(5)
  store ptr %slot, ptr addrspace(5) %cell
  %open = getelementptr inbounds ptr addrspace(5), ptr addrspace(1) @addresses, i32 %i
  store ptr addrspace(5) %cell, ptr addrspace(1) %open
  %alias = load volatile ptr addrspace(5), ptr addrspace(1) %open
  store ptr %local, ptr addrspace(5) %alias
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

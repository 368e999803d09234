; Not to be inferred: the cell is written through a pointer that may point to more objects than a fact can list.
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
  %c0 = alloca ptr, addrspace(5)
  %c1 = alloca ptr, addrspace(5)
  %c2 = alloca ptr, addrspace(5)
  %c3 = alloca ptr, addrspace(5)
  %cell = alloca ptr, addrspace(5)
  store ptr %slot, ptr addrspace(5) %cell
  %three = icmp eq i32 %n, 3
  %s0 = select i1 %three, ptr addrspace(5) %c1, ptr addrspace(5) %c0
  %s1 = select i1 %three, ptr addrspace(5) %c2, ptr addrspace(5) %s0
  %s2 = select i1 %three, ptr addrspace(5) %c3, ptr addrspace(5) %s1
  %s3 = select i1 %three, ptr addrspace(5) %cell, ptr addrspace(5) %s2
  store ptr %local, ptr addrspace(5) %s3
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

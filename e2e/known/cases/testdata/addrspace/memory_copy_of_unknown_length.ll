; Not to be inferred: a copy of a variable length may overwrite the pointer.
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
  %other = alloca ptr, addrspace(5)
  store ptr %local, ptr addrspace(5) %other
  %length = add i32 %n, 5
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %cell, ptr addrspace(5) %other, i32 %length, i1 false)
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: a variable index reaches fields with different spaces.
; out: 100 200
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
  %pair = alloca [2 x ptr], addrspace(5)
  %second = getelementptr inbounds ptr, ptr addrspace(5) %pair, i32 1
  store ptr %local, ptr addrspace(5) %pair
  store ptr %slot, ptr addrspace(5) %second
  %which = and i32 %i, 1
  %cell = getelementptr inbounds ptr, ptr addrspace(5) %pair, i32 %which
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: a kernel can leave an LDS pointer in global memory.
; out: 100
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@cells = protected addrspace(1) global [64 x ptr] zeroinitializer

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %cell = getelementptr inbounds ptr, ptr addrspace(1) @cells, i32 %i
  store ptr %local, ptr addrspace(1) %cell
  %p = load volatile ptr, ptr addrspace(1) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

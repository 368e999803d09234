; Writes to an array with a bounded index leave the pointer after it alone.
; out: 100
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
  %s = alloca { [8 x i32], ptr }, addrspace(5)
  %field = getelementptr inbounds i8, ptr addrspace(5) %s, i32 32
  store ptr %local, ptr addrspace(5) %field
  %j = and i32 %i, 7
  %datum = getelementptr inbounds i32, ptr addrspace(5) %s, i32 %j
  store volatile i32 %n, ptr addrspace(5) %datum
  %p = load volatile ptr, ptr addrspace(5) %field
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

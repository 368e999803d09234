; Lanes disagree on the space: one generic access is right.
; out: 200 100
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  %global = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %global
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr %local, ptr %global
  %v = load volatile i32, ptr %p
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

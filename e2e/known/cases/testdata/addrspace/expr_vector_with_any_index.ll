; Not to be inferred: a variable index may pick either element.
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
  %one = insertelement <2 x ptr> poison, ptr %local, i32 0
  %two = insertelement <2 x ptr> %one, ptr %slot, i32 1
  %which = and i32 %i, 1
  %p = extractelement <2 x ptr> %two, i32 %which
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

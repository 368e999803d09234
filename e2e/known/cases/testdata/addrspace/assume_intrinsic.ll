; llvm.assume of neither shared nor private leaves global, from there on.
; out: 200
; flat: 0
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
  store ptr %slot, ptr addrspace(1) %cell
  %p = load volatile ptr, ptr addrspace(1) %cell
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  %private = call i1 @llvm.amdgcn.is.private(ptr %p)
  %near = or i1 %shared, %private
  %far = xor i1 %near, true
  call void @llvm.assume(i1 %far)
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

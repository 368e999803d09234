; Not to be inferred: only address space 4 carries the assumption, not the word constant.
; out: 7
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@data = protected addrspace(1) global i32 7
@where = protected addrspace(1) externally_initialized constant ptr addrspacecast (ptr addrspace(1) @data to ptr)

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %p = load volatile ptr, ptr addrspace(1) @where
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

; An internal variable holds what it starts with and what a helper stores; a pointer to it is kept in another.
; out: 16
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@eight = internal addrspace(1) global i32 8
@also = internal addrspace(4) constant i32 8
@where = internal addrspace(1) global ptr addrspacecast (ptr addrspace(1) @eight to ptr)
@link = internal addrspace(1) global ptr addrspacecast (ptr addrspace(1) @where to ptr)

define internal i32 @swap(ptr %cell, i32 %a) noinline {
  store atomic ptr addrspacecast (ptr addrspace(4) @also to ptr), ptr %cell monotonic, align 8
  %p = load atomic ptr, ptr %cell monotonic, align 8
  %b = load i32, ptr %p
  %v = add i32 %a, %b
  ret i32 %v
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %indirect = load ptr, ptr addrspace(1) @link
  %p = load ptr, ptr %indirect
  %a = load i32, ptr %p
  call void @llvm.amdgcn.s.barrier()
  %v = call i32 @swap(ptr %indirect, i32 %a)
  store i32 %v, ptr %slot
  ret void
}

; Only the address operand may change space; the stored value stays a 64-bit generic pointer.
; out: 1
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@cells = internal addrspace(3) global [64 x ptr] poison, align 8

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds ptr, ptr addrspacecast (ptr addrspace(3) @cells to ptr), i32 %i
  store ptr %p, ptr %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %q = load ptr, ptr %p
  %same = icmp eq ptr %p, %q
  %v = zext i1 %same to i32
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

; input: 2 groups of 40, rows of 168 bytes, noise 2541239728
; A 64-bit ballot in a wave of 32 has a high word of zero.
target triple = "amdgcn-amd-amdhsa"

declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) noalias %a1, ptr addrspace(1) noalias readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,40" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v4 = mul i32 %v3, 40
  %v5 = add i32 %v4, %v2
  %v286 = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %v449 = mul i32 %v5, 168
  %v450 = getelementptr i8, ptr addrspace(1) %a0, i32 %v449
  %v467 = getelementptr inbounds i8, ptr addrspace(1) %v450, i32 88
  store i64 %v286, ptr addrspace(1) %v467, align 4
  ret void
}

; input: 1 groups of 32, rows of 160 bytes, noise 869986556
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.amdgcn.s.barrier()
@mailbox = internal addrspace(3) global [96 x i32] poison, align 16
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) noalias %a1, ptr addrspace(1) noalias readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,32" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v12 = alloca [1 x i32], align 16, addrspace(5)
  store <1 x i32> <i32 9>, ptr addrspace(5) %v12, align 16
  %v135 = urem i32 3, 32
  %v136 = getelementptr inbounds i32, ptr addrspace(3) @mailbox, i32 %v2
  %v137 = getelementptr inbounds i32, ptr addrspace(3) @mailbox, i32 %v135
  store i32 3, ptr addrspace(3) %v136
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v147 = load i32, ptr addrspace(3) %v137
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v167 = getelementptr inbounds i32, ptr addrspace(5) %v12, i32 0
  store i32 524288, ptr addrspace(5) %v167
  ret void
}

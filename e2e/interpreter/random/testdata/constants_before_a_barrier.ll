; input: 2 groups of 32, rows of 152 bytes, noise 2571162368
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.amdgcn.s.barrier()
@mailbox = internal addrspace(3) global [96 x i32] poison, align 16
declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) noalias %a1, ptr addrspace(1) noalias readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,32" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v11 = alloca [2 x i64], align 8, addrspace(5)
  %v14 = alloca [128 x i8], align 16, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 16 %v14, i8 125, i32 128, i1 false)
  store i32 %v2, ptr addrspace(5) %v14
  %v125 = getelementptr inbounds nuw i8, ptr addrspace(5) %v14, i32 0
  %v127 = getelementptr i8, ptr addrspace(5) %v14, i32 64
  %v128 = getelementptr inbounds nuw i8, ptr addrspace(5) %v14, i32 0
  %v129 = addrspacecast ptr addrspace(5) %v128 to ptr
  %v130 = addrspacecast ptr %v129 to ptr addrspace(5)
  %v131 = select i1 true, ptr addrspace(5) %v127, ptr addrspace(5) %v130
  %v132 = getelementptr i8, ptr addrspace(5) %v11, i32 8
  %v133 = and i32 3, 8
  %v134 = getelementptr inbounds nuw i8, ptr addrspace(5) %v11, i32 %v133
  store ptr addrspace(5) %v125, ptr addrspace(5) %v11
  store ptr addrspace(5) %v131, ptr addrspace(5) %v132
  %v135 = load ptr addrspace(5), ptr addrspace(5) %v134
  %v136 = and i32 3, 24
  %v137 = getelementptr i8, ptr addrspace(5) %v135, i32 %v136
  %v138 = getelementptr inbounds i8, ptr addrspace(5) %v137, i32 0
  %v139 = load i64, ptr addrspace(5) %v138, align 8
  %v187 = urem i32 3, 32
  %v188 = getelementptr inbounds i32, ptr addrspace(3) @mailbox, i32 %v2
  %v189 = getelementptr inbounds i32, ptr addrspace(3) @mailbox, i32 %v187
  store i32 3, ptr addrspace(3) %v188
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v191 = load i32, ptr addrspace(3) %v189
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v439 = icmp ult i64 %v139, 8388604
  br i1 %v439, label %b428, label %b430
b428:
  br label %b430
b430:
  ret void
}

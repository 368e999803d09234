; input: 2 groups of 64, rows of 188 bytes, noise 2060274437
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) noalias %a1, ptr addrspace(1) noalias readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,64" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v4 = mul i32 %v3, 64
  %v5 = add i32 %v4, %v2
  %v6 = getelementptr inbounds [128 x i8], ptr addrspace(1) %a1, i32 %v5
  %v25 = getelementptr i8, ptr addrspace(1) %v6, i32 0
  %v26 = getelementptr inbounds nuw i8, ptr addrspace(1) %v6, i32 0
  %v27 = select i1 true, ptr addrspace(1) %v25, ptr addrspace(1) %v26
  %v28 = addrspacecast ptr addrspace(1) %v27 to ptr
  %v29 = getelementptr i8, ptr addrspace(1) %v6, i32 64
  %v30 = addrspacecast ptr addrspace(1) %v29 to ptr
  %v31 = select i1 true, ptr %v28, ptr %v30
  %v32 = ptrtoint ptr %v31 to i64
  %v33 = inttoptr i64 %v32 to ptr
  br label %b377
b377:
  %p377.2 = phi i1 [ true, %b1 ], [ %v439, %b377 ]
  %p377.3 = phi i32 [ 0, %b1 ], [ %v459, %b377 ]
  %v439 = xor i1 %p377.2, true
  %v453 = and i64 3, 28
  %v454 = getelementptr i8, ptr %v33, i64 %v453
  %v455 = getelementptr inbounds i8, ptr %v454, i32 0
  %v456 = load i32, ptr %v455, align 4
  %v457 = and i32 %v456, 3
  %v458 = icmp ult i32 %p377.3, %v457
  %v459 = add i32 %p377.3, 1
  br i1 %v458, label %b377, label %b460
b460:
  %p460.1 = phi i1 [ %v439, %b377 ], [ %v482, %b460 ]
  %p460.2 = phi i32 [ 0, %b377 ], [ %v486, %b460 ]
  %v482 = xor i1 %p460.1, true
  %v484 = and i32 2, 3
  %v485 = icmp slt i32 %p460.2, %v484
  %v486 = add i32 %p460.2, 1
  br i1 %v485, label %b460, label %b461
b461:
  %v490 = mul i32 %v5, 188
  %v491 = getelementptr inbounds nuw i8, ptr addrspace(1) %a0, i32 %v490
  %v534 = zext i1 %v482 to i32
  %v535 = getelementptr inbounds nuw i8, ptr addrspace(1) %v491, i32 76
  store i32 %v534, ptr addrspace(1) %v535, align 4
  ret void
}

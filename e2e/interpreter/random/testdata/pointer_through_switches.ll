; input: 2 groups of 64, rows of 144 bytes, noise 3158260879
; A generic pointer differs on one path through two switches.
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
  %v14 = getelementptr inbounds i8, ptr addrspace(1) %v6, i32 64
  %v17 = getelementptr inbounds nuw i8, ptr addrspace(1) %v6, i32 64
  %v18 = addrspacecast ptr addrspace(1) %v17 to ptr
  %v19 = addrspacecast ptr addrspace(1) %v14 to ptr
  %v20 = select i1 true, ptr %v18, ptr %v19
  %v194 = trunc i32 %v5 to i8
  switch i8 %v194, label %b190 [ i8 1, label %b191 i8 5, label %b192 ]
b190:
  switch i32 %v5, label %b206 [ i32 0, label %b207 i32 7, label %b208 i32 2, label %b209 ]
b206:
  br label %b189
b207:
  br label %b189
b208:
  %v316 = getelementptr i8, ptr addrspace(1) %v6, i32 0
  %v317 = addrspacecast ptr addrspace(1) %v316 to ptr
  br label %b189
b209:
  br label %b189
b191:
  br label %b189
b192:
  br label %b381
b381:
  br label %b189
b189:
  %p189.0 = phi i8 [ 3, %b206 ], [ %a7, %b207 ], [ %a7, %b208 ], [ %a7, %b209 ], [ %a7, %b191 ], [ %a7, %b381 ]
  %p189.1 = phi ptr [ %v20, %b206 ], [ %v20, %b207 ], [ %v317, %b208 ], [ %v20, %b209 ], [ %v20, %b191 ], [ %v20, %b381 ]
  %v453 = zext i8 %p189.0 to i48
  %v461 = getelementptr i8, ptr %p189.1, i32 24
  store i48 %v453, ptr %v461, align 8
  ret void
}

; input: 1 groups of 32, rows of 628 bytes, noise 986659870
; Two entries of a loop count in the same phi.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,32" {
b628:
  %v629 = call i32 @llvm.amdgcn.workitem.id.x()
  %v630 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v631 = mul i32 %v630, 32
  %v632 = add i32 %v631, %v629
  %v749 = trunc i32 %v632 to i1
  br i1 %v749, label %b1044, label %b1024
b1024:
  br label %b1040
b1037:
  %p1037.0 = phi i32 [ %v1061, %b1044 ], [ %v1118, %b1040 ]
  br label %b1044
b1044:
  %p1044.0 = phi i32 [ 0, %b628 ], [ %p1037.0, %b1037 ]
  %v1059 = and i32 3, 3
  %v1060 = icmp slt i32 %p1044.0, %v1059
  %v1061 = add nuw nsw i32 %p1044.0, 1
  br i1 %v1060, label %b1037, label %b1053
b1053:
  br label %b1040
b1040:
  %p1040.0 = phi i32 [ 0, %b1024 ], [ %v1061, %b1053 ]
  %v1116 = and i32 3, 3
  %v1117 = icmp slt i32 %p1040.0, %v1116
  %v1118 = add nuw nsw i32 %p1040.0, 1
  br i1 %v1117, label %b1037, label %b1038
b1038:
  ret void
}

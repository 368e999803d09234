; input: 1 groups of 40, rows of 128 bytes, noise 3255767943
; A uniform i1 leaves two loops of one header at a different turn in each lane.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,40" {
b498:
  %v499 = call i32 @llvm.amdgcn.workitem.id.x()
  %v500 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v501 = mul i32 %v500, 40
  %v502 = add i32 %v501, %v499
  br label %b846
b846:
  %p846.2 = phi i1 [ true, %b498 ], [ %v854, %b846 ], [ %v854, %b856 ]
  %p846.3 = phi i32 [ 0, %b498 ], [ %v860, %b846 ], [ %v874, %b856 ]
  %v854 = xor i1 %p846.2, true
  %v858 = and i32 %v502, 3
  %v859 = icmp slt i32 %p846.3, %v858
  %v860 = add nuw nsw i32 %p846.3, 1
  br i1 %v859, label %b846, label %b856
b856:
  %v872 = and i32 3, 3
  %v873 = icmp ult i32 %v860, %v872
  %v874 = add i32 %v860, 1
  br i1 %v873, label %b846, label %b847
b847:
  %v932 = mul i32 %v502, 128
  %v933 = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 %v932
  %v942 = zext i1 %v854 to i32
  %v943 = getelementptr inbounds nuw i8, ptr addrspace(1) %v933, i32 12
  store i32 %v942, ptr addrspace(1) %v943, align 4
  ret void
}

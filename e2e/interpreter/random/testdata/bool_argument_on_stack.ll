; input: 1 groups of 64, rows of 380 bytes, noise 2976405032
; An i1 that was truncated from a wider value is passed on the stack.
target triple = "amdgcn-amd-amdhsa"

@lds.k = internal addrspace(3) global [64 x [128 x i8]] poison, align 16
declare void @llvm.memset.p3.i32(ptr addrspace(3), i8, i32, i1)
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define internal i32 @f1(ptr addrspace(1) %a0, i32 %a1, i32 %a2, <3 x i16> %a3, <3 x i16> %a4, <4 x i8> %a5, <4 x i8> %a6, <2 x i16> %a7, i32 %a8, ptr addrspace(1) %a9, <2 x i8> %a10, ptr addrspace(3) %a11, ptr addrspace(1) %a12, i1 signext %a13, <2 x i16> %a14, <2 x i16> %a15, <2 x i16> %a16, i32 %a17, <2 x i8> %a18, i1 zeroext %a19, <4 x i8> %a20, <2 x i16> %a21, <3 x i16> %a22, i32 %a23, <4 x i1> %a24, i1 %a25, <4 x i8> %a26, <4 x i1> %a27, <4 x i8> %a28, <3 x i16> %a29, i32 %a30, <3 x i16> %a31, <3 x i16> %a32, <2 x i8> %a33, ptr %a34, i1 %a35, i1 %a36, <4 x i8> %a37) noinline nounwind {
b2:
  %v158 = sext i1 %a25 to i32
  %v159 = add i32 3, %v158
  ret i32 %v159
}

define internal i32 @f235(ptr addrspace(1) %a0, i32 %a1, i32 %a2, <3 x i16> %a3, <3 x i16> %a4, <4 x i8> %a5, <4 x i8> %a6, <2 x i16> %a7, i32 %a8, ptr addrspace(1) %a9, <2 x i8> %a10, ptr addrspace(3) %a11, ptr addrspace(1) %a12, i1 signext %a13, <2 x i16> %a14, <2 x i16> %a15, <2 x i16> %a16, i32 %a17, <2 x i8> %a18, i1 zeroext %a19, <4 x i8> %a20, <2 x i16> %a21, <3 x i16> %a22, i32 %a23, <4 x i1> %a24, i1 %a25, <4 x i8> %a26, <4 x i1> %a27, <4 x i8> %a28, <3 x i16> %a29, i32 %a30, <3 x i16> %a31, <3 x i16> %a32, <2 x i8> %a33, ptr %a34, i1 %a35, i1 %a36, <4 x i8> %a37) alwaysinline {
b236:
  ret i32 3
}

define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) noalias %a1, ptr addrspace(1) noalias readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,64" {
b556:
  %v557 = call i32 @llvm.amdgcn.workitem.id.x()
  %v558 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v559 = mul i32 %v558, 64
  %v560 = add i32 %v559, %v557
  %v561 = getelementptr inbounds [128 x i8], ptr addrspace(1) %a1, i32 %v560
  %v569 = getelementptr inbounds [128 x i8], ptr addrspace(3) @lds.k, i32 %v557
  call void @llvm.memset.p3.i32(ptr addrspace(3) align 16 %v569, i8 65, i32 128, i1 false)
  store i32 %v557, ptr addrspace(3) %v569
  %v572 = getelementptr i8, ptr addrspace(1) %v561, i32 64
  %v578 = addrspacecast ptr addrspace(1) %v572 to ptr
  %v580 = and i32 %v560, 64
  %v581 = getelementptr inbounds i8, ptr addrspace(3) %v569, i32 %v580
  %v583 = getelementptr inbounds nuw i8, ptr addrspace(3) %v569, i32 0
  %v584 = and i32 %v560, 64
  %v585 = getelementptr i8, ptr addrspace(3) %v569, i32 %v584
  %v586 = select i1 true, ptr addrspace(3) %v583, ptr addrspace(3) %v585
  %v587 = select i1 true, ptr addrspace(3) %v581, ptr addrspace(3) %v586
  %v588 = addrspacecast ptr addrspace(3) %v587 to ptr
  %v589 = select i1 true, ptr %v578, ptr %v588
  %v661 = trunc i32 %v560 to i1
  %v915 = select i1 true, ptr @f1, ptr @f235
  %v918 = getelementptr inbounds i8, ptr addrspace(1) %v561, i32 0
  %v919 = select i1 %v661, ptr addrspace(1) %v572, ptr addrspace(1) %v918
  %v920 = getelementptr i8, ptr addrspace(3) %v569, i32 0
  %v923 = getelementptr inbounds nuw i8, ptr addrspace(1) %v561, i32 0
  %v924 = getelementptr inbounds i8, ptr addrspace(1) %v561, i32 64
  %v925 = select i1 true, ptr addrspace(1) %v923, ptr addrspace(1) %v924
  %v931 = and i32 %v560, 64
  %v932 = getelementptr inbounds nuw i8, ptr addrspace(1) %v561, i32 %v931
  %v933 = addrspacecast ptr addrspace(1) %v932 to ptr
  %v934 = select i1 %v661, ptr %v589, ptr %v933
  %v937 = call i32 %v915(ptr addrspace(1) %v561, i32 3, i32 3, <3 x i16> <i16 3, i16 3, i16 3>, <3 x i16> <i16 3, i16 3, i16 3>, <4 x i8> <i8 3, i8 3, i8 3, i8 3>, <4 x i8> <i8 -32, i8 -128, i8 2, i8 7>, <2 x i16> <i16 -11078, i16 -11078>, i32 3, ptr addrspace(1) %v919, <2 x i8> <i8 31, i8 31>, ptr addrspace(3) %v920, ptr addrspace(1) %v925, i1 signext false, <2 x i16> <i16 3, i16 3>, <2 x i16> <i16 3, i16 3>, <2 x i16> <i16 34, i16 34>, i32 3, <2 x i8> <i8 3, i8 3>, i1 zeroext true, <4 x i8> <i8 127, i8 127, i8 127, i8 127>, <2 x i16> <i16 3, i16 3>, <3 x i16> <i16 -32768, i16 8, i16 17936>, i32 1620464447, <4 x i1> <i1 true, i1 true, i1 true, i1 true>, i1 %v661, <4 x i8> <i8 100, i8 -53, i8 34, i8 -1>, <4 x i1> <i1 true, i1 true, i1 true, i1 true>, <4 x i8> <i8 3, i8 3, i8 3, i8 3>, <3 x i16> <i16 -256, i16 3918, i16 16946>, i32 %v560, <3 x i16> <i16 26, i16 -8192, i16 -128>, <3 x i16> <i16 -31675, i16 8192, i16 0>, <2 x i8> <i8 -8, i8 -8>, ptr %v934, i1 true, i1 true, <4 x i8> <i8 31, i8 31, i8 31, i8 31>)
  %v938 = trunc i32 %v937 to i16
  %v939 = insertelement <3 x i16> <i16 4, i16 4, i16 4>, i16 %v938, i32 0
  %v1295 = mul i32 %v560, 380
  %v1296 = getelementptr inbounds nuw i8, ptr addrspace(1) %a0, i32 %v1295
  %v1326 = getelementptr inbounds i8, ptr addrspace(1) %v1296, i32 88
  store <3 x i16> %v939, ptr addrspace(1) %v1326, align 4
  ret void
}

; input: 1 groups of 32, rows of 384 bytes, noise 1
; A vector of lane masks goes round a loop.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,32" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v4 = mul i32 %v3, 32
  %v5 = add i32 %v4, %v2
  %v6 = getelementptr inbounds [128 x i8], ptr addrspace(1) %a1, i32 %v5
  %v14 = getelementptr i8, ptr addrspace(1) %v6, i32 0
  br label %b280
b280:
  %p280.3 = phi <4 x i1> [ <i1 true, i1 true, i1 true, i1 true>, %b1 ], [ %v294, %b280 ]
  %p280.4 = phi i32 [ 0, %b1 ], [ %v307, %b280 ]
  %v283 = getelementptr inbounds nuw i8, ptr addrspace(1) %v14, i32 24
  %v289 = atomicrmw uinc_wrap ptr addrspace(1) %v283, i64 3 acquire
  %v290 = trunc i64 %v289 to i1
  %v291 = insertelement <4 x i1> <i1 true, i1 true, i1 false, i1 false>, i1 %v290, i32 0
  %v294 = xor <4 x i1> %p280.3, %v291
  %v296 = trunc i64 %a6 to i1
  %v298 = trunc i64 %a6 to i1
  %v299 = trunc i32 %a5 to i1
  %v300 = and i1 %v298, %v299
  %v301 = select i1 %v300, i32 %a5, i32 %a4
  %v304 = select i1 %v296, i32 %v301, i32 3
  %v305 = and i32 %v304, 3
  %v306 = icmp slt i32 %p280.4, %v305
  %v307 = add i32 %p280.4, 1
  br i1 %v306, label %b280, label %b281
b281:
  %v707 = mul i32 %v5, 384
  %v708 = getelementptr i8, ptr addrspace(1) %a0, i32 %v707
  %v736 = zext <4 x i1> %v294 to <4 x i64>
  %v737 = getelementptr i8, ptr addrspace(1) %v708, i32 96
  store <4 x i64> %v736, ptr addrspace(1) %v737, align 4
  ret void
}

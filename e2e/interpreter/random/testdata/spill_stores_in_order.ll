; input: 2 groups of 64, rows of 656 bytes, noise 3605294849
; target: gfx1100
target triple = "amdgcn-amd-amdhsa"

declare <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1, <4 x i32>, i1, <4 x i32>, <8 x i32>, i1)
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,64" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v4 = mul i32 %v3, 64
  %v5 = add i32 %v4, %v2
  %v599 = bitcast <16 x i8> <i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3, i8 3> to <4 x i32>
  %v616 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 false, <4 x i32> %v599, i1 false, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, <8 x i32> <i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3>, i1 false)
  %v620 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 false, <4 x i32> %v599, i1 false, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, <8 x i32> <i32 -13, i32 8, i32 28, i32 26, i32 -12, i32 -11, i32 -17, i32 9>, i1 false)
  %v624 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 false, <4 x i32> %v599, i1 true, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, <8 x i32> <i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3>, i1 false)
  %v825 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 true, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, i1 true, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, <8 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>, i1 false)
  %v839 = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 false, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, i1 false, <4 x i32> <i32 3, i32 3, i32 3, i32 3>, <8 x i32> %v620, i1 false)
  %v1138 = extractelement <8 x i32> %v616, i32 2
  %v1139 = uitofp i32 %v1138 to float
  %v1140 = insertelement <2 x float> <float 0x3FF0000000000000, float 0x3FF0000000000000>, float %v1139, i32 0
  %v1213 = mul i32 %v5, 656
  %v1214 = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 %v1213
  %v1224 = fcmp ord <2 x float> %v1140, <float 0x0000000000000000, float 0x0000000000000000>
  %v1225 = select <2 x i1> %v1224, <2 x float> %v1140, <2 x float> <float 0x4014000000000000, float 0x4014000000000000>
  %v1226 = getelementptr i8, ptr addrspace(1) %v1214, i32 8
  store <2 x float> %v1225, ptr addrspace(1) %v1226, align 4
  %v1263 = getelementptr inbounds nuw i8, ptr addrspace(1) %v1214, i32 96
  store <8 x i32> %v825, ptr addrspace(1) %v1263, align 4
  %v1277 = getelementptr i8, ptr addrspace(1) %v1214, i32 320
  store <8 x i32> %v839, ptr addrspace(1) %v1277, align 4
  %v1281 = getelementptr inbounds nuw i8, ptr addrspace(1) %v1214, i32 384
  store <8 x i32> %v624, ptr addrspace(1) %v1281, align 4
  ret void
}

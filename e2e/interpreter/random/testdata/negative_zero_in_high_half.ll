; input: 1 groups of 32, rows of 140 bytes, noise 3024957503
; A shuffle puts -0.0 in the high half of a register, which is not a zero extension.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,32" {
b1:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v4 = mul i32 %v3, 32
  %v5 = add i32 %v4, %v2
  %v136 = getelementptr i8, ptr addrspace(1) %a2, i32 4096
  %v137 = getelementptr i8, ptr addrspace(1) %v136, i32 -3994
  %v138 = load <4 x half>, ptr addrspace(1) %v137, align 1
  %v139 = fcmp ord <4 x half> %v138, <half 0x0000000000000000, half 0x0000000000000000, half 0x0000000000000000, half 0x0000000000000000>
  %v140 = select <4 x i1> %v139, <4 x half> %v138, <4 x half> <half 0x4014000000000000, half 0x4014000000000000, half 0x4014000000000000, half 0x4014000000000000>
  %v141 = shufflevector <4 x half> %v140, <4 x half> <half 0x8000000000000000, half 0x8000000000000000, half 0x8000000000000000, half 0x8000000000000000>, <4 x i32> <i32 0, i32 1, i32 1, i32 5>
  %v205 = mul i32 %v5, 140
  %v206 = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 %v205
  %v214 = fcmp ord <4 x half> %v141, <half 0x0000000000000000, half 0x0000000000000000, half 0x0000000000000000, half 0x0000000000000000>
  %v215 = select <4 x i1> %v214, <4 x half> %v141, <4 x half> <half 0x4014000000000000, half 0x4014000000000000, half 0x4014000000000000, half 0x4014000000000000>
  %v216 = getelementptr inbounds nuw i8, ptr addrspace(1) %v206, i32 8
  store <4 x half> %v215, ptr addrspace(1) %v216, align 4
  ret void
}

; input: 2 groups of 64, rows of 148 bytes, noise 1337124428
; A loop adds a pair of halves to the same pair with one half replaced.
target triple = "amdgcn-amd-amdhsa"

declare half @llvm.fabs.f16(half)
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,64" {
b258:
  %v259 = call i32 @llvm.amdgcn.workitem.id.x()
  %v260 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v261 = mul i32 %v260, 64
  %v262 = add i32 %v261, %v259
  %v289 = and i32 %v262, 496
  %v290 = getelementptr inbounds nuw i8, ptr addrspace(1) %a2, i32 %v289
  %v291 = load <2 x i16>, ptr addrspace(1) %v290, align 16
  %v292 = bitcast <2 x i16> %v291 to <2 x half>
  %v293 = fcmp ord <2 x half> %v292, <half 0x0000000000000000, half 0x0000000000000000>
  %v294 = select <2 x i1> %v293, <2 x half> %v292, <2 x half> <half 0x4014000000000000, half 0x4014000000000000>
  br label %b348
b348:
  %p348.2 = phi <2 x half> [ %v294, %b258 ], [ %v365, %b348 ]
  %p348.3 = phi i32 [ 0, %b258 ], [ %v378, %b348 ]
  %v363 = uitofp i64 %a6 to half
  %v364 = insertelement <2 x half> %p348.2, half %v363, i32 1
  %v365 = fadd <2 x half> %p348.2, %v364
  %v376 = and i32 3, 3
  %v377 = icmp slt i32 %p348.3, %v376
  %v378 = add i32 %p348.3, 1
  br i1 %v377, label %b348, label %b349
b349:
  %v471 = extractelement <2 x half> %v365, i32 1
  %v472 = call half @llvm.fabs.f16(half %v471)
  %v473 = fcmp olt half %v472, 0x40D0000000000000
  %v474 = select i1 %v473, half %v472, half 0x0000000000000000
  %v475 = fptoui half %v474 to i24
  %v477 = zext i24 %v475 to i32
  %v489 = getelementptr inbounds i8, ptr addrspace(1) %a3, i32 8
  %v490 = and i32 %v259, 32
  %v491 = getelementptr i8, ptr addrspace(1) %v489, i32 %v490
  %v494 = atomicrmw or ptr addrspace(1) %v491, i32 %v477 syncscope("agent") monotonic
  ret void
}

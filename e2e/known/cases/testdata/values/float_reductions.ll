; fminimum and fmaximum order the zeros and pass a NaN on; fmin and fmax skip it.
; out: 3 -5 0x80000000 0 1 1 -5 3
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %three = sitofp i32 %n to float
  %zero = fsub float %three, 3.0
  %nan = fdiv float %zero, %zero
  %plain = insertelement <3 x float> <float -5.0, float poison, float 1.0>, float %three, i32 1
  %zeros = insertelement <3 x float> <float -0.0, float poison, float -0.0>, float %zero, i32 1
  %spoilt = insertelement <3 x float> %plain, float %nan, i32 2

  %f0 = call float @llvm.vector.reduce.fmaximum.v3f32(<3 x float> %plain)
  %f1 = call float @llvm.vector.reduce.fminimum.v3f32(<3 x float> %plain)
  %f2 = call float @llvm.vector.reduce.fminimum.v3f32(<3 x float> %zeros)
  %f3 = call float @llvm.vector.reduce.fmaximum.v3f32(<3 x float> %zeros)
  %f4 = call float @llvm.vector.reduce.fminimum.v3f32(<3 x float> %spoilt)
  %f5 = call float @llvm.vector.reduce.fmaximum.v3f32(<3 x float> %spoilt)
  %f6 = call float @llvm.vector.reduce.fmin.v3f32(<3 x float> %spoilt)
  %f7 = call float @llvm.vector.reduce.fmax.v3f32(<3 x float> %spoilt)

  %r0 = fptosi float %f0 to i32
  %r1 = fptosi float %f1 to i32
  %r2 = bitcast float %f2 to i32
  %r3 = bitcast float %f3 to i32
  %nan4 = fcmp uno float %f4, 0.0
  %r4 = zext i1 %nan4 to i32
  %nan5 = fcmp uno float %f5, 0.0
  %r5 = zext i1 %nan5 to i32
  %r6 = fptosi float %f6 to i32
  %r7 = fptosi float %f7 to i32

  %v0 = insertelement <8 x i32> poison, i32 %r0, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %r1, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %r2, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %r3, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %r4, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %r5, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %r6, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %r7, i32 7
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %which = and i32 %id, 7
  %r = extractelement <8 x i32> %v7, i32 %which
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

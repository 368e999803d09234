; A plain function rounds to nearest where it is called, though its strict caller rounds up elsewhere.
; out: 1
target triple = "amdgcn-amd-amdhsa"

define internal float @plain(float %x, float %y) {
  %sum = fadd float %x, %y
  ret float %sum
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) strictfp {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x() strictfp
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %bits = shl i32 %n, 28
  %tiny = bitcast i32 %bits to float
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 1) strictfp
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 0) strictfp
  %nearest = call float @plain(float 1.0, float %tiny) strictfp
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 1) strictfp
  %up = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float %tiny, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  %low = bitcast float %nearest to i32
  %high = bitcast float %up to i32
  %ulps = sub i32 %high, %low
  store i32 %ulps, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

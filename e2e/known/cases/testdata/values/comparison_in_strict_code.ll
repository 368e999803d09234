; A plain function sees denormals where it is called, though its strict caller flushes them elsewhere.
; out: 1
target triple = "amdgcn-amd-amdhsa"

define internal i1 @positive(float %x) {
  %above = fcmp ogt float %x, 0.0
  ret i1 %above
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) strictfp {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x() strictfp
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %tiny = bitcast i32 %n to float
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 0) strictfp
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 3) strictfp
  %above = call i1 @positive(float %tiny) strictfp
  call void @llvm.amdgcn.s.setreg(i32 2305, i32 0) strictfp
  %r = zext i1 %above to i32
  store i32 %r, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

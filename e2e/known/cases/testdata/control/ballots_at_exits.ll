; A ballot sees the lanes of its iteration, and all of them after the loop.
; out: 255 495 719 911
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = and i32 %id, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %in = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %low)
  %mine = icmp eq i32 %first, %low
  br i1 %mine, label %end, label %latch
latch:
  %j = add i32 %i, 1
  br label %loop
end:
  %after = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  %a = and i32 %after, 15
  %b = and i32 %in, 240
  %c = shl i32 %i, 8
  %ab = or i32 %a, %b
  %r = or i32 %ab, %c
  store i32 %r, ptr addrspace(1) %at
  ret void
}

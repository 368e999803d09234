; A ballot stays in its loop, though a flag in memory says that the lanes then leave.
; out: 1 2 4 8
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = and i32 %id, 3
  %flag = alloca i1, addrspace(5)
  store i1 false, ptr addrspace(5) %flag
  br label %loop
loop:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %low)
  %mine = icmp eq i32 %first, %low
  br i1 %mine, label %turn, label %next
turn:
  %peers = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  store i1 true, ptr addrspace(5) %flag
  br label %next
next:
  %seen = phi i32 [ %peers, %turn ], [ 0, %loop ]
  %done = load i1, ptr addrspace(5) %flag
  br i1 %done, label %end, label %loop
end:
  %r = and i32 %seen, 15
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; Lanes meet where a case falls through, and in a callee after two conditions let them in. The bytes of a result
; are the ballots of the first case, the second case, the second condition and the callee.
; out: 0x5900bb11 0x00aabb00 0 0x59aabb00 0x5900bb11 0x00aabb00 0x59000000 0x00aabb00
target triple = "amdgcn-amd-amdhsa"

define internal i32 @append(i32 %r, i32 %shift) alwaysinline convergent {
  %all = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  %eight = and i32 %all, 255
  %placed = shl i32 %eight, %shift
  %more = or i32 %r, %placed
  ret i32 %more
}

define internal i32 @appendLast(i32 %r) noinline convergent {
  %more = call i32 @append(i32 %r, i32 24)
  ret i32 %more
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = and i32 %id, 7
  switch i32 %low, label %either [
    i32 0, label %first
    i32 4, label %first
    i32 1, label %second
    i32 3, label %second
    i32 5, label %second
    i32 7, label %second
  ]
first:
  %a = call i32 @append(i32 0, i32 0)
  br label %second
second:
  %ab = phi i32 [ %a, %first ], [ 0, %entry ], [ 0, %entry ], [ 0, %entry ], [ 0, %entry ]
  %b = call i32 @append(i32 %ab, i32 8)
  br label %either
either:
  %bc = phi i32 [ %b, %second ], [ 0, %entry ]
  %odd = trunc i32 %low to i1
  br i1 %odd, label %oddTest, label %evenTest
oddTest:
  %c = call i32 @append(i32 %bc, i32 16)
  %three = icmp eq i32 %low, %n
  br i1 %three, label %taken, label %end
evenTest:
  %two = icmp eq i32 %low, 2
  br i1 %two, label %end, label %taken
taken:
  %cd = phi i32 [ %c, %oddTest ], [ %bc, %evenTest ]
  %d = call i32 @appendLast(i32 %cd)
  br label %end
end:
  %r = phi i32 [ %d, %taken ], [ %c, %oddTest ], [ %bc, %evenTest ]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

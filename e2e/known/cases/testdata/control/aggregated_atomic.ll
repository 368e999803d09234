; One lane draws tickets for all that are still in the loop. The 96 tickets are 0 to 95, and sum to 4560.
; out: 4560
target triple = "amdgcn-amd-amdhsa"

@next = internal addrspace(1) global i32 0
@sum = internal addrspace(1) global i32 0

define internal i32 @ticket() convergent {
entry:
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %halves = bitcast i64 %lanes to <2 x i32>
  %lo = extractelement <2 x i32> %halves, i32 0
  %hi = extractelement <2 x i32> %halves, i32 1
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 %lo, i32 0)
  %rank = call i32 @llvm.amdgcn.mbcnt.hi(i32 %hi, i32 %below)
  %leads = icmp eq i32 %rank, 0
  br i1 %leads, label %draw, label %share
draw:
  %wide = call i64 @llvm.ctpop.i64(i64 %lanes)
  %count = trunc i64 %wide to i32
  %old = atomicrmw add ptr addrspace(1) @next, i32 %count monotonic
  br label %share
share:
  %drawn = phi i32 [ %old, %draw ], [ poison, %entry ]
  %base = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %drawn)
  %mine = add i32 %base, %rank
  ret i32 %mine
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %trips = and i32 %id, %n
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %body ]
  %more = icmp ult i32 %i, %trips
  br i1 %more, label %body, label %end
body:
  %ticket = call i32 @ticket()
  %before = atomicrmw add ptr addrspace(1) @sum, i32 %ticket monotonic
  %j = add i32 %i, 1
  br label %loop
end:
  fence release
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %r = load i32, ptr addrspace(1) @sum
  store i32 %r, ptr addrspace(1) %at
  ret void
}

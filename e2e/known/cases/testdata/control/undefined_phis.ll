; Phis with undefined inputs keep what each lane gave them.
; out: 0 113 21 134
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %kept = phi i32 [ undef, %entry ], [ %new, %latch ]
  %flag = phi i1 [ undef, %entry ], [ %newflag, %latch ]
  %low = and i32 %id, 3
  %mine = icmp eq i32 %i, %low
  br i1 %mine, label %set, label %latch
set:
  %ten = mul i32 %i, 10
  %big = icmp ugt i32 %i, 1
  br label %latch
latch:
  %new = phi i32 [ %ten, %set ], [ %kept, %loop ]
  %newflag = phi i1 [ %big, %set ], [ %flag, %loop ]
  %j = add i32 %i, 1
  %more = icmp ule i32 %j, %n
  br i1 %more, label %loop, label %end
end:
  %o = trunc i32 %id to i1
  br i1 %o, label %x, label %y
x:
  %s = add i32 %n, 100
  br label %y
y:
  %uniform = phi i32 [ %s, %x ], [ poison, %end ]
  %sel = select i1 %o, i32 %uniform, i32 0
  %z = zext i1 %newflag to i32
  %r0 = add i32 %new, %z
  %r = add i32 %r0, %sel
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; The load through %q leaves, and so does %a + %b. The loop may write what %r
; points to, and the division and the ballot depend on where they are.
define void @loop(ptr addrspace(1) %p, ptr addrspace(1) noalias %q, ptr addrspace(1) %r, i32 %a, i32 %b, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %fixed = load i32, ptr addrspace(1) %q
  %written = load i32, ptr addrspace(1) %r
  %part = add nsw i32 %i, %a
  %next = add nsw i32 %part, %b
  br i1 %c, label %then, label %latch
then:
  %quotient = udiv i32 %a, %b
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %guarded = load i32, ptr addrspace(1) %q
  store i32 %quotient, ptr addrspace(1) %p
  br label %latch
latch:
  %more = icmp ult i32 %written, %fixed
  br i1 %more, label %loop, label %end
end:
  ret void
}

; The copies index the array by constants, which frees it.
define i32 @fill(ptr %p) {
entry:
  %a = alloca [3 x i32], addrspace(5)
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %x = load volatile i32, ptr %p
  %at = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store i32 %x, ptr addrspace(5) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %end
end:
  %first = load i32, ptr addrspace(5) %a
  %r = add i32 %first, %x
  ret i32 %r
}

define void @long(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}

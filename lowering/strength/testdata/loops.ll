; The shift goes.
define void @offsets(i32 %lane, i32 %n, ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [%lane, %entry], [%next, %loop]
  %k = phi i32 [0, %entry], [%k1, %loop]
  %next = add i32 %i, 64
  %bytes = shl i32 %next, 1
  store volatile i32 %bytes, ptr addrspace(1) %out
  %k1 = add i32 %k, 1
  %again = icmp slt i32 %k1, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The row's address is uniform, and the lane's offset fits a word.
define void @rows(i32 %lane, i32 %n, ptr addrspace(1) %a) {
entry:
  %tid = and i32 %lane, 255
  br label %loop
loop:
  %k = phi i32 [0, %entry], [%k1, %loop]
  %row = mul nsw i32 %k, %n
  %index = add nsw i32 %row, %tid
  %at = getelementptr i32, ptr addrspace(1) %a, i32 %index
  store i32 0, ptr addrspace(1) %at
  %k1 = add nsw i32 %k, 1
  %again = icmp slt i32 %k1, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The index may wrap, so the address is not linear.
define void @wraps(i32 %lane, i32 %n, ptr addrspace(1) %a) {
entry:
  br label %loop
loop:
  %i = phi i32 [%lane, %entry], [%next, %loop]
  %at = getelementptr i32, ptr addrspace(1) %a, i32 %i
  store i32 0, ptr addrspace(1) %at
  %next = add i32 %i, %n
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The last step may wrap. The outer loop's bound comes from the inner loop, so its test stays.
define void @exits(i32 %n, ptr addrspace(1) %a) {
entry:
  br label %outer
outer:
  %o = phi i32 [0, %entry], [%o1, %latch]
  br label %loop
loop:
  %i = phi i32 [0, %outer], [%i1, %loop]
  %i1 = add nsw i32 %i, 1
  store volatile i32 %i1, ptr addrspace(1) %a
  %bound = load volatile i32, ptr addrspace(1) %a
  %done = icmp eq i32 %i, %n
  br i1 %done, label %latch, label %loop
latch:
  %o1 = add i32 %o, 1
  %again = icmp ne i32 %o, %bound
  br i1 %again, label %outer, label %end
end:
  ret void
}

; The flag stays 1 round the loop, and the counter is never negative.
define i64 @loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %flag = phi i32 [1, %entry], [%square, %loop]
  %square = mul i32 %flag, %flag
  %next = add nsw i32 %i, %square
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  %third = sdiv i32 %i, 3
  %unknown = sdiv i32 %n, 3
  %wide = sext i32 %third to i64
  ret i64 %wide
}

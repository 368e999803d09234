define internal i32 @region(i64 %n) {
  %low = trunc i64 %n to i32
  ret i32 %low
}

; Only a pointer of the integer's width may stand for it.
define i32 @main(ptr %p, ptr addrspace(3) %short) {
  %x = call i32 @region(ptr %p)
  %y = call i32 @region(ptr addrspace(3) %short)
  %sum = add i32 %x, %y
  ret i32 %sum
}

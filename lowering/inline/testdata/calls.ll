define internal i32 @two_returns(i32 %x) {
  %c = icmp slt i32 %x, 0
  br i1 %c, label %negative, label %rest
negative:
  ret i32 0
rest:
  ret i32 %x
}

define internal void @by_value(ptr addrspace(5) byval(i32) align 4 %p) {
  store i32 1, ptr addrspace(5) %p
  ret void
}

define internal void @forbidden() noinline {
  ret void
}

define internal void @recursive() alwaysinline {
  call void @recursive()
  ret void
}

define weak void @replaceable() {
  ret void
}

define i32 @main(i32 %x, ptr addrspace(5) %p) {
  call void @by_value(ptr addrspace(5) byval(i32) align 4 %p)
  call void @forbidden()
  call void @recursive()
  call void @replaceable()
  %r = call i32 @two_returns(i32 %x)
  ret i32 %r
}

define i32 @diamond(i1 %c, i32 %x) {
  br i1 %c, label %then, label %else
then:
  %a = add nsw i32 %x, 1
  br label %end
else:
  %b = shl i32 %x, 2
  br label %end
end:
  %r = phi i32 [%a, %then], [%b, %else]
  ret i32 %r
}

; None of these may run for lanes that did not ask.
define i32 @guarded(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %divide, label %second
divide:
  %a = udiv i32 1, %x
  br label %second
second:
  %b = phi i32 [%a, %divide], [0, %entry]
  br i1 %c, label %load, label %third
load:
  %d = load i32, ptr %p
  br label %third
third:
  %e = phi i32 [%d, %load], [%b, %second]
  br i1 %c, label %vote, label %end
vote:
  %f = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  br label %end
end:
  %r = phi i32 [%f, %vote], [%e, %third]
  ret i32 %r
}

define void @both(i32 %x, i32 %y, ptr %p) {
  %c = icmp eq i32 %x, 0
  br i1 %c, label %second, label %end
second:
  %d = icmp eq i32 %y, 0
  br i1 %d, label %then, label %end
then:
  store i32 0, ptr %p
  br label %end
end:
  ret void
}

; How clang leaves a scope by several ways.
define i32 @cleanup(i1 %c, ptr %p) {
entry:
  br i1 %c, label %leave, label %cleanup
leave:
  %x = load i32, ptr %p
  br label %cleanup
cleanup:
  %way = phi i32 [1, %leave], [0, %entry]
  %value = phi i32 [%x, %leave], [7, %entry]
  switch i32 %way, label %return [i32 0, label %more]
more:
  store i32 %value, ptr %p
  br label %return
return:
  ret i32 %value
}

define i32 @while(i32 %n, ptr %p) {
entry:
  br label %test
test:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %end
body:
  store i32 %i, ptr %p
  %next = add i32 %i, 1
  br label %test
end:
  ret i32 %i
}

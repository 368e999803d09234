; %scaled and the load from the near space go to the one block that uses them.
; %sum would keep two values alive for one, and the other load is slow.
define void @branch(ptr addrspace(1) %p, ptr addrspace(3) %near, i32 %a, i32 %b, i32 %d, i1 %c) {
entry:
  %x = mul i32 %b, %b
  %y = mul i32 %d, %d
  store i32 %x, ptr addrspace(1) %p
  store i32 %y, ptr addrspace(1) %p
  %scaled = mul i32 %a, 7
  %sum = add i32 %x, %y
  %quick = load i32, ptr addrspace(3) %near
  %slow = load i32, ptr addrspace(1) %p
  br i1 %c, label %then, label %end
then:
  store i32 %scaled, ptr addrspace(1) %p
  store i32 %sum, ptr addrspace(1) %p
  store i32 %quick, ptr addrspace(1) %p
  store i32 %slow, ptr addrspace(1) %p
  br label %end
end:
  ret void
}

; The load stays above the store, and nothing enters the loop.
define void @stays(ptr addrspace(1) %p, ptr addrspace(3) %near, i32 %a) {
entry:
  %old = load i32, ptr addrspace(3) %near
  store i32 %a, ptr addrspace(3) %near
  %step = mul i32 %a, 7
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  store i32 %old, ptr addrspace(1) %p
  ret void
}

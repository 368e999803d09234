@table = addrspace(4) constant {i16, [2 x i16]} {i16 1, [2 x i16] [i16 2, i16 3]}
@replaceable = weak addrspace(4) constant i32 1

define i32 @constants() {
  %a = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 2)
  %b = load i32, ptr addrspace(4) @replaceable
  %sum = add i32 %b, %a
  ret i32 %sum
}

; Stores to a neighbour, to LDS and through a noalias pointer are no obstacle.
define float @forwarded(ptr addrspace(1) %p, ptr addrspace(1) noalias %q, ptr addrspace(3) %l, i32 %x) {
  store i32 0, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(1) %p
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  store i32 1, ptr addrspace(1) %next
  store i32 2, ptr addrspace(1) %q
  store i32 3, ptr addrspace(3) %l
  %y = load float, ptr addrspace(1) %p
  ret float %y
}

; Each of these loads must happen.
define i32 @kept(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %p
  call void @llvm.amdgcn.s.barrier()
  %c = load i32, ptr addrspace(1) %p
  %unused = load volatile i32, ptr addrspace(1) %p
  %d = load atomic i32, ptr addrspace(1) %p monotonic, align 4
  %e = load i32, ptr addrspace(1) %p
  %bc = add i32 %b, %c
  %de = add i32 %d, %e
  %all = add i32 %bc, %de
  ret i32 %all
}

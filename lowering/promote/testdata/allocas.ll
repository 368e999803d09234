; A variable that is reached through a generic pointer, kept in another variable.
define i32 @variable(i1 %c) {
  %x = alloca i32, addrspace(5)
  %p = alloca ptr, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %x to ptr
  store i32 1, ptr %generic
  store ptr %generic, ptr addrspace(5) %p
  br i1 %c, label %then, label %end
then:
  %q = load ptr, ptr addrspace(5) %p
  store i32 2, ptr %q
  br label %end
end:
  %r = load i32, ptr addrspace(5) %x
  ret i32 %r
}

; A pointer that is only copied stays a pointer.
define void @copied(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %s = alloca {ptr, i32}, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %s, ptr addrspace(1) align 8 %from, i64 12, i1 false)
  call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) align 4 %to, ptr addrspace(5) %s, i64 12, i1 false)
  ret void
}

define i32 @union(i32 %word, i8 %byte) {
  %u = alloca i32, addrspace(5)
  store i32 %word, ptr addrspace(5) %u
  %second = getelementptr i8, ptr addrspace(5) %u, i32 1
  store i8 %byte, ptr addrspace(5) %second
  %r = load i32, ptr addrspace(5) %u
  ret i32 %r
}

define float @indexed(i32 %i, i32 %j, float %x) {
  %a = alloca [3 x float], addrspace(5)
  call void @llvm.memset.p5.i64(ptr addrspace(5) %a, i8 0, i64 12, i1 false)
  %at.i = getelementptr [3 x float], ptr addrspace(5) %a, i32 0, i32 %i
  store float %x, ptr addrspace(5) %at.i
  %at.j = getelementptr float, ptr addrspace(5) %a, i32 %j
  %r = load float, ptr addrspace(5) %at.j
  ret float %r
}

define i32 @by_reference(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %a
  store i32 %y, ptr addrspace(5) %b
  %p = select i1 %c, ptr addrspace(5) %a, ptr addrspace(5) %b
  %r = load i32, ptr addrspace(5) %p
  ret i32 %r
}

declare void @use(ptr addrspace(5))

define void @kept() {
  %volatile = alloca i32, addrspace(5)
  %escaping = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %volatile
  store i32 2, ptr addrspace(5) %escaping
  call void @use(ptr addrspace(5) %escaping)
  ret void
}

; A variadic function, as clang 23 writes it: a slot is aligned to its type. 3 + 2.5 * 2.
; out: 8
target triple = "spirv64-unknown-unknown"

define internal i32 @total(i32 %count, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %p = load ptr, ptr %list
  %a = load i32, ptr %p
  %q = getelementptr i8, ptr %p, i32 8
  %b = load double, ptr %q
  call void @llvm.va_end.p0(ptr %list)
  %twice = fadd double %b, %b
  %whole = fptosi double %twice to i32
  %sum = add i32 %a, %whole
  ret i32 %sum
}

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %v = call i32 (i32, ...) @total(i32 2, i32 %n, double 2.5)
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)

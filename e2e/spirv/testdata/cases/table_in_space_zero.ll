; A look-up table from a front end that knows no address spaces.
; out: 12 13 15 17
target triple = "spirv64-unknown-unknown"

@primes = private constant [5 x i32] [i32 2, i32 3, i32 5, i32 7, i32 10]

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %r = and i64 %id, 3
  %p = getelementptr [5 x i32], ptr @primes, i64 0, i64 %r
  %prime = load i32, ptr %p
  %ten = load i32, ptr getelementptr (i32, ptr @primes, i64 4)
  %v = add i32 %prime, %ten
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)

; With --spirv-trap=return, a trap two calls deep ends its work-item: the odd ones keep their first store.
; out: 2 1
target triple = "spirv64-unknown-unknown"

define internal void @panic() noinline noreturn {
  call void @llvm.trap()
  unreachable
}

define i32 @checked(i64 %id) noinline {
entry:
  %odd = trunc i64 %id to i1
  br i1 %odd, label %bad, label %fine
bad:
  call void @panic()
  unreachable
fine:
  ret i32 2
}

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store volatile i32 1, ptr addrspace(1) %slot
  %v = call i32 @checked(i64 %id)
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)

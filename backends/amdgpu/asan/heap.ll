; The program's own malloc and free, beside ROCm's sanitizer runtime. That and ockl.bc each
; take the device heap for their own, so a program must use only one of them.

declare i64 @__asan_malloc_impl(i64, i64)
declare void @__asan_free_impl(i64, i64)

define ptr addrspace(1) @__ockl_dm_alloc(i64 %size) noinline nounwind {
  %address = call i64 @__asan_malloc_impl(i64 %size, i64 0)
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %pointer
}

define void @__ockl_dm_dealloc(i64 %address) noinline nounwind {
  call void @__asan_free_impl(i64 %address, i64 0)
  ret void
}

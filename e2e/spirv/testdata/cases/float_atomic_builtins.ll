; The builtins for float atomics need no extension: 64 times a half, and twice 64 times one.
; out: 160
target triple = "spirv64-unknown-unknown"

@sum = addrspace(1) global float 0.0

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  call float @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicff12memory_order(ptr addrspace(1) @sum, float 0.5, i32 0)
  call float @__spirv_AtomicFAddEXT(ptr addrspace(1) @sum, i32 1, i32 16, float 2.0)
  call spir_func void @_Z7barrierj(i32 3)
  %x = load float, ptr addrspace(1) @sum
  %v = fptosi float %x to i32
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare float @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicff12memory_order(ptr addrspace(1), float, i32)
declare float @__spirv_AtomicFAddEXT(ptr addrspace(1), i32, i32, float)
declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func void @_Z7barrierj(i32) convergent

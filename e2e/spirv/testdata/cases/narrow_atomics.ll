; Atomics of 8 and 16 bits leave their neighbours alone. One lane wins the swap of the lone byte.
; The bytes count 16 times 1, 2, 3 and 4; the shorts hold the greatest lane, and what the last store wrote.
; out: 0x40302010 0x0007003f 1 9
target triple = "spirv64-unknown-unknown"

@words = addrspace(1) global [4 x i32] zeroinitializer
@lone = addrspace(1) global i8 5

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %r = and i64 %id, 3
  %byte = getelementptr i8, ptr addrspace(1) @words, i64 %r
  %r8 = trunc i64 %r to i8
  %step = add i8 %r8, 1
  atomicrmw add ptr addrspace(1) %byte, i8 %step monotonic
  %lane = trunc i64 %id to i16
  call i16 @__spirv_AtomicUMax(ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @words, i32 4), i32 1, i32 0, i16 %lane)
  store atomic i16 7, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @words, i32 6) monotonic, align 2
  %swap = cmpxchg ptr addrspace(1) @lone, i8 5, i8 9 monotonic monotonic
  %won = extractvalue { i8, i1 } %swap, 1
  %one = zext i1 %won to i32
  atomicrmw add ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @words, i32 8), i32 %one monotonic
  %now = load atomic i8, ptr addrspace(1) @lone monotonic, align 1
  atomicrmw xchg ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @words, i32 12), i8 %now monotonic
  call spir_func void @_Z7barrierj(i32 3)
  %word = getelementptr i32, ptr addrspace(1) @words, i64 %r
  %v = load i32, ptr addrspace(1) %word
  %slot = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i16 @__spirv_AtomicUMax(ptr addrspace(1), i32, i32, i16)
declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func void @_Z7barrierj(i32) convergent

; Atomic adds of halves that share a word.
; out: 0 16 32 48
target triple = "spirv64-unknown-unknown"

@sums = addrspace(1) global [4 x half] zeroinitializer, align 4

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %i = trunc i64 %id to i32
  %r = and i32 %i, 3
  %p = getelementptr half, ptr addrspace(1) @sums, i32 %r
  %f = sitofp i32 %r to half
  %o = atomicrmw fadd ptr addrspace(1) %p, half %f seq_cst
  call spir_func void @_Z7barrierj(i32 3)
  %x = load half, ptr addrspace(1) %p
  %v = fptosi half %x to i32
  %slot = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func void @_Z7barrierj(i32) convergent

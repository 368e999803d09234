; A specialisation constant with its default, as SYCL writes it.
; out: 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73
; out: 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105
target triple = "spirv64-unknown-unknown"

declare spir_func i32 @_Z20__spirv_SpecConstantii(i32, i32)

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %i = trunc i64 %id to i32
  %c = call spir_func i32 @_Z20__spirv_SpecConstantii(i32 0, i32 42)
  %v = add i32 %i, %c
  %slot = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %slot
  ret void
}

declare spir_func i64 @_Z12get_local_idj(i32)

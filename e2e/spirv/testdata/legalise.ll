; What optimisers leave. The kernel reads out[0] = 7 and out[1] = -3, so that nothing folds.
%odd = type { i1, i24, <5 x i16> }
@odd = internal addrspace(2) constant %odd { i1 true, i24 -2, <5 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5> }
@numbers = internal addrspace(2) constant [3 x i32] [i32 10, i32 20, i32 30]
@__spirv_BuiltInGlobalSize = external addrspace(1) constant <3 x i64>

define internal void @put(ptr addrspace(1) %out, i32 %i, i32 %x) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %bytes = alloca [100 x i8], align 4
  %seven = load i32, ptr addrspace(1) %out
  %second = getelementptr i8, ptr addrspace(1) %out, i64 4
  %minus3 = load i32, ptr addrspace(1) %second
  br label %first

last:
  %pair = phi { i32, i1 } [ %product, %first ], [ %product, %first ], [ zeroinitializer, %other ]
  %p = phi ptr addrspace(2) [ getelementptr (i8, ptr addrspace(2) @numbers, i64 8), %first ], [ getelementptr (i8, ptr addrspace(2) @numbers, i64 8), %first ], [ @odd, %other ]
  %r0 = extractvalue { i32, i1 } %pair, 0
  call void @put(ptr addrspace(1) %out, i32 0, i32 %r0) ; -21
  %r1 = load i32, ptr addrspace(2) %p
  call void @put(ptr addrspace(1) %out, i32 1, i32 %r1) ; 30

  %loaded = load %odd, ptr addrspace(2) @odd
  %i24 = extractvalue %odd %loaded, 1
  %n24 = trunc i32 %seven to i24
  %m24 = mul i24 %i24, %n24
  %q24 = sdiv i24 %m24, 3
  %r2 = sext i24 %q24 to i32
  call void @put(ptr addrspace(1) %out, i32 2, i32 %r2) ; -4
  %five = extractvalue %odd %loaded, 2
  %squares = mul <5 x i16> %five, %five
  %sum = call i16 @llvm.vector.reduce.add.v5i16(<5 x i16> %squares)
  %r3 = zext i16 %sum to i32
  call void @put(ptr addrspace(1) %out, i32 3, i32 %r3) ; 55
  %large = icmp ugt <5 x i16> %five, splat (i16 2)
  %mask = bitcast <5 x i1> %large to i5
  %r4 = zext i5 %mask to i32
  call void @put(ptr addrspace(1) %out, i32 4, i32 %r4) ; 28

  %w = sext i32 %minus3 to i128
  %by = zext i32 %seven to i128
  %far = add i128 %by, 90
  %high = shl i128 %w, %far
  %quotient = sdiv i128 %high, %by
  %scaled = mul i128 %quotient, 14
  %back = ashr i128 %scaled, 90
  %r5 = trunc i128 %back to i32
  call void @put(ptr addrspace(1) %out, i32 5, i32 %r5) ; -768

  %n = mul i32 %seven, 10
  call void @llvm.memset.p0.i32(ptr align 4 %bytes, i8 1, i32 100, i1 false)
  store i8 9, ptr %bytes
  %next = getelementptr i8, ptr %bytes, i32 1
  call void @llvm.memmove.p0.p0.i32(ptr %next, ptr %bytes, i32 %n, i1 false)
  %r6 = load i32, ptr %bytes
  call void @put(ptr addrspace(1) %out, i32 6, i32 %r6) ; 16845065

  %f = sitofp i32 %minus3 to float
  %huge = fmul float %f, 1.0e3
  %clamped = call i8 @llvm.fptosi.sat.i8.f32(float %huge)
  %r7 = sext i8 %clamped to i32
  call void @put(ptr addrspace(1) %out, i32 7, i32 %r7) ; -128
  %isNegativeNormal = call i1 @llvm.is.fpclass.f32(float %f, i32 8)
  %truth = extractvalue %odd %loaded, 0
  %both = mul i1 %isNegativeNormal, %truth
  %r8 = sext i1 %both to i32
  call void @put(ptr addrspace(1) %out, i32 8, i32 %r8) ; -1
  %r9 = call i32 @llvm.bitreverse.i32(i32 %seven)
  call void @put(ptr addrspace(1) %out, i32 9, i32 %r9) ; -536870912
  %size = load i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @__spirv_BuiltInGlobalSize, i64 8)
  %r10 = trunc i64 %size to i32
  call void @put(ptr addrspace(1) %out, i32 10, i32 %r10) ; 1
  %cell = getelementptr i32, ptr addrspace(1) %out, i32 11
  %old = atomicrmw nand ptr addrspace(1) %cell, i32 %seven seq_cst ; -1
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %huge)
  %r12 = extractvalue { float, i32 } %parts, 1
  call void @put(ptr addrspace(1) %out, i32 12, i32 %r12) ; 12
  ret void

other:
  br label %last

first:
  %product = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %seven, i32 %minus3)
  switch i32 %seven, label %other [ i32 7, label %last
                                    i32 8, label %last ]
}

; Where SPIR-V's instruction promises less than the IR's. The kernel reads out[0] = 7 and out[1] = -3.
@numbers = internal addrspace(2) constant [2 x i32] [i32 10, i32 20]
@table = internal addrspace(2) constant [2 x ptr addrspace(2)] [ptr addrspace(2) @numbers, ptr addrspace(2) getelementptr (i32, ptr addrspace(2) @numbers, i32 1)]
@bytes = internal addrspace(2) constant [12 x i8] c"\00\01\02\03\04\05\06\07\08\09\0A\0B", align 4

define internal void @put(ptr addrspace(1) %out, i32 %i, i32 %x) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p
  ret void
}

define internal void @putFloat(ptr addrspace(1) %out, i32 %i, float %x) {
  %bits = bitcast float %x to i32
  call void @put(ptr addrspace(1) %out, i32 %i, i32 %bits)
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %cell = alloca i16
  %in = load <2 x i32>, ptr addrspace(1) %out, align 4
  %seven = extractelement <2 x i32> %in, i32 0
  %minus3 = extractelement <2 x i32> %in, i32 1
  %x = sitofp i32 %seven to float
  %y = sitofp i32 %minus3 to float
  %zero = fsub float %x, 7.0
  %minusZero = fneg float %zero

  %least = call float @llvm.minnum.f32(float %zero, float %minusZero)
  call void @putFloat(ptr addrspace(1) %out, i32 0, float %least) ; -0.0
  %most = call float @llvm.maxnum.f32(float %minusZero, float %zero)
  call void @putFloat(ptr addrspace(1) %out, i32 1, float %most) ; 0.0
  %rest = frem float %x, %y
  call void @putFloat(ptr addrspace(1) %out, i32 2, float %rest) ; 1.0
  %third = fmul float %y, 0.5
  %parts = call { float, float } @llvm.modf.f32(float %third)
  %fraction = extractvalue { float, float } %parts, 0
  call void @putFloat(ptr addrspace(1) %out, i32 3, float %fraction) ; -0.5
  %both = call { float, float } @llvm.sincos.f32(float %zero)
  %cos = extractvalue { float, float } %both, 1
  %acos = call float @llvm.acos.f32(float %cos)
  call void @putFloat(ptr addrspace(1) %out, i32 4, float %acos) ; 0.0

  %at = getelementptr i8, ptr addrspace(2) @bytes, i32 %seven
  %odd = load i32, ptr addrspace(2) %at, align 1
  call void @put(ptr addrspace(1) %out, i32 5, i32 %odd) ; 0x0a090807
  %middle = getelementptr i8, ptr addrspace(1) %out, i32 26
  store i32 %odd, ptr addrspace(1) %middle, align 2 ; 0x08070000, 0x0a09

  %short = trunc i32 %minus3 to i16
  store atomic i16 %short, ptr %cell release, align 2
  %before = atomicrmw add ptr %cell, i16 5 seq_cst
  %swap = cmpxchg ptr %cell, i16 2, i16 9 seq_cst seq_cst
  %after = load atomic i16, ptr %cell acquire, align 2
  %product = mul i16 %before, %after
  %r8 = sext i16 %product to i32
  call void @put(ptr addrspace(1) %out, i32 8, i32 %r8) ; -27

  %one = and i32 %seven, 1
  %slot = getelementptr ptr addrspace(2), ptr addrspace(2) @table, i32 %one
  %address = load ptr addrspace(2), ptr addrspace(2) %slot
  %r9 = load i32, ptr addrspace(2) %address
  call void @put(ptr addrspace(1) %out, i32 9, i32 %r9) ; 20

  %signalling.bits = or i32 %seven, u0x7f800000
  %signalling = bitcast i32 %signalling.bits to float
  %lesser = call float @llvm.minimumnum.f32(float %signalling, float %x)
  call void @putFloat(ptr addrspace(1) %out, i32 10, float %lesser) ; 7.0
  %greater = call float @llvm.maximumnum.f32(float %x, float %signalling)
  call void @putFloat(ptr addrspace(1) %out, i32 11, float %greater) ; 7.0
  %isConstant = call i1 @llvm.is.constant.i32(i32 3)
  %known = zext i1 %isConstant to i32
  call void @put(ptr addrspace(1) %out, i32 12, i32 %known) ; 1

  %never = icmp sgt i32 %minus3, 0
  br i1 %never, label %assign, label %join
assign:
  call void @put(ptr addrspace(1) %out, i32 12, i32 %seven)
  br label %join
join:
  %unset = phi i32 [ %r9, %assign ], [ undef, %0 ]
  %bounded = call i32 @llvm.smin.i32(i32 %unset, i32 %seven)
  %chosen = select i1 %never, i32 %bounded, i32 5
  call void @put(ptr addrspace(1) %out, i32 13, i32 %chosen) ; 5

  %lowest = shl i32 %seven, 29
  %min = add i32 %lowest, u0xa0000000
  %size = call i32 @llvm.abs.i32(i32 %min, i1 false)
  %sign = ashr i32 %size, 31
  call void @put(ptr addrspace(1) %out, i32 14, i32 %sign) ; -1
  ret void
}

; An undefined value that reaches a builtin, whose result goes unused, leaves the branch before it alone.
; Each kernel reads out[0] = 7 and out[1] = -3, leaves out[2] as it is, and writes 5 to out[3].

define internal void @discard(ptr addrspace(1) %out, ptr %slot) alwaysinline {
  %seven = load i32, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  %fourth = getelementptr i32, ptr addrspace(1) %out, i32 3
  %minus3 = load i32, ptr addrspace(1) %second
  %never = icmp sgt i32 %minus3, 0
  br i1 %never, label %assign, label %join
assign:
  %x = load volatile i32, ptr addrspace(1) %fourth
  store i32 %seven, ptr addrspace(1) %third
  store i32 %x, ptr %slot
  br label %join
join:
  %unset = load i32, ptr %slot
  %bounded = call i32 @llvm.smin.i32(i32 %unset, i32 %seven)
  %chosen = select i1 %never, i32 %bounded, i32 5
  store i32 %chosen, ptr addrspace(1) %fourth
  ret void
}

define spir_kernel void @variable(ptr addrspace(1) %out) {
  %slot = alloca i32
  call void @discard(ptr addrspace(1) %out, ptr %slot)
  ret void
}

define spir_kernel void @lane(ptr addrspace(1) %out) {
  %slot = alloca i32
  %in = load <2 x i32>, ptr addrspace(1) %out, align 4
  %open = shufflevector <2 x i32> %in, <2 x i32> poison, <2 x i32> <i32 0, i32 poison>
  %lane = extractelement <2 x i32> %open, i32 1
  store i32 %lane, ptr %slot
  call void @discard(ptr addrspace(1) %out, ptr %slot)
  ret void
}

define spir_kernel void @shift(ptr addrspace(1) %out) {
  %slot = alloca i32
  %seven = load i32, ptr addrspace(1) %out
  %far = shl i32 %seven, 40
  store i32 %far, ptr %slot
  call void @discard(ptr addrspace(1) %out, ptr %slot)
  ret void
}

define spir_kernel void @member(ptr addrspace(1) %out) {
  %slots = alloca [40 x i32]
  %slot = getelementptr i32, ptr %slots, i32 3
  call void @discard(ptr addrspace(1) %out, ptr %slot)
  ret void
}

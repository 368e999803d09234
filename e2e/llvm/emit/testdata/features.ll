; One of everything that a code object can describe.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, i64, <3 x i16>, half }

@zeros = protected addrspace(1) global [1000 x i32] zeroinitializer, align 128
@table = protected addrspace(4) constant [2 x %pair] [%pair { i8 1, i64 -2, <3 x i16> <i16 3, i16 4, i16 5>, half 1.0 }, %pair zeroinitializer]
@text = addrspace(4) constant [4 x i8] c"a;\22\00"
@odd = weak addrspace(1) global <{ i1, i24, <4 x i3>, i128, double }> <{ i1 true, i24 -2, <4 x i3> <i3 1, i3 2, i3 3, i3 7>, i128 -3, double 0.5 }>
@hidden = hidden addrspace(1) global i32 7
@"quoted \22name\22; v0" = protected addrspace(1) global i16 9
@s0 = protected addrspace(1) global i32 5
@nothing = extern_weak addrspace(1) global i32
@pointers = protected addrspace(4) constant { ptr, ptr addrspace(4), i64, ptr, ptr addrspace(3), i64 } {
  ptr addrspacecast (ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @zeros, i64 5) to ptr),
  ptr addrspace(4) getelementptr ([2 x %pair], ptr addrspace(4) @table, i64 0, i64 1, i32 2),
  i64 add (i64 ptrtoint (ptr addrspace(1) @hidden to i64), i64 2),
  ptr @leaf,
  ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)),
  i64 ptrtoint (ptr getelementptr (%pair, ptr null, i64 1) to i64) }

@tile = internal addrspace(3) global [100 x i32] poison
@rest = external addrspace(3) global [0 x i64]

define protected i32 @leaf(i32 %x) noinline norecurse #0 {
  %a = alloca [64 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %x
  store volatile i32 %x, ptr addrspace(5) %p
  call void asm sideeffect "", "~{v99}"()
  ret i32 %x
}

define internal i32 @recursive(i32 %x) noinline #0 {
  %done = icmp eq i32 %x, 0
  br i1 %done, label %out, label %again
again:
  %y = add i32 %x, -1
  %r = call i32 @recursive(i32 %y)
  store volatile i32 %r, ptr addrspace(1) @hidden
  br label %out
out:
  ret i32 %x
}

define amdgpu_kernel void @n() #0 {
  ret void
}

define protected amdgpu_kernel void @arguments(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias writeonly %out,
    ptr addrspace(3) align 8 %local, i8 %byte, <3 x float> %vector, ptr addrspace(4) byref(%pair) align 32 %struct, ptr %generic,
    ptr addrspace(4) %image, ptr addrspace(4) %sampler, half %"true") #1
    !kernel_arg_type !1 !kernel_arg_base_type !1 !kernel_arg_type_qual !2 !kernel_arg_access_qual !3
    !reqd_work_group_size !4 !work_group_size_hint !4 !vec_type_hint !5 {
  %x = load i32, ptr addrspace(1) %in
  store i32 %x, ptr addrspace(1) %out
  store i32 %x, ptr addrspace(1) @s0
  store i16 1, ptr addrspace(1) @"quoted \22name\22; v0"
  store ptr addrspace(1) @odd, ptr %generic
  ret void
}

define weak_odr amdgpu_kernel void @"hidden: #arguments"(ptr addrspace(1) %out) {
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %x = load i32, ptr addrspace(4) %implicit
  store volatile ptr addrspace(4) %implicit, ptr addrspace(1) %out ; so that it may read them all
  store volatile i32 %x, ptr addrspace(3) @tile
  store volatile i32 %x, ptr addrspace(3) @rest
  store ptr addrspace(4) @pointers, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @calls(i32 %x) #0 {
  %r = call i32 @leaf(i32 %x)
  ret void
}

define amdgpu_kernel void @recurses(i32 %x) #0 {
  %r = call i32 @recursive(i32 %x)
  ret void
}

define amdgpu_kernel void @indirect(ptr %f) #0 {
  %r = call i32 %f(i32 1)
  ret void
}

attributes #0 = { "amdgpu-no-implicitarg-ptr" "amdgpu-flat-work-group-size"="1,512" }
attributes #1 = { "amdgpu-no-implicitarg-ptr" "amdgpu-flat-work-group-size"="64,64" "uniform-work-group-size"="true"
  "denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-max-num-workgroups"="7,1,4294967295" }

!opencl.ocl.version = !{!0}
!llvm.printf.fmts = !{!6}
!0 = !{i32 2, i32 0}
!1 = !{!"int*", !"int*", !"long*", !"char", !"float3", !"struct pair", !"void*", !"image2d_t", !"sampler_t", !"half"}
!2 = !{!"restrict const", !"restrict volatile", !"", !"", !"", !"", !"", !"", !"", !""}
!3 = !{!"none", !"none", !"none", !"none", !"none", !"none", !"none", !"read_only", !"none", !"none"}
!4 = !{i32 16, i32 4, i32 1}
!5 = !{<4 x i16> poison, i32 0}
!6 = !{!"1:1:4:\22%d\22; \5Cn\09\C3\A9"}

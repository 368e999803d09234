; Every construct that the IR holds, as the printer spells it.
source_filename = "syntax \22quoted\22.cl"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, %inner }
%"a name" = type <{ i8, i64 }>
%inner = type { <3 x half>, [2 x ptr addrspace(1)] }

@table = protected addrspace(4) constant [3 x float] [float 1.000000e+00, float 0x3FB99999A0000000, float 0x7FF4000000000000], align 16
@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\0A\22\00", section ".strings"
@0 = internal addrspace(3) global [64 x i32] poison
@dynamic = external hidden addrspace(3) global [0 x i8], align 4
@mixed = weak_odr dso_local local_unnamed_addr addrspace(1) externally_initialized global %pair { i32 -1, %inner { <3 x half> <half 0xH3C00, half undef, half 0xH8000>, [2 x ptr addrspace(1)] [ptr addrspace(1) null, ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @packed, i64 1)] } }, no_sanitize_address
@packed = addrspace(1) global %"a name" <{ i8 1, i64 ptrtoint (ptr addrspace(4) @table to i64) }>
@wide = common addrspace(1) global i128 0
@wider = addrspace(1) global { i128, i65, bfloat, double, {} } { i128 -170141183460469231731687303715884105727, i65 -1, bfloat 0xR3F80, double 0x7FF0000000000000, {} zeroinitializer }
@maybe = extern_weak addrspace(1) global i32
@other = alias [3 x float], ptr addrspace(4) @table
@second = hidden alias float, getelementptr (i8, ptr addrspace(4) @table, i64 4)

define protected amdgpu_kernel void @arithmetic(ptr addrspace(1) noalias noundef align 4 captures(none) %out, i32 range(i32 0, -5) %n, float nofpclass(519) %x) local_unnamed_addr #0 !reqd_work_group_size !0 {
entry:
  %a = add nuw nsw i32 %n, -7
  %b = udiv exact i32 %a, 3
  %c = or disjoint i32 %b, 1
  %d = trunc nuw i32 %c to i7
  %e = zext nneg i7 %d to i64
  %f = icmp samesign ult i64 %e, 9
  %g = fdiv arcp afn float %x, 3.000000e+00, !fpmath !1
  %h = fneg fast float %g
  %i = fcmp nnan une float %h, %x
  %j = select nsz i1 %i, float %h, float -0.000000e+00
  %k = fptrunc contract float %j to half
  %l = freeze half %k
  %"odd name" = getelementptr nusw nuw %pair, ptr addrspace(1) %out, i64 %e, i32 1, i32 0
  %m = insertelement <2 x half> splat (half 0xH4000), half %l, i64 1
  %o = shufflevector <2 x half> %m, <2 x half> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  store volatile <3 x half> %o, ptr addrspace(1) %"odd name", align 8, !nontemporal !2
  %p = getelementptr i8, ptr addrspace(1) %out, <2 x i32> <i32 0, i32 4>
  %q = extractelement <2 x ptr addrspace(1)> %p, i32 %n
  %r = load i32, ptr addrspace(1) %q, align 2, !invariant.load !3, !range !4
  %s = insertvalue { i32, [2 x i1] } undef, i1 %f, 1, 0
  %t = extractvalue { i32, [2 x i1] } %s, 1
  ret void
}

define internal fastcc i32 @flow(i32 %0, ptr %1) #1 {
  switch i32 %0, label %3 [
    i32 1, label %done
    i32 -2, label %done
    i32 3, label %never
  ]

3:
  %4 = phi i32 [ 0, %2 ], [ %5, %3 ]
  %5 = add i32 %4, 1
  %6 = icmp eq i32 %5, %0
  br i1 %6, label %done, label %3

never:
  unreachable

done:
  %7 = phi i32 [ 1, %2 ], [ 1, %2 ], [ %5, %3 ]
  ret i32 %7
}

define void @memory(ptr %p, ptr addrspace(5) byval(%pair) align 8 %copy, i32 %n) {
  %slot = alloca [4 x i32], align 16, addrspace(5)
  %many = alloca i8, i32 %n, align 1, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) align 16 %slot, ptr dereferenceable(16) %p, i64 16, i1 false)
  %a = load atomic volatile i32, ptr %p syncscope("agent-one-as") acquire, align 4
  store atomic i32 %a, ptr addrspacecast (ptr addrspace(3) @0 to ptr) syncscope("singlethread") release, align 4
  %b = atomicrmw fadd ptr %p, float 1.000000e+00 syncscope("one-as") monotonic, align 4, !amdgpu.no.fine.grained.memory !3, !noalias.addrspace !5
  %c = cmpxchg weak volatile ptr %p, i64 0, i64 1 acq_rel acquire, align 8
  fence syncscope("workgroup") seq_cst, !mmra !6
  ret void
}

define void @calls(ptr %callee, target("spirv.Image", void, 1, 0) %image) {
  %a = call fastcc noundef range(i32 1, 9) i32 @flow(i32 1, ptr null) #2
  %b = call i32 (ptr, ...) @variadic(ptr @calls, double 2.500000e+00)
  call void %callee()
  %c = call i32 asm sideeffect "v_mov_b32 $0, $1\0A", "=v,s"(i32 %a)
  %d = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  %e = call { float, i32 } @llvm.frexp.f32.i32(float 2.000000e+00)
  ret void
}

declare i32 @variadic(ptr, ...) #3

attributes #0 = { convergent memory(read, argmem: readwrite, errnomem: none) "amdgpu-flat-work-group-size"="1,64" "flag" }
attributes #1 = { noinline uwtable(sync) alignstack=8 }
attributes #2 = { nounwind }
attributes #3 = { memory(argmem: write) }

!llvm.module.flags = !{!7}

!0 = !{i32 64, i32 1, i32 1}
!1 = !{float 2.500000e+00}
!2 = !{i32 1}
!3 = !{}
!4 = !{i32 -3, i32 1024}
!5 = !{i32 5, i32 6}
!6 = !{!"amdgpu-synchronize-as", !"local"}
!7 = !{i32 1, !"amdhsa_code_object_version", i32 600}

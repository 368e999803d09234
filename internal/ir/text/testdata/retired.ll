; Typed pointers and retired intrinsics, as LLVM 15 reads them.
target triple = "amdgcn-amd-amdhsa"

%list = type { %list addrspace(1)*, void (%list)*, float }

@head = addrspace(1) global %list zeroinitializer

define float @f(float addrspace(1)* nocapture readonly %in, i32 addrspace(3)* %count, float* %any, <2 x i16> addrspace(1)* %pair) argmemonly readonly {
  %slot = alloca float, align 4, addrspace(5)
  %bytes = bitcast float addrspace(5)* %slot to i8 addrspace(5)*
  call void @llvm.lifetime.start.p5i8(i64 4, i8 addrspace(5)* %bytes)
  call void @llvm.memcpy.p5i8.p1i8.i32(i8 addrspace(5)* %bytes, i8 addrspace(1)* bitcast (%list addrspace(1)* @head to i8 addrspace(1)*), i32 4, i32 4, i1 false)
  %x = load float, float addrspace(1)* %in, align 4
  %n = call i32 @llvm.amdgcn.atomic.inc.i32.p3i32(i32 addrspace(3)* %count, i32 u0x10, i32 2, i32 0, i1 true)
  %m = call i32 @llvm.amdgcn.atomic.dec.i32.p3i32(i32 addrspace(3)* %count, i32 1, i32 0, i32 0, i1 false)
  %y = call float @llvm.amdgcn.flat.atomic.fadd.f32.p0f32.f32(float* %any, float %x)
  %v = call <2 x i16> @llvm.amdgcn.global.atomic.fadd.v2bf16.p1v2i16(<2 x i16> addrspace(1)* %pair, <2 x i16> zeroinitializer)
  %z = call float @llvm.amdgcn.ldexp.f32(float %y, i32 %n)
  ret float %z
}

declare void @llvm.lifetime.start.p5i8(i64, i8 addrspace(5)*)
declare void @llvm.memcpy.p5i8.p1i8.i32(i8 addrspace(5)*, i8 addrspace(1)*, i32, i32, i1)
declare i32 @llvm.amdgcn.atomic.inc.i32.p3i32(i32 addrspace(3)*, i32, i32, i32, i1)
declare i32 @llvm.amdgcn.atomic.dec.i32.p3i32(i32 addrspace(3)*, i32, i32, i32, i1)
declare float @llvm.amdgcn.flat.atomic.fadd.f32.p0f32.f32(float*, float)
declare <2 x i16> @llvm.amdgcn.global.atomic.fadd.v2bf16.p1v2i16(<2 x i16> addrspace(1)*, <2 x i16>)
declare float @llvm.amdgcn.ldexp.f32(float, i32)

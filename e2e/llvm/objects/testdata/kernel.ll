; k calls middle, in the other object, which calls leaf, in this one. All three keep scalars and vectors
; across their calls, and overwrite what the convention lets them.
target triple = "amdgcn-amd-amdhsa"

@scale = protected addrspace(1) global i32 3
@bias = external protected addrspace(1) global i32

declare hidden { i32, i64 } @middle(i32, i64, <40 x i32>)

define hidden i32 @leaf(i32 %x) noinline {
  call void asm sideeffect "s_mov_b32 s40, 0\0As_mov_b32 s48, 0\0As_mov_b32 s34, 0\0Av_mov_b32 v40, 0", "~{s40},~{s48},~{s34},~{v40}"()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r = add i32 %x, %id
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %kept = call { i32, i32 } asm sideeffect "s_mov_b32 $0, 1\0As_mov_b32 $1, 1", "={s41},={s42}"()
  %wide = zext i32 %n to i64
  %many = insertelement <40 x i32> splat (i32 1), i32 %id, i32 39
  %both = call { i32, i64 } @middle(i32 %id, i64 %wide, <40 x i32> %many)
  %first = extractvalue { i32, i64 } %both, 0
  %second = extractvalue { i32, i64 } %both, 1
  %high = lshr i64 %second, 32
  %low = trunc i64 %high to i32
  %a = extractvalue { i32, i32 } %kept, 0
  %b = extractvalue { i32, i32 } %kept, 1
  %bias = load i32, ptr addrspace(1) @bias
  %s1 = add i32 %first, %low
  %s2 = add i32 %s1, %a
  %s3 = add i32 %s2, %b
  %s4 = add i32 %s3, %bias
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %s4, ptr addrspace(1) %at
  ret void
}

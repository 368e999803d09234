; The other half of kernel.ll.
target triple = "amdgcn-amd-amdhsa"

@scale = external protected addrspace(1) global i32
@bias = protected addrspace(1) global i32 100

declare hidden i32 @leaf(i32)

define hidden { i32, i64 } @middle(i32 %x, i64 %y, <40 x i32> %many) noinline {
  %slot = alloca i32, addrspace(5)
  %last = extractelement <40 x i32> %many, i32 39
  store volatile i32 %last, ptr addrspace(5) %slot
  call void asm sideeffect "s_mov_b32 s41, 0\0As_mov_b32 s42, 0", "~{s41},~{s42}"()
  %twice = call i32 @leaf(i32 %x)
  %scale = load i32, ptr addrspace(1) @scale
  %again = load volatile i32, ptr addrspace(5) %slot
  %scaled = mul i32 %twice, %scale
  %sum = add i32 %scaled, %again
  %shifted = shl i64 %y, 32
  %half = insertvalue { i32, i64 } poison, i32 %sum, 0
  %both = insertvalue { i32, i64 } %half, i64 %shifted, 1
  ret { i32, i64 } %both
}

@tile = internal addrspace(3) global [256 x i32] poison
@byte = internal addrspace(3) global i8 poison
@page = internal addrspace(3) global i32 poison, align 4096
@common = internal addrspace(3) global i32 poison
@dynamic = external addrspace(3) global [0 x i32]
@callees = addrspace(1) global [1 x ptr] [ptr @use_common]

define internal void @exchange(ptr addrspace(1) %out, i32 %id) convergent {
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %partner = xor i32 %id, 64
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
  %x = load i32, ptr addrspace(3) %theirs
  %result = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %x, ptr addrspace(1) %result
  ret void
}

; The work-item that allocates leaves first, before the others' barrier.
define amdgpu_kernel void @early_exits(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 128
  br i1 %low, label %first, label %high
first:
  ret void
high:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %second, label %work
second:
  ret void
work:
  call void @exchange(ptr addrspace(1) %out, i32 %id)
  ret void
}

define internal void @quit() noinline convergent {
  call void @llvm.amdgcn.endpgm()
  unreachable
}

define amdgpu_kernel void @ends_in_a_callee(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @exchange(ptr addrspace(1) %out, i32 %id)
  %low = icmp ult i32 %id, 128
  br i1 %low, label %quit, label %done
quit:
  call void @quit()
  unreachable
done:
  ret void
}

define amdgpu_kernel void @aligned(ptr addrspace(1) %out) {
  store volatile i8 1, ptr addrspace(3) @byte
  store volatile i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @page to ptr) to i64), ptr addrspace(1) %out
  %address = load volatile i64, ptr addrspace(1) %out
  %low = and i64 %address, 4095
  store volatile i64 %low, ptr addrspace(1) %out
  ret void
}

; @common and @dynamic are at other offsets in each of these kernels.
define internal void @use_common() noinline {
  store i32 5, ptr addrspace(3) @common
  store i32 6, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @dynamic, i32 2)
  ret void
}

define amdgpu_kernel void @first_user(ptr addrspace(1) %out) {
  call void @use_common()
  %x = load volatile i32, ptr addrspace(3) @common
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @second_user(ptr addrspace(1) %out) {
  store volatile i32 1, ptr addrspace(3) @tile
  %callee = load volatile ptr, ptr addrspace(1) @callees
  call void %callee()
  %a = load volatile i32, ptr addrspace(3) @tile
  %b = load volatile i32, ptr addrspace(3) @common
  %c = load volatile i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @dynamic, i32 2)
  %ab = mul i32 %a, %b
  %x = mul i32 %ab, %c
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @parameters(ptr addrspace(1) %out, ptr addrspace(3) align 4 %a, ptr addrspace(3) align 4 %b, i32 %i, i32 %j) {
  %p = getelementptr i32, ptr addrspace(3) %a, i32 %i
  %q = getelementptr i32, ptr addrspace(3) %b, i32 %j
  store volatile i32 1, ptr addrspace(3) %p
  store volatile i32 2, ptr addrspace(3) %q
  store volatile i32 3, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @dynamic, i32 2)
  %x = load volatile i32, ptr addrspace(3) %p
  store i32 %x, ptr addrspace(1) %out
  ret void
}

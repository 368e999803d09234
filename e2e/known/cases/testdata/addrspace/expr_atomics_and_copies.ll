; Atomics and memory intrinsics change space; the pointer that an atomic stores does not.
; out: 304
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@cells = internal addrspace(3) global [64 x ptr] poison, align 8

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %own = alloca i32, addrspace(5)
  %private = addrspacecast ptr addrspace(5) %own to ptr
  call void @llvm.memset.p0.i64(ptr %private, i8 0, i64 4, i1 false)
  %old = atomicrmw add ptr %local, i32 %n seq_cst
  %pair = cmpxchg ptr %slot, i32 200, i32 201 seq_cst seq_cst
  call void @llvm.memcpy.p0.p0.i64(ptr nonnull %private, ptr nonnull %local, i64 4, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr nonnull %local, ptr %slot, i64 4, i1 false)
  %cell = getelementptr inbounds ptr, ptr addrspacecast (ptr addrspace(3) @cells to ptr), i32 %i
  %before = atomicrmw xchg ptr %cell, ptr %local seq_cst
  %p = load ptr, ptr %cell
  %a = load i32, ptr %private
  %b = load i32, ptr %p
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

; A mask that keeps the high half keeps the space, whether it is a constant or not.
; out: 200
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %inside = getelementptr inbounds i8, ptr %local, i32 %n
  %p = call ptr @llvm.ptrmask.p0.i64(ptr %inside, i64 -4)
  %low = and i32 %n, 3
  %wide = zext i32 %low to i64
  %mask = xor i64 %wide, -1
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %inside, i64 %mask)
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

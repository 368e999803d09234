; Not to be inferred: integer arithmetic can lead from one space to another.
; out: 100
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %g = ptrtoint ptr %slot to i64
  %l = ptrtoint ptr %local to i64
  %difference = xor i64 %g, %l
  %one = udiv i32 %n, 3
  %times = zext i32 %one to i64
  %flip = mul i64 %difference, %times
  %bits = xor i64 %g, %flip
  %p = inttoptr i64 %bits to ptr
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

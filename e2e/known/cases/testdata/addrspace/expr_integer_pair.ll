; ptrtoint and inttoptr that keep every bit keep the space.
; out: 300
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
  %global = addrspacecast ptr %slot to ptr addrspace(1)
  %g = ptrtoint ptr addrspace(1) %global to i64
  %p = inttoptr i64 %g to ptr
  %l = ptrtoint ptr %local to i64
  %q = inttoptr i64 %l to ptr
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

; An exported function keeps its generic version for other callers; the kernel calls copies.
; out: 300
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define protected i32 @get(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %a = call i32 @get(ptr %local)
  %b = call i32 @get(ptr %slot)
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

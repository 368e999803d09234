; Each element of a vector has its own space.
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
  %one = insertelement <2 x ptr> poison, ptr %local, i32 0
  %two = insertelement <2 x ptr> %one, ptr %slot, i32 1
  %moved = getelementptr i8, <2 x ptr> %two, <2 x i64> zeroinitializer
  %swapped = shufflevector <2 x ptr> %moved, <2 x ptr> poison, <2 x i32> <i32 1, i32 0>
  %p = extractelement <2 x ptr> %swapped, i32 0
  %q = extractelement <2 x ptr> %swapped, i32 1
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

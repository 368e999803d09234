; A pointer that has left its object is passed whole: cut to 32 bits, this one would be null.
; out: 5
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define internal i32 @next(ptr %p) noinline {
entry:
  %none = icmp eq ptr %p, null
  br i1 %none, label %stop, label %go
go:
  %at = getelementptr i8, ptr %p, i32 1
  %v = load i32, ptr %at
  ret i32 %v
stop:
  ret i32 0
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 5, ptr addrspace(3) @tile
  %back = sub i32 2, %n
  %p = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %back
  %v = call i32 @next(ptr %p)
  store i32 %v, ptr %slot
  ret void
}

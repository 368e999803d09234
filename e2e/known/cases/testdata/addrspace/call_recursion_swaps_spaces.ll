; A recursive function that swaps its pointers has a copy for each order.
; out: 400
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define internal i32 @alternate(ptr %p, ptr %q, i32 %left) noinline {
entry:
  %done = icmp eq i32 %left, 0
  br i1 %done, label %stop, label %go
go:
  %fewer = sub i32 %left, 1
  %rest = call i32 @alternate(ptr %q, ptr %p, i32 %fewer)
  %here = load i32, ptr %p
  %sum = add i32 %here, %rest
  ret i32 %sum
stop:
  ret i32 0
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %v = call i32 @alternate(ptr %local, ptr %slot, i32 %n)
  store i32 %v, ptr %slot
  ret void
}

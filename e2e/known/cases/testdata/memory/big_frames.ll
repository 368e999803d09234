; Recursion with large, over-aligned frames and arguments on the stack.
; out: 109 219 332 450
target triple = "amdgcn-amd-amdhsa"

define internal i32 @down(i32 %d, ptr addrspace(5) %up, <40 x i32> %many, i8 signext %last) noinline {
  %pad = alloca [600 x i32], align 256, addrspace(5)
  %end = getelementptr i32, ptr addrspace(5) %pad, i32 599
  %v = load i32, ptr addrspace(5) %up
  %e = extractelement <40 x i32> %many, i32 39
  %w = add i32 %v, %e
  store volatile i32 %w, ptr addrspace(5) %end
  %stop = icmp eq i32 %d, 0
  br i1 %stop, label %out, label %more
more:
  %less = sub i32 %d, 1
  %turned = insertelement <40 x i32> %many, i32 %d, i32 39
  %sub = call i32 @down(i32 %less, ptr addrspace(5) %end, <40 x i32> %turned, i8 signext %last)
  br label %out
out:
  %x = phi i32 [ 0, %0 ], [ %sub, %more ]
  %again = load volatile i32, ptr addrspace(5) %end
  %bits = ptrtoint ptr addrspace(5) %pad to i32
  %misaligned = and i32 %bits, 255
  %l = sext i8 %last to i32
  %y = add i32 %x, %again
  %z = add i32 %y, %misaligned
  %r = add i32 %z, %l
  ret i32 %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %frame = alloca [9000 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %frame, i32 8999
  store i32 100, ptr addrspace(5) %p
  %d = and i32 %id, 3
  %r = call i32 @down(i32 %d, ptr addrspace(5) %p, <40 x i32> splat (i32 10), i8 signext -1)
  store i32 %r, ptr addrspace(1) %at
  ret void
}

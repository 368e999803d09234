; input: 2 groups of 40, rows of 128 bytes, noise 1617207810
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.fshr.i32(i32, i32, i32)
define amdgpu_kernel void @k(ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) readonly %a2, ptr addrspace(1) %a3, i32 %a4, i32 %a5, i64 %a6, i8 %a7) "amdgpu-flat-work-group-size"="1,40" {
b1:
  br i1 true, label %b88, label %b79
b79:
  br label %b84
b88:
  br label %b84
b84:
  %p84.1 = phi i32 [ 3, %b79 ], [ -1817246784, %b88 ]
  br label %b166
b166:
  %p166.2 = phi i32 [ 0, %b84 ], [ %v203, %b166 ]
  %v197 = call i32 @llvm.fshr.i32(i32 %p84.1, i32 %a5, i32 %p84.1)
  %v201 = and i32 %v197, 3
  %v202 = icmp ult i32 %p166.2, %v201
  %v203 = add i32 %p166.2, 1
  br i1 %v202, label %b166, label %b167
b167:
  ret void
}

; A variable and its alias are one object.
; out: 2 2 2 2
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@other = internal alias [64 x i32], ptr addrspace(3) @tile

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %zero = lshr i32 %n, 30
  %same = add i32 %id, %zero
  %p = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %q = getelementptr i32, ptr addrspace(3) @other, i32 %same
  store i32 1, ptr addrspace(3) %p
  store i32 2, ptr addrspace(3) %q
  %x = load i32, ptr addrspace(3) %p
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %x, ptr addrspace(1) %to
  ret void
}

; An argument outside its range is poison. Frozen, it is one number to all its uses.
; out: 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 range(i32 0, 2) %n) {
  %promoted = alloca i32, addrspace(5)
  %kept = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %f = freeze i32 %n
  store i32 %f, ptr addrspace(5) %promoted
  store volatile i32 %f, ptr addrspace(5) %kept
  %x = load i32, ptr addrspace(5) %promoted
  %y = load volatile i32, ptr addrspace(5) %kept
  %small = icmp ult i32 %x, 2
  %also = icmp ult i32 %y, 2
  %same = icmp eq i1 %small, %also
  %r = zext i1 %same to i32
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; Every use of a frozen value sees the same bits.
; out: 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %f = freeze i32 poison
  %u = freeze i64 undef
  %c = freeze i1 poison
  %over = shl nuw i32 %id, 31
  %g = freeze i32 %over
  %n8 = trunc i32 %n to i8
  %p8 = add nuw i8 %n8, 255
  %f8 = freeze i8 %p8
  %z = zext i8 %f8 to i32
  %small = icmp ult i32 %z, 256
  %slot = alloca i64, addrspace(5)
  store volatile i64 %u, ptr addrspace(5) %slot
  %slot2 = alloca i32, addrspace(5)
  store volatile i32 %f, ptr addrspace(5) %slot2
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %w = phi i1 [ true, %a ], [ false, %entry ]
  %u2 = load volatile i64, ptr addrspace(5) %slot
  %f2 = load volatile i32, ptr addrspace(5) %slot2
  %e1 = icmp eq i64 %u2, %u
  %e2 = icmp eq i32 %f2, %f
  %e3 = icmp eq i1 %w, %c
  %a1 = and i1 %e1, %e2
  %a2 = and i1 %e3, %small
  %a3 = and i1 %a1, %a2
  %r = zext i1 %a3 to i32
  store i32 %r, ptr addrspace(1) %at
  ret void
}

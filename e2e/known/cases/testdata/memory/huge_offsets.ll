; Offsets too large for an instruction, from bases outside the object.
; out: 321
target triple = "amdgcn-amd-amdhsa"

@lds = internal addrspace(3) global [16000 x i32] poison
@big = internal addrspace(1) global [5000000 x i32] zeroinitializer
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %frame = alloca [20000 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %frame, i32 %id
  %p1 = getelementptr inbounds i32, ptr addrspace(5) %p, i32 19900
  store volatile i32 1, ptr addrspace(5) %p1
  %neg = sub i32 %id, 1000000
  %p2 = getelementptr i32, ptr addrspace(5) %frame, i32 %neg
  %p3 = getelementptr i32, ptr addrspace(5) %p2, i32 1019900
  %a = load volatile i32, ptr addrspace(5) %p3
  %l = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  %l1 = getelementptr i32, ptr addrspace(3) %l, i32 15900
  store volatile i32 20, ptr addrspace(3) %l1
  %l2 = getelementptr i32, ptr addrspace(3) @lds, i32 %neg
  %l3 = getelementptr i32, ptr addrspace(3) %l2, i32 1015900
  %b = load volatile i32, ptr addrspace(3) %l3
  %g = getelementptr i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @big, i64 -8589934592), i32 %id
  %g1 = getelementptr i8, ptr addrspace(1) %g, i64 8607934592
  store volatile i32 300, ptr addrspace(1) %g1
  %g2 = getelementptr i32, ptr addrspace(1) @big, i32 %neg
  %g3 = getelementptr i32, ptr addrspace(1) %g2, i32 5500000
  %c = load volatile i32, ptr addrspace(1) %g3
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; A copy keeps a poison field from the next, though it moves both as one word.
; out: 9
target triple = "amdgcn-amd-amdhsa"

@ones = addrspace(1) global i32 -1

define internal i32 @beside(i32 %bad, i32 %good) alwaysinline {
  %fields = alloca [2 x i16], addrspace(5)
  %word = alloca i32, addrspace(5)
  %kept = alloca [2 x i16], addrspace(5)
  %first = trunc i32 %bad to i16
  store i16 %first, ptr addrspace(5) %fields
  %second = trunc i32 %good to i16
  %to = getelementptr i16, ptr addrspace(5) %fields, i32 1
  store i16 %second, ptr addrspace(5) %to
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %word, ptr addrspace(5) %fields, i32 4, i1 false)
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %kept, ptr addrspace(5) %word, i32 4, i1 false)
  %from = getelementptr i16, ptr addrspace(5) %kept, i32 1
  %back = load volatile i16, ptr addrspace(5) %from
  %r = zext i16 %back to i32
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %outside = load i32, ptr addrspace(1) @ones, !range !0
  %zero = sub i32 %n, 3
  %leading = call i32 @llvm.ctlz.i32(i32 %zero, i1 true)
  %trailing = call i32 @llvm.cttz.i32(i32 %zero, i1 true)
  %a = call i32 @beside(i32 %outside, i32 %n)
  %b = call i32 @beside(i32 %leading, i32 %n)
  %c = call i32 @beside(i32 %trailing, i32 %n)
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

!0 = !{i32 0, i32 100}

; Without inbounds, an index times its element's size wraps round, and may come
; back into the array: at element 7, at element 1 or 2, and one below element 3.
; out: 712 722
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %array = alloca [8 x i32], addrspace(5)
  store [8 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7], ptr addrspace(5) %array

  %triples = mul i32 %n, -1908874353
  %first = getelementptr [3 x i32], ptr addrspace(5) %array, i32 %triples
  %hundreds = load i32, ptr addrspace(5) %first

  %odd = and i32 %i, 1
  %words = add i32 %odd, 1073741825
  %second = getelementptr i32, ptr addrspace(5) %array, i32 %words
  %tens = load i32, ptr addrspace(5) %second

  %middle = getelementptr i32, ptr addrspace(5) %array, i32 3
  %back = sub i32 2, %n
  %third = getelementptr i32, ptr addrspace(5) %middle, i32 %back
  %units = load i32, ptr addrspace(5) %third

  %h = mul i32 %hundreds, 100
  %t = mul i32 %tens, 10
  %ht = add i32 %h, %t
  %sum = add i32 %ht, %units
  %slot = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %slot
  ret void
}

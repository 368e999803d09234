; The base is below the stack although base + 12 is inside: a scratch access may not take the 12 as its offset.
; out: 5
; flat: 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %array = alloca [4 x i32], addrspace(5)
  store volatile i32 5, ptr addrspace(5) %array
  %lane = lshr i32 %i, 6
  %some = mul i32 %lane, %n
  %j = sub i32 %some, %n
  %index = add nsw i32 %j, 3
  %at = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %index
  %v = load volatile i32, ptr addrspace(5) %at
  store i32 %v, ptr %slot
  ret void
}

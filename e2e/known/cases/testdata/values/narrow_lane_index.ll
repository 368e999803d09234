; Lanes 0, 1, 0, 1 of a vector are not the vector, though an i1 index can name no others.
; out: 1 2
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %lanes = alloca [4 x i32], addrspace(5)
  %v = insertelement <4 x i32> <i32 1, i32 2, i32 7, i32 8>, i32 %n, i32 %n
  %even = extractelement <4 x i32> %v, i1 0
  %odd = extractelement <4 x i32> %v, i1 1
  %p1 = getelementptr i32, ptr addrspace(5) %lanes, i32 1
  %p2 = getelementptr i32, ptr addrspace(5) %lanes, i32 2
  %p3 = getelementptr i32, ptr addrspace(5) %lanes, i32 3
  store i32 %even, ptr addrspace(5) %lanes
  store i32 %odd, ptr addrspace(5) %p1
  store i32 %even, ptr addrspace(5) %p2
  store i32 %odd, ptr addrspace(5) %p3
  %w = load <4 x i32>, ptr addrspace(5) %lanes, align 4
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %quad = lshr i32 %id, 2
  %at = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %quad
  store <4 x i32> %w, ptr addrspace(1) %at, align 4
  ret void
}

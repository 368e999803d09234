; p + 4*j lies below the LDS aperture although p + 4*(j+3) is inside: a flat access may not take the 12 as its offset.
; out: 9 5
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 5, ptr addrspace(3) @tile
  store i32 9, ptr %global
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %global
  %j = sub i32 0, %n
  %index = add nsw i32 %j, 3
  %at = getelementptr inbounds i32, ptr %p, i32 %index
  %v = load volatile i32, ptr %at
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

; A lane that breaks its promise of a range is poison, and the lane beside it is not.
; out: 3
target triple = "amdgcn-amd-amdhsa"

@big = addrspace(1) global i32 -1

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %loaded = load i32, ptr addrspace(1) @big, !range !0
  %bad = trunc i32 %loaded to i16
  %good = trunc i32 %n to i16
  %half = insertelement <2 x i16> poison, i16 %bad, i32 0
  %both = insertelement <2 x i16> %half, i16 %good, i32 1
  %slot = alloca <2 x i16>, addrspace(5)
  store volatile <2 x i16> %both, ptr addrspace(5) %slot
  %back = load volatile <2 x i16>, ptr addrspace(5) %slot
  %lane = extractelement <2 x i16> %back, i32 1
  %r = zext i16 %lane to i32
  store i32 %r, ptr addrspace(1) %at
  ret void
}

!0 = !{i32 0, i32 100}

; No flag is needed where both objects are known to be large enough.
; out: 9 5
; flat: 1
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %own = alloca [16 x i32], addrspace(5)
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %j = and i32 %n, 7
  %shared = getelementptr i32, ptr addrspace(3) @tile, i32 6
  %mine = getelementptr i32, ptr addrspace(5) %own, i32 6
  store i32 5, ptr addrspace(3) %shared
  store i32 9, ptr addrspace(5) %mine
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %private
  %base = getelementptr i32, ptr %p, i32 %j
  %at = getelementptr i8, ptr %base, i32 12
  %v = load volatile i32, ptr %at
  store i32 %v, ptr %slot
  ret void
}

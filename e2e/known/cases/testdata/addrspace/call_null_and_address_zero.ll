; Null and LDS address 0 stay apart through an argument and a result, whatever nonnull said.
; out: 1 0
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define internal ptr @same(ptr returned %p) noinline {
  ret ptr %p
}

define internal nonnull ptr @known(ptr nonnull %p) noinline {
  ret ptr %p
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr null
  %q = call ptr @same(ptr %p)
  %r = call nonnull ptr @known(ptr nonnull addrspacecast (ptr addrspace(3) @tile to ptr))
  %none = icmp eq ptr %q, null
  %real = icmp ne ptr %r, null
  %both = and i1 %none, %real
  %v = zext i1 %both to i32
  store i32 %v, ptr %slot
  ret void
}

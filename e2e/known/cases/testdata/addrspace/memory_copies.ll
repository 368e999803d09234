; Fields keep their spaces through a memcpy into zeroed LDS, and a copy of their bits.
; out: 500
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@structs = internal addrspace(3) global [64 x { ptr, i32, ptr }] poison, align 8

define internal i32 @sum(ptr %s) noinline {
  %second = getelementptr inbounds { ptr, i32, ptr }, ptr %s, i32 0, i32 2
  %p = load ptr, ptr %s
  %q = load ptr, ptr %second
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %twice = shl i32 %b, 1
  %v = add i32 %a, %twice
  ret i32 %v
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %s = alloca { ptr, i32, ptr }, addrspace(5)
  %count = getelementptr inbounds i8, ptr addrspace(5) %s, i32 8
  %second = getelementptr inbounds i8, ptr addrspace(5) %s, i32 16
  store ptr %local, ptr addrspace(5) %s
  store i32 %n, ptr addrspace(5) %count
  store ptr %slot, ptr addrspace(5) %second
  %shared = getelementptr inbounds { ptr, i32, ptr }, ptr addrspace(3) @structs, i32 %i
  call void @llvm.memset.p3.i32(ptr addrspace(3) %shared, i8 0, i32 24, i1 false)
  call void @llvm.memcpy.p3.p5.i32(ptr addrspace(3) %shared, ptr addrspace(5) %s, i32 24, i1 false)
  %t = alloca [24 x i8], align 8, addrspace(5)
  %bits = load <6 x i32>, ptr addrspace(3) %shared, align 8
  store <6 x i32> %bits, ptr addrspace(5) %t, align 8
  %gt = addrspacecast ptr addrspace(5) %t to ptr
  %v = call i32 @sum(ptr %gt)
  store i32 %v, ptr %slot
  ret void
}

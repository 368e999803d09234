; Two structs with their spaces in opposite fields, passed by reference to one helper.
; out: 900
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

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
  %t = alloca { ptr, i32, ptr }, addrspace(5)
  %last = getelementptr inbounds i8, ptr addrspace(5) %t, i32 16
  store ptr %slot, ptr addrspace(5) %t
  store ptr %local, ptr addrspace(5) %last
  %gs = addrspacecast ptr addrspace(5) %s to ptr
  %gt = addrspacecast ptr addrspace(5) %t to ptr
  %a = call i32 @sum(ptr %gs)
  %b = call i32 @sum(ptr %gt)
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}

; Not to be inferred: the cell is reached through a second one, whose address an unknown callee gets.
; out: 100
; flat: 3
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16
@table = internal addrspace(1) global ptr @put

define internal void @put(ptr %handle, ptr %value) noinline {
  %cell = load ptr, ptr %handle
  store ptr %value, ptr %cell
  ret void
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %cell = alloca ptr, addrspace(5)
  store ptr %slot, ptr addrspace(5) %cell
  %holder = alloca ptr, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %cell to ptr
  store ptr %generic, ptr addrspace(5) %holder
  %handle = addrspacecast ptr addrspace(5) %holder to ptr
  %callee = load volatile ptr, ptr addrspace(1) @table
  call void %callee(ptr %handle, ptr %local)
  %p = load volatile ptr, ptr addrspace(5) %cell
  %v = load i32, ptr %p
  store i32 %v, ptr %slot
  ret void
}

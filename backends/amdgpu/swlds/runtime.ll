; The device heap, for programs that are linked without ROCm's. The emulator
; serves these functions by name; anywhere else they trap.

define ptr addrspace(1) @__ockl_dm_alloc(i64 %size) noinline nounwind {
  %address = call i64 asm sideeffect "s_trap 2", "=v,v,~{memory}"(i64 %size)
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %pointer
}

define void @__ockl_dm_dealloc(i64 %address) noinline nounwind {
  call void asm sideeffect "s_trap 2", "v,~{memory}"(i64 %address)
  ret void
}

; The device heap, for programs that are linked without ROCm's. The emulator
; serves these functions by name; anywhere else they trap.

; Nothing defines this, so ROCm's loader refuses code that would trap on a GPU.
@__wavec_runs_only_on_the_emulator_without_rocm_device_libs = external addrspace(1) global i8
@__wavec_heap_mark = internal addrspace(1) global ptr addrspace(1) @__wavec_runs_only_on_the_emulator_without_rocm_device_libs

define ptr addrspace(1) @__ockl_dm_alloc(i64 %size) noinline nounwind {
  %address = call i64 asm sideeffect "s_trap 2", "=v,v,s,~{memory}"(i64 %size, ptr addrspace(1) @__wavec_heap_mark)
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %pointer
}

define void @__ockl_dm_dealloc(i64 %address) noinline nounwind {
  call void asm sideeffect "s_trap 2", "v,s,~{memory}"(i64 %address, ptr addrspace(1) @__wavec_heap_mark)
  ret void
}

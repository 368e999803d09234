// Atomic stores of different values, and a load that is not polled, are no race.
kernel void relaxed(global int* out) {
  local atomic_int last;
  __opencl_atomic_store((global atomic_int*)out, get_global_id(0), memory_order_relaxed, memory_scope_device);
  __opencl_atomic_store(&last, get_local_id(0), memory_order_relaxed, memory_scope_work_group);
  out[1 + get_global_id(0)] = __opencl_atomic_load(&last, memory_order_relaxed, memory_scope_work_group);
}

// Every wave stores its own numbers in second[2].
kernel void named(global int* out) {
  local int first[128], second[128]; int i = get_local_id(0);
  first[i] = i;
  second[2 + get_local_id(1)] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = first[i ^ 1] + second[2 + i / 128];
}

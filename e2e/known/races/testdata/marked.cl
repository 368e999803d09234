// Each kernel has a race whose instructions could be those of atomics.
kernel void volatile_sum(volatile global int* out) { out[get_local_id(0)] += 1; }

kernel void volatile_tree(volatile global int* out) {
  if (get_group_id(0) != 0) return;
  for (int i = get_local_id(0), step = 128; step > 0; step /= 2)
    if (i < step) out[i] += out[i + step] + 1;
}

kernel void early_insert(global int* out) {
  local int table[128]; int i = get_local_id(0);
  table[i] = -1;
  out[get_global_id(0)] = atomic_cmpxchg(table + i / 4, -1, i);
}

kernel void early_exchange(global int* out) {
  if (get_global_id(0) == 0) out[0] = 0;
  if (get_local_id(0) == 0) out[1 + get_group_id(0)] = atomic_xchg(out, 1);
}

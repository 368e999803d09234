// A little of everything that clang emits for OpenCL C, without a library.
typedef struct { int key; float4 value; char tag[3]; } Entry;

__constant float weights[4] = {0.1f, -2.5f, 1e-40f, 7};
__constant char name[] = "table";

static inline float pick(Entry e, int i) {
  switch (i) {
  case 0: return e.value.x;
  case 3: case 9: return e.value.y * weights[i & 3];
  default: return e.tag[i % 3] + name[i & 3];
  }
}

__attribute__((noinline)) Entry scale(Entry e, double by) {
  e.value.wzyx = e.value / (float)by;
  return e;
}

__kernel __attribute__((reqd_work_group_size(64, 1, 1), vec_type_hint(short4)))
void gather(__global Entry *restrict entries, __global const ulong *keys, volatile __global int *count, int n) {
  __local float tile[64];
  float history[8] = {0};
  uint id = __builtin_amdgcn_workitem_id_x();
  for (int i = 0; i < n; i++) {
    history[i & 7] += pick(entries[keys[i] >> 3], i);
    if (history[id & 7] > 100) break;
  }
  tile[id] = __builtin_amdgcn_ldexpf(history[n & 7], n);
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  int moved;
  __asm__ volatile("v_mov_b32 %0, %1" : "=v"(moved) : "v"(n));
  entries[id] = scale(entries[__sync_fetch_and_add(count, moved)], tile[63 - id]);
  __sync_val_compare_and_swap(count, n, __builtin_clz(id));
}

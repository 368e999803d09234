// Each kernel is right as it stands. The macros weaken the ordering of some.
#ifndef RELEASE
#define RELEASE memory_order_release
#endif
#ifndef ACQUIRE
#define ACQUIRE memory_order_acquire
#endif
#ifndef SCOPE
#define SCOPE memory_scope_device
#endif
#define LOAD(p, order) __opencl_atomic_load((global atomic_int*)(p), order, SCOPE)
#define STORE(p, v, order) __opencl_atomic_store((global atomic_int*)(p), v, order, SCOPE)

// The last workgroup writes data and raises a flag. The others wait for that.
kernel void message(global int* out) {
  int i = get_local_id(0), g = get_group_id(0);
  if (g == get_num_groups(0) - 1) {
    out[128 + i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i == 0) STORE(out, 1, RELEASE);
  } else {
    if (i == 0) while (!LOAD(out, ACQUIRE)) {}
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[256 + 128 * g + i] = out[255 - i];
  }
}

// Whichever workgroup takes the last ticket adds up what all have left.
kernel void last_one(global int* out) {
  if (get_local_id(0) != 0) return;
  int n = get_num_groups(0);
  out[8 + get_group_id(0)] = 5;
  if (__opencl_atomic_fetch_add((global atomic_int*)out, 1, RELEASE, SCOPE) != n - 1) return;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ACQUIRE, SCOPE);
  int sum = 0;
  for (int k = get_local_id(1); k < n; k++) sum += out[8 + k];
  out[1] = sum;
}

// The last workgroup clears the counter for the next launch. Each release orders its own addition.
kernel void reset(global int* out) {
  if (get_local_id(0) != 0) return;
  if (__opencl_atomic_fetch_add((global atomic_int*)out, 1, RELEASE, SCOPE) != get_num_groups(0) - 1) return;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ACQUIRE, SCOPE);
  out[get_local_id(1)] = 0;
}

// Every wave fences its own stores, and after a barrier one of them takes the ticket.
kernel void all_fence(global int* out) {
  local bool last; int i = get_local_id(0);
  out[128 + get_global_id(0)] = 5;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, RELEASE, SCOPE);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (i == 0) last = __opencl_atomic_fetch_add((global atomic_int*)out, 1, memory_order_relaxed, SCOPE) == get_num_groups(0) - 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!last) return;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ACQUIRE, SCOPE);
  out[768 + i] = out[128 + i] + out[256 + i];
}

kernel void lock(global int* out) {
  int i = get_local_id(0);
  if (i % 64 != 0) return;
  while (__opencl_atomic_exchange((global atomic_int*)out, 1, ACQUIRE, SCOPE)) {}
  out[1 + get_local_id(1)] += i + 1;
  STORE(out, 0, RELEASE);
}

// The last wave hands data to the first through LDS.
kernel void local_flag(global int* out) {
  local int data; local atomic_int flag; int i = get_local_id(0);
  if (i == 0) __opencl_atomic_init(&flag, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i == 127) { data = get_num_groups(0); __opencl_atomic_store(&flag, 1, memory_order_release, memory_scope_work_group); }
  if (i == 0) {
    while (!__opencl_atomic_load(&flag, memory_order_acquire, memory_scope_work_group)) {}
    out[get_group_id(0)] = data;
  }
}

kernel void one_value(global int* out) {
  local int t;
  t = 3; out[0] = 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[1 + get_global_id(0)] = t;
}

kernel void neighbouring_bytes(global char* out) {
  local char t[128]; int i = get_local_id(0), mixed = i % 64 * 2 + i / 64;
  t[mixed] = i;
  out[mixed + 128 * get_group_id(0)] = t[mixed];
}

kernel void float_sum(global int* out) {
  int old = out[get_local_id(0) % 2], guess;
  do { guess = old; } while ((old = atomic_cmpxchg(out + get_local_id(0) % 2, guess, as_int(as_float(guess) + 1))) != guess);
}

// The address is uniform, so the first guess is a scalar load.
kernel void float_total(global int* out) {
  int old = out[1], guess;
  do { guess = old; } while ((old = atomic_cmpxchg(out + 1, guess, as_int(as_float(guess) + get_local_id(0)))) != guess);
}

// Uninitialised bytes are loaded, but a select and a mask drop them.
kernel void unused(global int* out) {
  local int t[128]; int i = get_local_id(0);
  if (i < 100) ((local char*)t)[4 * i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  int word = ((volatile local int*)t)[i];
  out[get_global_id(0)] = i < 100 ? word & 0xff : 0;
}

// A flag and its data are volatile, as in code from before there were atomic loads.
kernel void volatile_flag(volatile global int* out) {
  if (get_local_id(0) != 0) return;
  int g = get_group_id(0);
  if (g > 0) while (!out[g - 1]) {}
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
  out[65 + g] = out[64 + g] + 1;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
  out[g] = 1;
}

// The loop that waits has other accesses, and only volatile orders them.
kernel void volatile_look_back(volatile global int* out) {
  if (get_local_id(0) != 0) return;
  int g = get_group_id(0), sum = 0;
  out[64 + g] = g;
  out[g] = 1;
  for (int k = get_num_groups(0) - 1; k >= 0;)
    if (out[k]) sum += out[64 + k--];
  out[128 + g] = sum;
}

kernel void volatile_unlock(global int* out) {
  local int lock, sum; int i = get_local_id(0);
  if (i == 0) lock = sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i % 64 == 0) {
    while (atomic_cmpxchg(&lock, 0, 1)) {}
    mem_fence(CLK_LOCAL_MEM_FENCE);
    sum += i + 1;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    *(volatile local int*)&lock = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = sum;
}

// All lanes of one wave store one value, and so do those of the other workgroups.
kernel void one_wave_one_value(global int* out) {
  if (get_local_id(0) < 32) out[get_local_id(1)] = 4;
}

// A store lies between the first guess and the swap, which llc addresses in different ways.
kernel void distant_guess(global int* out) {
  local int t[128]; int i = get_local_id(0);
  global int* p = out + 3 + i % 2;
  int old = *p, guess;
  ((volatile local int*)t)[i] = i;
  do { guess = old; } while ((old = atomic_cmpxchg(p, guess, ~(guess & i))) != guess);
}

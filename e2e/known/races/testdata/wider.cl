// Each kernel is right, though its instructions touch more bytes than its source uses.
// In each the first wave does one thing and the last another, in both orders.
#define TWO_WAVES(name, type, one, other) \
  kernel void name(global type* out) { int i = get_local_id(0) % 64; if (get_local_id(0) < 64) one; else other; } \
  kernel void name##_reversed(global type* out) { int i = get_local_id(0) % 64; if (get_local_id(0) >= 64) one; else other; }

TWO_WAVES(byte_add, char, __atomic_fetch_add(out + 4 * i, 1, __ATOMIC_RELAXED), out[4 * i + 1] = 1)
TWO_WAVES(byte_or, char, __atomic_fetch_or(out + 4 * i + 3, 1, __ATOMIC_RELAXED), out[4 * i + 1] = 1)
TWO_WAVES(byte_and, char, __atomic_fetch_and(out + 4 * i + 2, 1, __ATOMIC_RELAXED), out[512 + i] = out[4 * i])
TWO_WAVES(short_add, short, __atomic_fetch_add(out + 2 * i + 1, 1, __ATOMIC_RELAXED), out[512 + i] = out[2 * i])
TWO_WAVES(fields, int4, out[i].x = out[i].x + out[i].z + out[i].w, out[i].y = 3)

typedef struct { double key; int index; } Best;
kernel void padded_best(global Best* out) {
  local Best t[128]; int i = get_local_id(0);
  t[i].key = i * 37 % 128; t[i].index = i;
  for (int half_size = 64; half_size > 0; half_size /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < half_size && t[i + half_size].key > t[i].key) t[i] = t[i + half_size];
  }
  if (i == 0) *out = t[0];
}

typedef struct { char tag; int value; } Tagged;
kernel void padded_private(global Tagged* out) {
  Tagged t[64]; int i = get_local_id(0);
  for (int k = get_local_id(1); k < 64; k++) { t[k].tag = k; t[k].value = i; }
  out[i] = t[i % 64];
}

// Each kernel is wrong on a GPU.
kernel void no_barrier(global int* out) {      // wave 1 reads what wave 0 wrote, with no barrier
  local int t[128]; int i = get_local_id(0);
  t[i] = i;
  out[i] = t[i / 2];
}
kernel void lost_update(global int* sum) {     // 1000 workgroups add without an atomic
  sum[get_local_id(0)] += 1;
}
kernel void uninit(global int* out, int n) {   // reads LDS that nobody wrote
  local int t[64]; int i = get_local_id(0);
  if (i < n) t[i] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = t[i];
}
kernel void divergent_barrier(global int* out) {
  local int t[64]; int i = get_local_id(0); t[i] = i;
  if (i < 16) { barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[15 - i]; }
}
// Tiled product whose second barrier is missing.
kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
  local float A[16][16], B[16][16];
  int x = get_local_id(0), y = get_local_id(1), X = get_global_id(0), Y = get_global_id(1); float s = 0;
  for (int t = 0; t < n; t += 16) {
    A[y][x] = a[Y * n + t + x]; B[y][x] = b[(t + y) * n + X];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) s += A[y][k] * B[k][x];
  }
  c[Y * n + X] = s;
}
kernel void one_byte(global char* out) {       // the last lane of a wave and the first of the next share a byte
  int i = get_local_id(0);
  out[i - (i >= 64)] = i;
}
kernel void late_read(global int* out) {       // in the order that the emulator takes, the read comes first
  local int t; int i = get_local_id(0);
  if (i == 0) t = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i == 127) t = 1;
  out[i] = t;
}
kernel void early_count(global int* out) {     // counts before the counter is zeroed for sure
  local int n;
  if (get_local_id(0) == 0) n = 0;
  atomic_inc(&n);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_local_id(0)] = n;
}
kernel void wave_returns(global int* out) {    // whole waves miss the barrier
  int i = get_local_id(0);
  if (i >= 64) return;
  out[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i + 64] = out[i ^ 1];
}
kernel void uninit_index(global int* out, int n) {
  int t[256];
  for (int k = 0; k < n; k++) t[k] = k;
  out[t[get_local_id(0) % 16] & 63] = 1;
}
kernel void uninit_branch(global int* out, int n) {
  local int t[64]; int i = get_local_id(0);
  if (i < n) t[i] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t[i ^ 1]) atomic_inc(out);
}
global int shared_total;
kernel void variable(global int* out) {        // every workgroup stores its own number
  shared_total = get_group_id(0);
}
kernel void counter(global int* out) {         // the load is a scalar one
  *out += 1;
}
kernel void two_barriers(global int* out) {    // each half of the workgroup has a barrier of its own
  local int t[128]; int i = get_local_id(0);
  if (i < 64) {
    t[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = t[i + 64];
  } else {
    out[i + 128] = t[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + i, t[i - 64]);
  }
}
kernel void replaced(global int* out) {        // the second workgroup's store agrees with only the last of the first's
  if (get_group_id(0) == 0) out[get_local_id(1)] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[get_local_id(2)] = 2;
}
kernel void narrow_count(global short* out) {  // reads the very half that the other wave adds to
  int i = get_local_id(0);
  if (i < 64) out[64 + i] = out[2 * i % 64];
  else __atomic_fetch_add(out + 2 * i % 64, 1, __ATOMIC_RELAXED);
}
kernel void used_field(global int4* out) {     // one load has four fields, and the other wave writes one that is used
  int i = get_local_id(0);
  if (i < 64) out[i].x = out[i].x + out[i].z + out[i].w;
  else out[i - 64].z = 3;
}
typedef struct { int a, b, c, d; } __attribute__((aligned(16))) Four;
kernel void uninit_field(global Four* out) {   // the gap is where padding could be, but it is used
  local Four t[64]; int i = get_local_id(0);
  t[i].a = t[i].b = t[i].c = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  int4 all = ((local int4*)t)[63 - i];
  ((global int4*)out)[i] = all + i + 1;
}
kernel void uninit_tail(global int4* out) {    // only the last lane's copy has a gap, so that is no padding
  local int4 t[64]; int i = get_local_id(0);
  for (int k = i; k < 255; k += 64) ((local int*)t)[k] = k;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = t[i];
}

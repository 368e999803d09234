// Plain kernels at sizes where starting a dispatch costs nothing.
kernel void saxpy(global const float* x, global float* y, global float* unused, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += 3 * x[i];
}

kernel void naive_product(global const float* a, global const float* b, global float* c, int n) {
  int x = get_global_id(0) % n, y = get_global_id(0) / n;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

kernel void tiled_product(global const float* a, global const float* b, global float* c, int n) {
  local float left[16][16], right[16][16];
  int x = get_local_id(0) % 16, y = get_local_id(0) / 16;
  int column = get_group_id(0) % (n / 16) * 16 + x, row = get_group_id(0) / (n / 16) * 16 + y;
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    left[y][x] = a[row * n + t + x];
    right[y][x] = b[(t + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void stencil(global const float* in, global float* unused, global float* out, int n) {
  int i = get_global_id(0), x = i % n, y = i / n;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = in[i] + 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

kernel void reduce(global const float* in, global float* unused, global float* out, int n) {
  local float sums[256];
  int i = get_local_id(0);
  sums[i] = in[get_global_id(0)];
  for (int step = 128; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) sums[i] += sums[i + step];
  }
  if (i == 0) out[get_group_id(0)] = sums[0];
}

kernel void histogram(global const uint* in, global uint* unused, global uint* bins, int n) {
  local uint counts[256];
  counts[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&counts[in[i] & 255]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], counts[get_local_id(0)]);
}

kernel void attraction(global const float4* bodies, global float* unused, global float4* out, int n) {
  float4 own = bodies[get_global_id(0)], sum = 0;
  for (int i = 0; i < n; i++) {
    float4 d = bodies[i] - own;
    float r = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
    sum += d * (r * r * r);
  }
  out[get_global_id(0)] = sum;
}

kernel void softmax(global const float* in, global float* unused, global float* out, int n) {
  float sum = 0;
  for (int k = 0; k < 16; k++) sum += exp(in[get_global_id(0) + k * n]);
  for (int k = 0; k < 16; k++) out[get_global_id(0) + k * n] = exp(in[get_global_id(0) + k * n]) / sum;
}

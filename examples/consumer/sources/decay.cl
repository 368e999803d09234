#include <damping.h>

kernel void decay(global float* x) {
  size_t i = get_global_id(0);
  x[i] = damping(x[i]);
}

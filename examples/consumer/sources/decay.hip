#include <damping.h>

#include "sources/hip_keywords.h"

extern "C" __global__ void decay(float* x) {
  unsigned i = __builtin_amdgcn_workitem_id_x();
  x[i] = damping(x[i]);
}

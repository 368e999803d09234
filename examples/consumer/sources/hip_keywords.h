// What decay.hip needs of HIP's headers, which are a gpu_library like any other if you use them.
#pragma once

#define __global__ __attribute__((global))

#pragma once

#include <hip/hip_runtime.h>

#include "polynomial.h"

// These are defined in one file and used in another, which takes rdc.
extern __device__ Polynomial current;
__device__ int Evaluate(int x);

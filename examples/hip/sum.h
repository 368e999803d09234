#pragma once

#include "polynomial.h"

// Returns p(0) + ... + p(n - 1), computed on the GPU. Throws std::runtime_error if HIP fails.
int SumOnDevice(const Polynomial& p, int n);

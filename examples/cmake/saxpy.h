#pragma once

#include <vector>

// Sets y to a * x + y on the GPU. Throws std::runtime_error if HIP fails.
void saxpy(float a, const std::vector<float>& x, std::vector<float>& y);

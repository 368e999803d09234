#include "saxpy.h"

#include <hip/hip_runtime.h>

#include <stdexcept>

__global__ void saxpy_kernel(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

static void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorString(status));
}

void saxpy(float a, const std::vector<float>& x, std::vector<float>& y) {
  const int n = x.size(), block = 256;
  const size_t bytes = n * sizeof(float);
  float* device;
  check(hipMalloc(&device, 2 * bytes));
  check(hipMemcpy(device, x.data(), bytes, hipMemcpyHostToDevice));
  check(hipMemcpy(device + n, y.data(), bytes, hipMemcpyHostToDevice));
  saxpy_kernel<<<(n + block - 1) / block, block>>>(n, a, device, device + n);
  check(hipGetLastError());
  check(hipMemcpy(y.data(), device + n, bytes, hipMemcpyDeviceToHost));
  check(hipFree(device));
}

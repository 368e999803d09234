#include "sum.h"

#include <stdexcept>

#include "evaluate.h"

constexpr int kBlock = 256;

__device__ int total;

static __global__ void Sum(int n) {
  __shared__ int partial[kBlock];
  int i = threadIdx.x, x = blockIdx.x * kBlock + i;
  partial[i] = x < n ? Evaluate(x) : 0;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (i < half) partial[i] += partial[i + half];
  }
  if (i == 0) atomicAdd(&total, partial[0]);
}

static void Check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorString(status));
}

int SumOnDevice(const Polynomial& p, int n) {
  int sum = 0;
  Check(hipMemcpyToSymbol(HIP_SYMBOL(current), &p, sizeof p));
  Check(hipMemcpyToSymbol(HIP_SYMBOL(total), &sum, sizeof sum));
  Sum<<<n / kBlock + 1, kBlock>>>(n);
  Check(hipGetLastError());
  Check(hipMemcpyFromSymbol(&sum, HIP_SYMBOL(total), sizeof sum));
  return sum;
}

#include "evaluate.h"

__device__ Polynomial current;

__device__ int Evaluate(int x) {
  int y = 0;
  for (int coefficient : current.coefficients) y = y * x + coefficient;
  return y;
}

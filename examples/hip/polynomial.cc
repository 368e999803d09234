#include "polynomial.h"

int SumOnHost(const Polynomial& p, int n) {
  int sum = 0;
  for (int x = 0; x < n; x++) sum += (p.coefficients[0] * x + p.coefficients[1]) * x + p.coefficients[2];
  return sum;
}

#include <cstdio>
#include <initializer_list>

#include "sum.h"

int main() {
  const Polynomial p = {{2, -3, 5}};
  int failures = 0;
  for (int n : {0, 1, 256, 700}) {
    int got = SumOnDevice(p, n), want = SumOnHost(p, n);
    if (got != want) {
      std::printf("n = %d: got %d, want %d\n", n, got, want);
      failures++;
    }
  }
  return failures;
}

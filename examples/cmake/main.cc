#include <cstdio>

#include "saxpy.h"

int main() {
  std::vector<float> x{1, 2, 3, 4}, y{10, 20, 30, 40};
  saxpy(2, x, y);
  std::printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
}

#include <cstdio>

#include "sum.h"

int main() { std::printf("The squares below 1000 add up to %d.\n", SumOnDevice({{1, 0, 0}}, 1000)); }

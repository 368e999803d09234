// rocPRIM's device-wide algorithms, on enough items for several workgroups that wait for one another.
#include <algorithm>
#include <numeric>
#include <random>

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>

#include "check.h"

static std::vector<unsigned> randomKeys() {
  std::vector<unsigned> keys(atoi(operand));
  std::generate(keys.begin(), keys.end(), std::mt19937(1));
  return keys;
}

// Each algorithm is called twice: first for the size of its storage.
template <class Algorithm> std::vector<unsigned> onDevice(const std::vector<unsigned>& keys, Algorithm algorithm) {
  unsigned *in = upload(keys), *out = upload(keys);
  void* storage = nullptr;
  size_t size = 0;
  HIP(algorithm(storage, size, in, out, keys.size()));
  HIP(hipMalloc(&storage, size));
  HIP(algorithm(storage, size, in, out, keys.size()));
  return download(out, keys.size());
}

static void sort() {
  auto keys = randomKeys();
  auto got = onDevice(keys, [](auto&&... args) { return rocprim::radix_sort_keys(args...); });
  std::sort(keys.begin(), keys.end());
  EXPECT(got == keys);
}

static void scan() {
  auto keys = randomKeys();
  auto got = onDevice(keys, [](auto&&... args) { return rocprim::inclusive_scan(args..., rocprim::plus<unsigned>()); });
  std::partial_sum(keys.begin(), keys.end(), keys.begin());
  EXPECT(got == keys);
}

int main(int, char** argv) { return runCase(argv, {CASE(sort), CASE(scan)}); }

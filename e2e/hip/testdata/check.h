// What the programs share. Each takes the name of one of its cases, and prints "ok" if that passes.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <utility>
#include <vector>

#include <hip/hip_runtime.h>

#define EXPECT(condition)                                             \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "line %d: %s fails\n", __LINE__, #condition); \
      exit(3);                                                        \
    }                                                                 \
  } while (0)

#define HIP(call)                                                                  \
  do {                                                                             \
    if (hipError_t e = (call)) {                                                   \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #call, hipGetErrorName(e)); \
      exit(3);                                                                     \
    }                                                                              \
  } while (0)

template <class T> T* upload(const std::vector<T>& host) {
  T* device;
  HIP(hipMalloc(&device, host.size() * sizeof(T)));
  HIP(hipMemcpy(device, host.data(), host.size() * sizeof(T), hipMemcpyHostToDevice));
  return device;
}

template <class T> std::vector<T> download(const T* device, size_t n) {
  std::vector<T> host(n);
  HIP(hipMemcpy(host.data(), device, n * sizeof(T), hipMemcpyDeviceToHost));
  return host;
}

inline const char* operand;  // the argument after the case's name

inline int runCase(char** argv, std::initializer_list<std::pair<const char*, void (*)()>> cases) {
  for (auto [name, run] : cases) {
    if (argv[1] && !strcmp(argv[1], name)) {
      operand = argv[2];
      run();
      HIP(hipDeviceSynchronize());
      puts("ok");
      return 0;
    }
  }
  return 4;
}

#define CASE(name) {#name, name}

// Uses of HIP's runtime that must work, and then faults that must be caught.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <numeric>
#include <thread>

#include "check.h"

using std::vector;

__global__ void add(int* x, int n, int by) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += by;
}

static void launchAdd(int* x, int n, int by, hipStream_t stream = nullptr) {
  add<<<(n + 63) / 64, 64, 0, stream>>>(x, n, by);
  HIP(hipGetLastError());
}

static vector<int> counting(int n, int from = 0) {
  vector<int> numbers(n);
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

static void small() {
  int* x = upload(counting(100));
  launchAdd(x, 100, 5);
  EXPECT(download(x, 100) == counting(100, 5));
  HIP(hipFree(x));
}

static void devices() {
  int count = 0;
  hipDeviceProp_t properties;
  HIP(hipGetDeviceCount(&count));
  HIP(hipGetDeviceProperties(&properties, 0));
  EXPECT(count == 1 && !strncmp(properties.gcnArchName, operand, strlen(operand)));
  size_t before, after, total;
  void* block;
  HIP(hipMemGetInfo(&before, &total));
  HIP(hipMalloc(&block, 1 << 30));
  HIP(hipMemGetInfo(&after, &total));
  EXPECT(before - after >= 1 << 30 && hipMalloc(&block, total) == hipErrorOutOfMemory);
}

// Sizes on each side of where the runtime changes its way of copying.
static void copies() {
  for (int n : {1, 1023, 20000, 3 << 20}) {
    int *x = upload(counting(n, 7)), *y;
    HIP(hipMalloc(&y, n * sizeof(int)));
    EXPECT(download(x, n) == counting(n, 7));
    int part = std::min(n, 20000);
    HIP(hipMemcpy(y, x + n - part, part * sizeof(int), hipMemcpyDeviceToDevice));
    EXPECT(download(y, part) == counting(part, 7 + n - part));
    HIP(hipMemset(y, 0xff, part * sizeof(int)));
    EXPECT(download(y, part) == vector<int>(part, -1));
    HIP(hipFree(x));
    HIP(hipFree(y));
  }
  int *plane = upload(counting(64 * 8)), *corner;
  HIP(hipHostMalloc(&corner, 3 * 2 * sizeof(int)));
  HIP(hipMemcpy2D(corner, 3 * sizeof(int), plane + 65, 64 * sizeof(int), 3 * sizeof(int), 2, hipMemcpyDeviceToHost));
  EXPECT(vector<int>(corner, corner + 6) == (vector<int>{65, 66, 67, 129, 130, 131}));
}

__global__ void awaitFlag(volatile int* flag, int* result) {
  while (!*flag) __builtin_amdgcn_s_sleep(1);
  *result = *flag;
}

__global__ void setFlag(volatile int* flag) { *flag = 9; }

static void streams() {
  hipStream_t first, second;
  hipEvent_t start, added;
  HIP(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
  HIP(hipStreamCreateWithPriority(&second, hipStreamNonBlocking, -1));
  HIP(hipEventCreate(&start));
  HIP(hipEventCreate(&added));
  int *x = upload(counting(5000)), *flag = upload(vector<int>(2)), *host;
  HIP(hipHostMalloc(&host, 5000 * sizeof(int)));

  HIP(hipEventRecord(start, first));
  launchAdd(x, 5000, 1, first);
  HIP(hipEventRecord(added, first));
  HIP(hipStreamWaitEvent(second, added, 0));
  launchAdd(x, 5000, 2, second);
  HIP(hipMemcpyAsync(host, x, 5000 * sizeof(int), hipMemcpyDeviceToHost, second));
  static int seen;
  HIP(hipStreamAddCallback(second, [](hipStream_t, hipError_t, void* p) { seen = *(int*)p; }, host, 0));
  HIP(hipStreamSynchronize(second));
  float elapsed = -1;
  HIP(hipEventElapsedTime(&elapsed, start, added));
  EXPECT(vector<int>(host, host + 5000) == counting(5000, 3) && seen == 3 && elapsed > 0);

  awaitFlag<<<1, 1, 0, first>>>(flag, flag + 1);
  EXPECT(hipStreamQuery(first) == hipErrorNotReady);
  setFlag<<<1, 1, 0, second>>>(flag);
  HIP(hipStreamSynchronize(first));
  EXPECT(download(flag, 2)[1] == 9);
  HIP(hipStreamDestroy(first));
  HIP(hipStreamDestroy(second));
}

static void graphs() {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t ready;
  int* x = upload(counting(100));
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  launchAdd(x, 100, 1, stream);
  launchAdd(x, 100, 10, stream);
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 3; i++) HIP(hipGraphLaunch(ready, stream));
  HIP(hipStreamSynchronize(stream));
  EXPECT(download(x, 100) == counting(100, 33));
}

__global__ void passAround(int* x) {
  x[blockIdx.x] = blockIdx.x;
  __ockl_grid_sync();
  x[gridDim.x + blockIdx.x] = x[(blockIdx.x + 1) % gridDim.x];
}

static void cooperative() {
  int* x = upload(vector<int>(8));
  void* args[] = {&x};
  HIP(hipLaunchCooperativeKernel((void*)passAround, 4, 1, args, 0, nullptr));
  EXPECT(download(x, 8) == (vector<int>{0, 1, 2, 3, 1, 2, 3, 0}));
}

// A kernel works on the host's memory, and sees the host change it meanwhile.
static void useInPlace(int* host, int* device) {
  std::iota(host, host + 3000, 0);
  launchAdd(device, 3000, 4);
  HIP(hipDeviceSynchronize());
  EXPECT(vector<int>(host, host + 3000) == counting(3000, 4));
  host[0] = 0;
  awaitFlag<<<1, 1>>>(device, device + 1);
  usleep(5000);
  *(volatile int*)host = 77;
  HIP(hipDeviceSynchronize());
  EXPECT(host[1] == 77);
}

static void pinned() {
  int* x;
  HIP(hipHostMalloc(&x, 3000 * sizeof(int), hipHostMallocCoherent));
  useInPlace(x, x);
  HIP(hipHostFree(x));
}

static void registered() {
  vector<int> host(3002, -1);
  int* device;
  HIP(hipHostRegister(&host[1], 3000 * sizeof(int), hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void**)&device, &host[1], 0));
  useInPlace(&host[1], device);
  HIP(hipHostUnregister(&host[1]));
  EXPECT(host.front() == -1 && host.back() == -1);
}

__managed__ int managedCount = 40;
__global__ void countManaged() { atomicAdd(&managedCount, 1); }

static void managed() {
  int* x;
  HIP(hipMallocManaged(&x, 3000 * sizeof(int)));
  useInPlace(x, x);
  countManaged<<<1, 2>>>();
  HIP(hipDeviceSynchronize());
  EXPECT(managedCount == 42);
}

__constant__ int factors[2];
__device__ int product = 1;
__global__ void multiply() { product *= factors[0] * factors[1]; }

static void symbols() {
  int given[] = {6, 7}, got = 0;
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(factors), given, sizeof given));
  multiply<<<1, 1>>>();
  HIP(hipMemcpyFromSymbol(&got, HIP_SYMBOL(product), sizeof got));
  EXPECT(got == 42);
}

// The operand is the code object of module.hip.
static void modules() {
  int* x = upload(counting(64));
  for (int round = 1; round <= 3; round++) {
    hipModule_t module;
    hipFunction_t twice;
    void* args[] = {&x};
    HIP(hipModuleLoad(&module, operand));
    HIP(hipModuleGetFunction(&twice, module, "twice"));
    HIP(hipModuleLaunchKernel(twice, 1, 1, 1, 64, 1, 1, 0, nullptr, args, nullptr));
    EXPECT(download(x, 64)[5] == 5 << round);
    HIP(hipModuleUnload(module));
  }
}

__global__ void reverse(int* x) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

static void dynamicLDS() {
  int* x = upload(counting(200));
  reverse<<<1, 200, 200 * sizeof(int)>>>(x);
  vector<int> want = counting(200);
  EXPECT(download(x, 200) == vector<int>(want.rbegin(), want.rend()));
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recurse(int* x) {
  volatile int table[10];
  for (int i = 0; i < 10; i++) table[i] = fibonacci(i);
  x[threadIdx.x] = table[x[threadIdx.x]];
}

static void scratch() {
  int* x = upload(counting(10));
  recurse<<<1, 10>>>(x);
  EXPECT(download(x, 10) == (vector<int>{0, 1, 1, 2, 3, 5, 8, 13, 21, 34}));
}

__global__ void greet() {
  if (threadIdx.x == 70) printf("%s from %d: %.2f\n", "hello", (int)threadIdx.x, 1.5);
}

static void print() { greet<<<1, 128>>>(); }

__global__ void useHeap(int* x) {
  int* small = (int*)malloc(16);
  int* large = new int[threadIdx.x ? 5 : 100000];
  small[3] = threadIdx.x;
  large[4] = 10;
  x[threadIdx.x] = ((volatile int*)small)[3] + ((volatile int*)large)[4];
  free(small);
  delete[] large;
}

static void heap() {
  int* x = upload(vector<int>(8));
  useHeap<<<1, 8>>>(x);
  EXPECT(download(x, 8) == counting(8, 10));
}

__global__ void churn() {
  for (int round = 0; round < 3; round++) {
    volatile int* block = (int*)malloc(32);
    int* plain = (int*)block;
    plain[1] = round;
    if (block[1] != round || threadIdx.x % 64 == 0 && round == 0) printf(".");
    free(plain);
  }
}

// Many waves take turns at the same blocks of the heap, and the same packets of host calls.
static void crowd() { churn<<<8, 128>>>(); }

static void threads() {
  vector<std::thread> all;
  for (int i = 0; i < 4; i++) all.emplace_back(small);
  for (auto& thread : all) thread.join();
}

// A child uses the GPU beside its parent, which has done so before the fork.
static void children() {
  small();
  pid_t child = fork();
  if (child == 0) execl("/proc/self/exe", "child", "small", nullptr);
  small();
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

// It stops after each batch until it reads a line, so that a test can look at wavec.
static void launches() {
  int* x = upload(vector<int>(1));
  for (int batch = 1; batch <= 2; batch++) {
    for (int i = 0; i < atoi(operand); i++) {
      launchAdd(x, 1, 1);
      if (i % 20 == 0) small();
    }
    EXPECT(download(x, 1)[0] == batch * atoi(operand));
    puts("paused");
    fflush(stdout);
    getchar();
  }
}

static void forever() {
  int* flag = upload(vector<int>(2));
  awaitFlag<<<1, 1>>>(flag, flag + 1);
  puts(operand);
  fflush(stdout);
}

__global__ void store(int* x, int at) {
  if (blockIdx.x == 1 && threadIdx.x == 3) x[at] = 1;  // the stray store
}

static void stray() { store<<<2, 8>>>(upload(vector<int>(100)), atoi(operand)); }

static void strayRegistered() {
  alignas(4096) static int host[200];
  int* device;
  HIP(hipHostRegister(host + 1, 100 * sizeof(int), hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void**)&device, host + 1, 0));
  store<<<2, 8>>>(device, 100);
}

static void freed() {
  int* x = upload(vector<int>(100));
  HIP(hipFree(x));
  store<<<2, 8>>>(x, 0);
}

__global__ void insist(int n) { assert(threadIdx.x != n); }  // the assertion

static void assertion() { insist<<<1, 8>>>(5); }

__global__ void collide(int* x) {
  __shared__ int cells[128];
  cells[threadIdx.x] = threadIdx.x;
  x[threadIdx.x] = cells[127 - threadIdx.x];  // the race
}

static void race() { collide<<<1, 128>>>(upload(vector<int>(128))); }

__global__ void loseUpdates(int* x) { ++*x; }  // the lost update

__global__ void greetAndWait(volatile int* flags) {
  printf("%s", "");
  flags[0] = 1;
  while (!flags[1]) __builtin_amdgcn_s_sleep(1);
}

// What the program allocates beside a kernel that calls the host is no part of the device's heap.
static void raceAfterHostCall() {
  volatile int* flags;
  HIP(hipHostMalloc((void**)&flags, 2 * sizeof(int), hipHostMallocCoherent));
  flags[0] = flags[1] = 0;
  greetAndWait<<<1, 1>>>(flags);
  while (!flags[0]) std::this_thread::yield();
  int* x;
  HIP(hipMalloc(&x, sizeof(int)));
  flags[1] = 1;
  loseUpdates<<<2, 1>>>(x);
}

int main(int, char** argv) {
  return runCase(argv, {CASE(small), CASE(devices), CASE(copies), CASE(streams), CASE(graphs), CASE(pinned), CASE(registered),
                        CASE(managed), CASE(symbols), CASE(modules), CASE(dynamicLDS), CASE(scratch), CASE(print), CASE(heap),
                        CASE(threads), CASE(children), CASE(launches), CASE(forever), CASE(stray), CASE(freed), CASE(assertion),
                        CASE(crowd), CASE(race), CASE(cooperative), CASE(strayRegistered), CASE(raceAfterHostCall)});
}

// The kernels of matrix.ll, for clang to instrument.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

typedef int int4 __attribute__((ext_vector_type(4), aligned(4)));

__shared__ int before[5], victim[5], after[5];
__shared__ int *slot;
extern __shared__ int dynamic_victim[];
__device__ int global_victim[5] = {1, 2, 3, 4, 5};

__device__ __attribute__((noinline)) void put(int *p, int i) { p[i] = 7; }
__device__ __attribute__((noinline)) void put_victim(int i) { victim[i] = 7; }
__device__ int first(int i, int count) { return i > 0 ? i - (count - 1) : i; }

__device__ void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#define KERNEL(name, ...)                                                   \
  extern "C" __global__ void name(int *out, int *buffer, int n) {           \
    int id = __builtin_amdgcn_workitem_id_x(), k = id % 5, own[5], x = 0;   \
    int group = __builtin_amdgcn_workgroup_id_x(), rank = 96 * group + id - 132; \
    before[k] = 100, victim[k] = k, after[k] = 1000, dynamic_victim[k] = 10000; \
    slot = victim;                                                          \
    sync();                                                                 \
    if (rank >= 0 && rank < 3) {                                            \
      int i = rank == 1 ? n : 0;                                            \
      __VA_ARGS__;                                                          \
    }                                                                       \
    sync();                                                                 \
    out[96 * group + id] = before[k] + victim[k] + after[k] + dynamic_victim[k] + x; \
  }

KERNEL(direct_load, x = victim[i])
KERNEL(direct_store, victim[i] = 7)
KERNEL(constant_cast, ((volatile int *)victim)[i] = 7)
KERNEL(mixed_spaces, int *p = rank == 1 ? victim : rank == 0 ? own : buffer; p[i] = 7; x = __builtin_amdgcn_is_shared(p))
KERNEL(callee_argument, put(victim, i); put(buffer, 0))
KERNEL(callee_variable, put_victim(i))
KERNEL(pointer_in_memory, slot[i] = 7)
KERNEL(dynamic, dynamic_victim[i] = 7)
KERNEL(atomic, __atomic_fetch_add(&victim[i], 7, __ATOMIC_RELAXED))
KERNEL(compare_exchange, __sync_val_compare_and_swap(&victim[i], i, 7))
KERNEL(fill, __builtin_memset(&victim[first(i, 3)], 1, 12 * group))
KERNEL(copy_to, __builtin_memcpy(&victim[first(i, 3)], before, 12))
KERNEL(copy_from, __builtin_memmove(own, &victim[first(i, 3)], 12 * group); x = own[0])
KERNEL(vector, *(int4 *)&victim[first(i, 4)] = 7)
KERNEL(buffer, buffer[i] = 7)
KERNEL(variable, global_victim[i] = 7; x = global_victim[4])

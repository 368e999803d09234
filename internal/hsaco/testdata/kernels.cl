// The source of kernels.hsaco, a code object from LLVM for tests that have only Go:
//
//	clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -cl-kernel-arg-info \
//	    -fno-ident kernels.cl -o kernels.hsaco

#define ID __builtin_amdgcn_workitem_id_x()

constant int primes[4] = {2, 3, 5, 7};
constant int *constant volatile table = primes + 1;

kernel void saxpy(float a, global const float *x, global float *y) {
  uint i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + ID;
  y[i] += a * x[i];
}

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void reverse(global int *data, local int *tile) {
  tile[ID] = data[ID];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  data[ID] = tile[3 - ID];
}

kernel void lookup(global int *out) {
  volatile local int large[10000];
  large[ID] = table[ID];
  out[ID] = large[ID];
}

kernel void forever(global volatile int *flag) {
  while (!*flag) {}
}

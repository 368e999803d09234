// Each kind of argument through the dots, read twice by way of va_copy, in a call through a pointer.
// Twice 3 + 2.5 + 40 + 500.5 + 6000 + 70000.
// out: 153092
#pragma clang force_cuda_host_device begin
struct Small { char c; double d; };
struct Large { int n[40]; };

static double next(__builtin_va_list list) {
  double sum = __builtin_va_arg(list, int);
  sum += __builtin_va_arg(list, double);
  sum += __builtin_va_arg(list, long long) >> 32;
  sum += __builtin_va_arg(list, Small).d;
  sum += __builtin_va_arg(list, Large).n[39];
  return sum + *__builtin_va_arg(list, int *);
}

static double twice(int, ...) __attribute__((noinline));
static double twice(int unused, ...) {
  __builtin_va_list list, again;
  __builtin_va_start(list, unused);
  __builtin_va_copy(again, list);
  double sum = next(list) + next(again);
  __builtin_va_end(again);
  __builtin_va_end(list);
  return sum;
}
#pragma clang force_cuda_host_device end

extern "C" __attribute__((global)) void k(int *o, int n) {
  double (*volatile f)(int, ...) = twice;
  Large large = {};
  large.n[39] = 6000;
  int last = 70000;
  o[__builtin_amdgcn_workitem_id_x()] = f(0, n, 2.5f, 40ll << 32, Small{1, 500.5}, large, &last);
}

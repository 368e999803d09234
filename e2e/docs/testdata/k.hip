extern "C" __attribute__((global)) void square(float *x) {
  x += __builtin_amdgcn_workitem_id_x();
  *x *= *x;
}

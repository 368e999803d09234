// Double buffering through a local table of pointers to two shared tiles, and a table of structs in a callee.
// out: 14
#define __shared__ __attribute__((shared))
__shared__ int c[64], d[64];

__attribute__((device, noinline)) int scaled(int which, int l) {
  struct { int *tile; int factor; } rows[2] = {{c, 2}, {d + 0, 5}};
  rows[which].tile[l] = 2;
  return rows[which].tile[l] * rows[which].factor;
}

extern "C" __attribute__((global)) void k(int *o, int n) {
  __shared__ int a[64], b[64];
  int *tile[2] = {a, b};
  int l = __builtin_amdgcn_workitem_id_x();
  tile[0][l] = 1;
  for (int i = 0; i < n; i++) tile[~i & 1][l] = tile[i & 1][l] + 1;
  o[l] = tile[n & 1][l] + scaled(n & 1, l);
}

#define KERNEL extern "C" __attribute__((global)) void
extern "C" __attribute__((device)) int printf(const char *, ...);

KERNEL formats(int *p, float f, long l, const char *text) {
  p[1] = printf("%d %s|%s|%*.2f %lx %c %d %d %d, and more than one host call holds\n", p[0], "literal", text, 6, f, l, p[0], 1, -2, 3);
  printf(text + 8, p[0]);
}

KERNEL lanes(int *p) {
  int i = __builtin_amdgcn_workgroup_id_x() * 128 + __builtin_amdgcn_workitem_id_x();
  if (i % 3 == 0)
    printf("lane %d\n", i);
}

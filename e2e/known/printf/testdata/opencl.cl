// LLVM 22 misplaces what follows a string whose length is a multiple of 4, so that comes last.
kernel void formats(global int *p, float f, long l) {
  p[1] = printf("%d %s %5.2f %v4hlg %v3hhd %v2hhu %c %hd %lx %e%s\n", p[0], "three", f, (float4)(f, 1, 2, 3),
                (char3)(1, -2, 3), (uchar2)(200, 7), (char)p[0], (short)-p[0], l, (double)l, "");
  printf("a:b\t\"c\" 100%%\n");
}

kernel void lanes(global int *p) {
  if (get_global_id(0) % 3 == 0)
    printf("lane %d\n", (int)get_global_id(0));
}

// Builtins whose results the test checks. out[0] is 7 and out[1] is -3.
kernel void k(global int *out) {
  int seven = out[0], minus3 = out[1];
  out[0] = convert_char_sat(minus3 * 100);
  out[1] = convert_uchar_sat(minus3);
  out[2] = convert_int_sat((uint)minus3);
  out[3] = convert_int_rtn(minus3 / 2.0f);
  out[4] = convert_short_sat_rte(seven * 1e6f);
  out[5] = ldexp((float4)(1, 2, 3, 4), seven).w;
  out[6] = any((int2)(seven, minus3)) + 2 * all((int2)(seven, minus3));
  out[7] = get_global_size(seven) + 2 * get_global_id(seven);
  out[8] = work_group_reduce_add(seven);
  int expected = 1;
  out[10] = atomic_compare_exchange_strong((global atomic_int *)&out[9], &expected, 5);
  out[10] += 2 * atomic_compare_exchange_strong((global atomic_int *)&out[9], &expected, 6);
  printf("%d and %s\n", seven, "text");
}

kernel void mirror(write_only image2d_t out, read_only image2d_t in) {
  const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  int x = get_global_id(0);
  write_imagef(out, (int2)(x, 0), read_imagef(in, nearest, (int2)(get_image_width(in) - 1 - x, 5)));
}

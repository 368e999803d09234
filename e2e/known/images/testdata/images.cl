#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define SAMPLE(name, type, swizzle) \
  kernel void sample_##name(read_only type in, sampler_t s, global float4 *p) { \
    size_t i = get_global_id(0); \
    p[i] = read_imagef(in, s, p[i].swizzle); \
  }

SAMPLE(1d, image1d_t, x)
SAMPLE(2d, image2d_t, xy)
SAMPLE(3d, image3d_t, xyzw)
SAMPLE(1d_array, image1d_array_t, xy)
SAMPLE(2d_array, image2d_array_t, xyzw)

// Each of these returns the first texel of in, and stores the vector that it got in out.
#define CONVERT(suffix, type) \
  kernel void convert_##suffix(read_only image2d_t in, write_only image2d_t out, global type *p) { \
    write_image##suffix(out, (int2)0, *p); \
    *p = read_image##suffix(in, (int2)0); \
  }

CONVERT(f, float4)
CONVERT(h, half4)
CONVERT(i, int4)
CONVERT(ui, uint4)

kernel void describe(read_only image3d_t in, global int *out) {
  out[0] = get_image_width(in);
  out[1] = get_image_height(in);
  out[2] = get_image_depth(in);
  out[3] = get_image_channel_order(in) == CLK_RG;
  out[4] = get_image_channel_data_type(in) == CLK_UNSIGNED_INT8;
}

kernel void transpose(read_only image3d_t in, write_only image2d_array_t out) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imageui(out, at.zyxw, read_imageui(in, at));
}

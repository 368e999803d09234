// One call of each family that piglit lacks, in OpenCL C 2.0.
constant int table[] = {1, 2};
constant int *constant second = &table[1];
global int counter;
int imported(global int *p);
int exported(int *p) { return to_local(p) != 0 ? get_fence(p) : *p; }

__attribute__((reqd_work_group_size(4, 1, 1), vec_type_hint(float4)))
kernel void memory(global int *o, local float *l, global atomic_long *a, global atomic_flag *flag, int order) {
  local int staged[8];
  event_t e = async_work_group_strided_copy(staged, o, 8, 2, 0);
  wait_group_events(1, &e);
  prefetch(o, 4);
  long expected = o[0];
  o[1] = atomic_compare_exchange_weak_explicit(a, &expected, 3, memory_order_acq_rel, memory_order_relaxed, memory_scope_work_group);
  o[2] = atomic_fetch_min_explicit(a, 1, order) + atomic_load(a) + atomic_exchange(a, 2) + atomic_flag_test_and_set(flag);
  atomic_store(a, 4);
  atomic_flag_clear(flag);
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
  mem_fence(order);
  vstore_half4_rtz(vload4(0, l), 0, (global half *)o);
  o[3] = get_global_id(order) + get_global_linear_id() + imported(o) + *second + counter++;
  printf("%d %s %v4f\n", o[0], "text", vload4(1, l));
}

kernel void groups(global int *o, global float *f) {
  o[0] = work_group_all(o[0]) + work_group_broadcast(o[1], 1, 2) + work_group_scan_inclusive_min((uint)o[2]);
  f[0] = work_group_reduce_add(f[0]) + sub_group_scan_exclusive_max(f[1]) + sub_group_broadcast(f[2], 1);
  o[1] = sub_group_any(o[1]) + get_sub_group_local_id() + get_max_sub_group_size();
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void lanes(global int *o) {
  uint4 ballot = sub_group_ballot(o[0]) & get_sub_group_lt_mask();
  o[0] = sub_group_elect() + sub_group_ballot_bit_count(ballot) + sub_group_shuffle_xor(o[1], 1) + sub_group_non_uniform_reduce_mul(o[2]) +
         sub_group_clustered_reduce_logical_or(o[3], 4) + sub_group_non_uniform_broadcast(o[4], o[5]);
}

kernel void images(global float4 *o, read_only image1d_buffer_t b, read_only image2d_array_t a, read_write image3d_t v,
                   read_only image2d_depth_t d, read_only image1d_t line, sampler_t s) {
  o[0] = read_imagef(b, 1) + read_imagef(a, s, o[1]) + read_imagef(d, s, (int2)1) + convert_float4_rtp(read_imageui(line, s, 0.5f));
  write_imagei(v, get_image_dim(v), (int4)(get_image_array_size(a), get_image_width(b), get_image_channel_order(a), get_image_depth(v)));
}

kernel void pipes(global int *o, read_only pipe int in, write_only pipe int out, queue_t queue) {
  reserve_id_t r = work_group_reserve_write_pipe(out, 2);
  if (is_valid_reserve_id(r)) o[1] = read_pipe(in, o) + write_pipe(out, r, 1, o) + get_pipe_num_packets(in);
  work_group_commit_write_pipe(out, r);
}

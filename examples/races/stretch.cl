// The barrier between the write and the read is missing.
kernel void stretch(global int *out) {
  local int tile[64];
  int i = get_local_id(0);
  tile[i] = i;
  out[i] = tile[i / 2];
}

kernel void k(global int* out) { *out = get_group_id(0); }

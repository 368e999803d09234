; A divergent branch is a split, and its phi is in a VGPR. The atomic keeps its ordering.
define amdgpu_kernel void @k(ptr addrspace(3) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 5
  br i1 %low, label %then, label %join
then:
  %old = atomicrmw xchg ptr addrspace(3) %p, i32 %id syncscope("workgroup") acquire
  br label %join
join:
  %x = phi i32 [ %old, %then ], [ 7, %entry ]
  store volatile i32 %x, ptr addrspace(3) %p
  ret void
}
-- want --
target gfx1100 maxvgprs:192 maxsgprs:106
b0: [] -> [2 1]
	{%s2 %s3}@s[0:1] = input
	%v4@v0 = input
	%s5 = s_load_b32 {%s2 %s3} mem.spaces:global mem.flags:invariant
	%s6 = v_cmp_lt_u32 %v4, 0x5
	%v7 = copy 0x7
	split %s6 extra:1
b1: [0] -> [3]
	s_branch
b2: [0] -> [3]
	%v9 = copy %s5
	%v8 = ds_storexchg_rtn_b32 %v9, %v4 mem.spaces:local mem.order:3 mem.scope:3
	s_branch
b3: [1 2] -> []
	%v1 = phi {%v7 %v8}
	%v10 = copy %s5
	ds_store_b32 %v10, %v1 mem.spaces:local mem.flags:volatile
	s_endpgm

; A uniform base stays in SGPRs, and a constant joins the instruction's offset.
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  %to = getelementptr inbounds i8, ptr addrspace(1) %row, i32 16
  %scaled = shl i32 %id, 3
  %sum = add i32 %scaled, %n
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
-- want --
target gfx1100 maxvgprs:192 maxsgprs:106
b0: [] -> []
	{%s1 %s2}@s[0:1] = input
	%v3@v0 = input
	{%s4 %s5} = s_load_b64 {%s1 %s2} mem.spaces:global mem.flags:invariant
	%s6 = s_load_b32 {%s1 %s2} offset:8 mem.spaces:global mem.flags:invariant
	%v7 = v_lshlrev_b32 0x2, %v3
	%v17 = v_lshl_add_u32 %v3, 0x3, %s6
	global_store_b32 %v7, %v17, {%s4 %s5} offset:16 mem.spaces:global mem.object:1
	s_endpgm

; v_subrev with DPP: hardware moves the second source, not the first as the manuals say, so out[i] = 5 * (i ^ 1) - i * i (llvm/llvm-project#216835).
; out: 5 -1 11 1 9 -5 -1 -19 -19 -41 -45 -71 -79 -109 -121 -155 -171 -209 -229 -271 -295 -341 -369 -419 -451 -505 -541 -599 -639 -701 -745 -811 -859 -929 -981 -1055 -1111 -1189 -1249 -1331 -1395 -1481 -1549 -1639 -1711 -1805 -1881 -1979 -2059 -2161 -2245 -2351 -2439 -2549 -2641 -2755 -2851 -2969 -3069 -3191 -3295 -3421 -3529 -3659
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %sq = mul i32 %i, %i
  %five = mul i32 %i, 5
  %v = call i32 asm "v_subrev_u32_dpp $0, $1, $2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", "=v,v,v"(i32 %sq, i32 %five)
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %v, ptr %slot
  ret void
}

package emulator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// The expected values are the manuals' examples, or worked out from their pseudocode.
func TestInstructions(t *testing.T) {
	const scc, s8 = ";v_mov_b32 v1, src_scc", ";v_mov_b32 v1, s8"
	for _, c := range []struct {
		processor, text string
		want            uint32
	}{
		{"gfx1100", "s_add_u32 s8, -1, 1" + scc, 1},
		{"gfx1100", "s_add_i32 s8, -1, 1" + scc, 0},
		{"gfx1100", "s_add_i32 s8, 0x7fffffff, 1" + scc, 1},
		{"gfx1100", "s_sub_u32 s8, 0, 1; s_subb_u32 s8, 5, 2" + s8, 2},
		{"gfx1100", "s_absdiff_i32 s8, 0x80000000, 1" + s8, 0x7fffffff},
		{"gfx1100", "s_cls_i32 s8, 0xffff3333" + s8, 16},
		{"gfx1100", "s_mov_b32 s8, 0xf0; s_bfe_i32 s8, s8, 0x40004" + s8, 0xffffffff},
		{"gfx1100", "s_lshl_b32 s8, 2, 31" + scc, 0},
		{"gfx1100", "s_movk_i32 s8, 0xffff; s_cmpk_eq_u32 s8, 0xffff" + scc, 0},
		{"gfx1100", "s_wqm_b32 s8, 0x0102" + s8, 0x0f0f},
		{"gfx1100", "s_bitreplicate_b64_b32 s[8:9], 5" + s8, 0x33},
		{"gfx1100", "s_and_not1_saveexec_b32 s8, 1; s_mov_b32 s9, exec_lo; s_mov_b32 exec_lo, s8; v_add_nc_u32 v1, s8, s9", 0xffffffff},
		{"gfx1100", "s_mov_b32 m0, 2; s_mov_b32 s12, 7; s_movrels_b32 s8, s10" + s8, 7},
		{"gfx1100", "s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v1, s9", memory.SharedAperture >> 32},
		{"gfx1200", "s_add_f32 s8, 1.0, 0.5" + s8, 0x3fc00000},
		{"gfx1200", "s_cvt_hi_f32_f16 s8, 0x40003c00" + s8, 0x40000000},
		{"gfx1200", "s_mov_b32 s8, -1; s_cvt_f16_f32 s8, 1.0" + s8, 0x3c00},
		{"gfx1200", "s_cmp_lt_f32 -1.0, 0" + scc, 1},
		{"gfx1200", "v_s_rcp_f32 s8, -2.0" + s8, 0xbf000000},

		{"gfx1100", "v_add_nc_u32 v1, -2, 5 clamp", 0xffffffff},
		{"gfx1100", "v_sub_nc_i32 v1, 0x80000000, 1 clamp", 0x80000000},
		{"gfx1100", "v_add_co_u32 v1, s8, -1, 1; v_add_co_ci_u32 v1, null, 0, 0, s8", 1},
		{"gfx1100", "v_mad_u64_u32 v[2:3], s8, 1, 1, -1; v_cndmask_b32 v1, 0, 9, s8", 9},
		{"gfx1100", "v_mul_i32_i24 v1, 0x7f800000, 1", 0xff800000},
		{"gfx1100", "v_mul_hi_u32 v1, -1, -1", 0xfffffffe},
		{"gfx1100", "v_bfe_i32 v1, 0x80000000, 28, 8", 0xfffffff8},
		{"gfx1100", "v_bfe_u32 v1, -1, 0, 32", 0},
		{"gfx1100", "v_mov_b32 v2, 0x11228344; v_perm_b32 v1, 7, v2, 0x0d0c0804", 0xff00ff07},
		{"gfx1100", "v_alignbit_b32 v1, 1, 2, 33", 0x80000001},
		{"gfx1100", "v_mov_b32 v2, 0x10000; v_alignbit_b32 v1, 0, v2, v2.h", 0x8000},
		{"gfx1100", "v_mov_b32 v2, 0x10000; v_alignbyte_b32 v1, 0, v2, v2.h", 0x100},
		{"gfx942", "v_mov_b32 v2, 0x10000; v_alignbyte_b32 v1, 0, v2, v2 op_sel:[0,0,1,0]", 0x100},
		{"gfx1100", "s_max_u32 s8, 5, 5" + scc, 0},
		{"gfx1200", "s_max_u32 s8, 5, 5" + scc, 1},
		{"gfx942", "s_max_i32 s8, -5, -5" + scc, 1},
		{"gfx1200", "s_min_u32 s8, 5, 5" + scc, 0},
		{"gfx1100", "v_bfrev_b32 v2, 1; v_med3_f32 v1, v2, v2, 0", 0x80000000},
		{"gfx1100", "v_bfrev_b32 v2, 1; v_med3_f32 v1, -1.0, v2, 0", 0x80000000},
		{"gfx1100", "v_mov_b32 v2, 1; v_mov_b32 v3, 0x3ff00000; s_round_mode 4; v_cvt_f32_f64 v1, v[2:3]", 0x3f800001},
		{"gfx1100", "v_mov_b32 v2, 1; v_mov_b32 v3, 0x3ff00000; s_round_mode 1; v_cvt_f32_f64 v1, v[2:3]", 0x3f800000},
		{"gfx1100", "v_med3_i32 v1, -5, 9, 3", 3},
		{"gfx1100", "v_msad_u8 v1, 0x0a0a, 3, 1", 8},
		{"gfx1100", "v_cvt_pk_i16_i32 v1, 0x12345, -1", 0xffff7fff},
		{"gfx1100", "v_dot4_i32_iu8 v1, 0x02ff, 0x02ff, 1 neg_lo:[1,0,0]", 0xffffff06},
		{"gfx950", "v_bitop3_b32 v1, 12, 10, 1 bitop3:0x96", 7},

		{"gfx1100", "v_cvt_u32_f32 v1, -1.0", 0},
		{"gfx1100", "v_cvt_i32_f32 v1, 0x7f800000", 0x7fffffff},
		{"gfx1100", "v_cvt_i32_f32 v1, 0x7fc00000", 0},
		{"gfx1100", "v_fract_f32 v1, 0x80000001", 0x3f7fffff},
		{"gfx1100", "v_sin_f32 v1, 0xff7fffff", 0},
		{"gfx1100", "v_cos_f32 v1, 0.5", 0xbf800000},
		{"gfx1100", "v_sqrt_f32 v1, 0xff800000", 0xffc00000},
		{"gfx1100", "v_rcp_f32 v1, 1", 0x7f800000},
		{"gfx1100", "v_log_f32 v1, 4.0", 0x40000000},
		{"gfx1100", "v_frexp_exp_i32_f32 v1, 1", 0xffffff6c},
		{"gfx1100", "v_min_f32 v1, 0, 0x80000000", 0x80000000},
		{"gfx1100", "v_max_f32 v1, 0x7fc00000, 1.0", 0x3f800000},
		{"gfx1100", "v_max_f32 v1, 0x7f800001, 1.0", 0x7fc00001},
		{"gfx1200", "v_max_num_f32 v1, 0x7f800001, 1.0", 0x3f800000},
		{"gfx1200", "v_maximum_f32 v1, 0x7fc00002, 1.0", 0x7fc00002},
		{"gfx1100", "v_add_f32 v1, 0x7fc00000, 0 clamp", 0},
		{"gfx1100", "v_cmp_class_f32 s8, 0x80000001, 16; v_cndmask_b32 v1, 0, -1.0, s8", 0xbf800000},
		{"gfx1100", "v_add_f32 v1, 1, 1", 2},
		{"gfx1100", "s_denorm_mode 12; v_add_f32 v1, 1, 1", 0},
		{"gfx1100", "s_round_mode 1; v_add_f32 v1, 1.0, 1", 0x3f800001},
		{"gfx1100", "s_round_mode 2; v_sub_f32 v1, 1.0, 1.0", 0x80000000},
		{"gfx1100", "v_mul_f32 v1, 1.0, 1.0 mul:2", 0x3f800000},
		{"gfx1100", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 10), 0; v_mul_f32 v1, 1.0, 1.0 mul:2", 0x40000000},
		{"gfx1100", "v_cvt_pk_rtz_f16_f32 v1, 0x7f000000, 1.0", 0x3c007bff},
		{"gfx1100", "v_trig_preop_f64 v[0:1], 1.0, 0; v_mbcnt_lo_u32_b32 v0, -1, 0", 0x3fe45f30},

		{"gfx1100", "v_mov_b32 v1, 0x40003c00; v_add_f16 v1.h, v1.l, v1.h", 0x42003c00},
		{"gfx1100", "v_mov_b32 v1, 0x00010002; v_swap_b16 v1.l, v1.h", 0x00020001},
		{"gfx1030", "v_mov_b32 v1, 0x40003c00; v_add_f16 v1, v1, v1", 0x40004000},
		{"gfx90a", "v_mov_b32 v1, 0x40003c00; v_add_f16 v1, v1, v1", 0x4000},
		{"gfx90a", "v_mov_b32 v1, 0x40003c00; v_fma_f16 v1, v1, v1, v1", 0x40004000},
		{"gfx1100", "v_mov_b32 v1, 0x40003c00; v_pk_add_f16 v1, v1, v1 op_sel:[1,0] neg_hi:[0,1]", 0x4200},
		{"gfx1100", "v_mov_b32 v1, 0x0005fffe; v_pk_add_u16 v1, v1, 3 op_sel_hi:[1,0] clamp", 0x0008ffff},
		{"gfx1100", "v_mov_b32 v1, 0x40003c00; v_fma_mix_f32 v1, v1, v1, 1.0 op_sel:[1,1,0] op_sel_hi:[1,1,0]", 0x40a00000},
		{"gfx1100", "v_mov_b32 v1, 0x40003c00; v_dot2_f32_f16 v1, v1, v1, 1.0", 0x40c00000},
		{"gfx1100", "v_mov_b32 v1, 1; v_mov_b32 v2, 2; v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2", 2},
		{"gfx1030", "v_mov_b32 v1, 0x11228033; v_mov_b32_sdwa v1, sext(v1) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1", 0xff808033},
		{"gfx90a", "v_mov_b32 v2, 1.0; v_mov_b32 v3, 2.0; v_pk_mul_f32 v[2:3], v[2:3], v[2:3] op_sel:[1,0]; v_mov_b32 v1, v2", 0x40000000},
		{"gfx90a", "v_accvgpr_write_b32 a1, 5; v_mov_b32 v1, 0; v_accvgpr_read_b32 v1, a1", 5},
		{"gfx90a", "v_mov_b32 v9, 6; s_set_gpr_idx_on 3, gpr_idx(SRC0); v_mov_b32 v1, v6; s_set_gpr_idx_off", 6},
		{"gfx1100", "s_mov_b32 m0, 1; v_movreld_b32 v0, 8", 8},
	} {
		if got := laneResults(t, c.processor, c.text)[0]; got != c.want {
			t.Errorf("%s: %s: got %#x, want %#x", c.processor, c.text, got, c.want)
		}
	}
}

func TestCrossLane(t *testing.T) {
	const fill, wait = "v_mov_b32 v1, 99;", ";s_waitcnt lgkmcnt(0)"
	for _, c := range []struct {
		processor, text string
		want            func(lane uint32) uint32
	}{
		{"gfx1100/64", "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1", func(l uint32) uint32 { return l }},
		{"gfx1100", "v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,2]", func(l uint32) uint32 { return l ^ 1 }},
		{"gfx1100", fill + "v_mov_b32_dpp v1, v0 row_shr:2", func(l uint32) uint32 { return choose(l%16 < 2, 99, l-2) }},
		{"gfx1100", fill + "v_add_nc_u32_dpp v1, v0, v0 row_shl:1 bound_ctrl:1", func(l uint32) uint32 { return choose(l%16 == 15, l, 2*l+1) }},
		{"gfx1100", fill + "v_mov_b32_dpp v1, v0 row_xmask:3 row_mask:0x2 bank_mask:0x1", func(l uint32) uint32 { return choose(l/4 == 4, l^3, 99) }},
		{"gfx1100", "v_mov_b32_dpp v1, v0 dpp8:[7,6,5,4,3,2,1,0]", func(l uint32) uint32 { return l ^ 7 }},
		{"gfx90a", fill + "v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa", func(l uint32) uint32 { return choose(l&16 != 0, l&^15-1, 99) }},
		{"gfx1100", "v_mul_u32_u24 v2, 5, v0; v_subrev_nc_u32_dpp v1, v0, v2 quad_perm:[1,0,3,2]", func(l uint32) uint32 { return 5*(l^1) - l }},
		{"gfx1030", "v_lshlrev_b32_dpp v1, v0, v0 quad_perm:[1,0,3,2]", func(l uint32) uint32 { return (l ^ 1) << l }},
		{"gfx1100", "v_lshlrev_b32_dpp v1, v0, v0 quad_perm:[1,0,3,2]", func(l uint32) uint32 { return l << (l ^ 1) }},
		{"gfx1100", "v_cvt_pk_u16_u32_e64_dpp v1, v0, v0 quad_perm:[1,0,3,2]", func(l uint32) uint32 { return l<<16 | l ^ 1 }},
		{"gfx90a", "v_mov_b32_dpp v1, v0 wave_ror:1", func(l uint32) uint32 { return (l + 63) % 64 }},
		{"gfx1100", "v_permlanex16_b32 v1, v0, -1, 0", func(l uint32) uint32 { return ^l&16 | choose[uint32](l&8 == 0, 15, 0) }},
		{"gfx1100/64", "v_permlane64_b32 v1, v0", func(l uint32) uint32 { return l ^ 32 }},
		{"gfx1100", "ds_swizzle_b32 v1, v0 offset:0x101f" + wait, func(l uint32) uint32 { return l ^ 4 }},
		{"gfx1100/64", "v_mov_b32 v2, 4; ds_bpermute_b32 v1, v2, v0" + wait, func(l uint32) uint32 { return l&32 | 1 }},
		{"gfx942", "v_mov_b32 v2, 4; ds_bpermute_b32 v1, v2, v0" + wait, func(uint32) uint32 { return 1 }},
		{"gfx1100", "v_lshlrev_b32 v2, 2, v0; ds_permute_b32 v1, v2, v0 offset:4" + wait, func(l uint32) uint32 { return (l + 31) % 32 }},
		{"gfx1100", fill + "s_mov_b32 exec_lo, 48; v_readfirstlane_b32 s8, v0; v_writelane_b32 v1, s8, 33; s_mov_b32 exec_lo, -1", func(l uint32) uint32 { return choose[uint32](l == 1, 4, 99) }},
		{"gfx1100", fill + "v_cmpx_gt_u32 5, v0; v_mov_b32 v1, 0; s_mov_b32 exec_lo, -1", func(l uint32) uint32 { return choose[uint32](l < 5, 0, 99) }},
	} {
		for lane, got := range laneResults(t, c.processor, c.text) {
			if want := c.want(uint32(lane)); got != want {
				t.Errorf("%s: %s: lane %d has %d, want %d", c.processor, c.text, lane, got, want)
				break
			}
		}
	}
}

// Lane l's inputs are l and 1 in their first items and zero in the others, and
// each case gives what the manual's layout then puts in the second result register.
func TestMatrixLayouts(t *testing.T) {
	var zero strings.Builder
	for r := 2; r < 31; r++ {
		fmt.Fprintf(&zero, "v_mov_b32 v%d, 0;", r)
	}
	const floats, bytes = "v_cvt_f32_u32 v2, v0; v_mov_b32 v6, 1.0;", "v_mov_b32 v2, v0; v_mov_b32 v6, 1;"
	for _, c := range []struct {
		processor, text string
		want            func(lane uint32) uint32
	}{
		{"gfx942", floats + "v_mfma_f32_4x4x1_16b_f32 v[12:15], v2, v6, 1.0; v_cvt_u32_f32 v1, v13", func(l uint32) uint32 { return l&^3 + 1 + 1 }},
		{"gfx942", floats + "v_mfma_f32_16x16x4_f32 v[12:15], v2, v6, 0; v_cvt_u32_f32 v1, v13", func(l uint32) uint32 { return 4*(l/16*4+1) + 96 }},
		{"gfx90a", bytes + "v_mfma_i32_32x32x8i8 a[0:15], v2, v6, 0; v_accvgpr_read_b32 v1, a1", func(l uint32) uint32 { return 2*(l/32*4+1) + 32 }},
		{"gfx1100", bytes + "v_and_b32 v2, 15, v2; v_wmma_i32_16x16x16_iu8 v[12:19], v[2:5], v[6:9], v[12:19]; v_mov_b32 v1, v13", func(l uint32) uint32 { return 2 + l/16 }},
		{"gfx1200", bytes + "v_wmma_i32_16x16x16_iu8 v[12:19], v[2:3], v[6:7], v[12:19]; v_mov_b32 v1, v13", func(l uint32) uint32 { return 2*(l/16*8+1) + 16 }},
	} {
		for lane, got := range laneResults(t, c.processor, zero.String()+c.text) {
			if want := c.want(uint32(lane)); got != want {
				t.Errorf("%s: %s: lane %d has %d, want %d", c.processor, c.text, lane, got, want)
				break
			}
		}
	}
}

package checker

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// In each program, the instructions marked ! are needed and those marked ? are
// not. Package e2e/llvm/emit tries every hazard on llc's code.
var programs = []struct{ name, target, code string }{
	{"use", "gfx1100", "global_load_b32 v1, v0, s[0:1]; !s_waitcnt vmcnt(0); v_mov_b32 v2, v1"},
	{"overwrite", "gfx1100", "ds_load_b32 v1, v0; !s_waitcnt lgkmcnt(0); v_mov_b32 v1, 0"},
	{"other counter", "gfx1100", "ds_load_b32 v1, v0; ?s_waitcnt vmcnt(0); !s_waitcnt lgkmcnt(0); v_mov_b32 v2, v1"},
	{"in turn", "gfx1100", "ds_load_b32 v1, v0; !ds_load_b32 v2, v0; !s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1"},
	{"scalar loads overtake", "gfx1100", "s_load_b32 s2, s[0:1], 0; s_load_b32 s3, s[0:1], 4; ?s_waitcnt lgkmcnt(1); !s_waitcnt lgkmcnt(0); s_mov_b32 s4, s2"},
	{"stores count", "gfx90a", "global_load_dword v1, v0, s[0:1]; !s_nop 0; !global_store_dword v0, v0, s[0:1]; !s_waitcnt vmcnt(1); v_mov_b32 v2, v1"},
	{"stores do not count", "gfx1100", "global_load_b32 v1, v0, s[0:1]; global_store_b32 v0, v0, s[0:1]; ?s_waitcnt vmcnt(1); !s_waitcnt vmcnt(0); v_mov_b32 v2, v1"},
	{"flat", "gfx1200", "flat_load_b32 v2, v[0:1]; !s_wait_loadcnt 0; !s_wait_dscnt 0; v_mov_b32 v3, v2"},
	{"loads overwrite in turn", "gfx1100", "global_load_b32 v1, v0, s[0:1]; ?s_waitcnt vmcnt(0); global_load_b32 v1, v0, s[2:3]"},
	{"but not on RDNA4", "gfx1200", "global_load_b32 v1, v0, s[0:1]; !s_wait_loadcnt 0; global_load_b32 v1, v0, s[2:3]"},
	{"leaving a barrier", "gfx1200", "s_barrier_leave; !s_wait_kmcnt 0; s_cselect_b32 s0, 1, 0"},
	{"an asynchronous load does not count", "gfx1250", "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0; global_load_b32 v1, v0, s[0:1]; global_load_async_to_lds_b32 v2, v0, s[0:1]; ?s_wait_loadcnt 1; !s_wait_loadcnt 0; s_setpc_b64 s[30:31]"},
	{"a transposing load", "gfx1250", "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0; ds_load_tr16_b128 v[4:7], v0; !s_wait_dscnt 0; s_setpc_b64 s[30:31]"},
	{"a cluster's load", "gfx1250", "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0; cluster_load_b32 v1, v0, s[0:1]; !s_wait_loadcnt 0; s_setpc_b64 s[30:31]"},
	{"one path", "gfx1100", "ds_load_b32 v1, v0; s_cbranch_scc0 a; ?s_waitcnt lgkmcnt(0); a:; !s_waitcnt lgkmcnt(0); v_mov_b32 v2, v1"},
	{"back edge", "gfx1100", "a:; !s_waitcnt lgkmcnt(0); v_mov_b32 v2, v1; ds_load_b32 v1, v0; s_cbranch_scc0 a"},
	{"long branch", "gfx1100", "ds_load_b32 v1, v0; s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 16; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]; s_endpgm; !s_waitcnt lgkmcnt(0); v_mov_b32 v2, v1"},
	{"call", "gfx1100", "ds_load_b32 v1, v0; ?s_waitcnt lgkmcnt(0); s_swappc_b64 s[30:31], s[0:1]; v_mov_b32 v2, v1"},
	{"entry and return", "gfx1100", "!s_waitcnt vmcnt(0) lgkmcnt(0); ds_load_b32 v0, v0; !s_waitcnt lgkmcnt(0); s_setpc_b64 s[30:31]"},
	{"wait states", "gfx90a", "v_mov_b32 v1, 0; !s_nop 0; !s_nop 0; v_mov_b32_dpp v2, v1 row_shr:1; ?s_nop 0; v_mov_b32 v3, v2"},
	{"shift", "gfx90a", "v_lshlrev_b64 v[0:1], v7, v[0:1]; v_mov_b32 v8, 0"},
	{"freeing VGPRs", "gfx1100", "v_mov_b32 v0, 0; !s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"},
}

func assemble(t *testing.T, processor, code string) (f *Function, marks string) {
	t.Helper()
	processor, wave64 := strings.CutSuffix(processor, " wave64")
	f = &Function{Wave64: wave64, Target: hsaco.Target{Processor: hsaco.ProcessorNamed(processor)}, Kernel: !strings.HasSuffix(code, "s[30:31]")}
	if cdna(f) {
		f.Wave64, f.Target.XNACK = true, hsaco.Any
	}
	lines := strings.Split(code, "; ")
	for i, line := range lines {
		if lines[i] = strings.TrimLeft(line, "!?"); !strings.HasSuffix(line, ":") {
			marks += line[:1]
		}
	}
	if err := f.Assemble(lines); err != nil {
		t.Fatal(err)
	}
	return f, marks
}

func TestNeeds(t *testing.T) {
	for _, p := range programs {
		f, marks := assemble(t, p.target, p.code)
		for _, c := range f.Complaints() {
			t.Errorf("%s%v", p.name, c)
		}
		for i, mark := range marks {
			if (mark == '!' || mark == '?') && f.Needs(i) != (mark == '!') {
				t.Errorf("%s: wrong about %c%s", p.name, mark, f.Text(i))
			}
		}
	}
}

// Each program breaks the one rule named, or is a near miss.
func TestFaults(t *testing.T) {
	const (
		lowBytes, packing = "v_cvt_pk_fp8_f32 v4, v0, v1; ", "8-bit floats"
		passes            = "first pass"
	)
	for _, c := range [][3]string{
		{"gfx90a", "v_lshlrev_b64 v[0:1], v7, v[0:1]", "last allocated VGPR"},
		{"gfx942", "global_load_dword v0, v[0:1], off", "its own address"},

		{"gfx942", lowBytes + "v_cvt_pk_fp8_f32 v4, v2, v3 op_sel:[0,0,1]", packing},
		{"gfx950", lowBytes + "v_cvt_pk_bf8_f32 v4, v2, v3 op_sel:[0,0,1]", packing},
		{"gfx942", lowBytes + "a:; v_cvt_pk_bf8_f32 v4, v2, v3; s_cbranch_scc0 a", packing},
		{"gfx942", lowBytes + "s_nop 0; v_cvt_pk_fp8_f32 v4, v2, v3 op_sel:[0,0,1]", ""},
		{"gfx942", lowBytes + "v_mov_b32 v5, 0; v_cvt_pk_fp8_f32 v4, v2, v3 op_sel:[0,0,1]", ""},
		{"gfx942", lowBytes + "v_cvt_pk_fp8_f32 v5, v2, v3 op_sel:[0,0,1]", ""},
		{"gfx1200", lowBytes + "v_cvt_pk_fp8_f32 v4, v2, v3 op_sel:[0,0,1]", ""},

		{"gfx1030 wave64", "v_cmp_eq_u32 s[2:3], s2, v0", passes},
		{"gfx1100 wave64", "v_cmp_eq_u32 vcc, vcc_lo, v0", passes},
		{"gfx1200 wave64", "v_cmp_eq_u64 s[2:3], s[2:3], v[0:1]", passes},
		{"gfx1100 wave64", "v_add_co_u32 v0, s[2:3], s2, v1", passes},
		{"gfx1100 wave64", "v_div_scale_f32 v0, s[2:3], v1, v1, s2", passes},
		{"gfx1100 wave64", "v_cmpx_eq_u32 exec_lo, v0", passes},
		{"gfx1100 wave64", "v_cmp_eq_u32 s[2:3], s3, v0", ""},
		{"gfx1100 wave64", "v_cmp_eq_u32 s[2:3], s4, v0", ""},
		{"gfx1100 wave64", "v_add_co_ci_u32 v0, s[2:3], v1, v2, s[2:3]", ""},
		{"gfx1100 wave64", "v_readlane_b32 s2, v0, s2", ""},
		{"gfx1100", "v_cmp_eq_u32 s2, s2, v0", ""},
		{"gfx90a", "v_cmp_eq_u32 s[2:3], s2, v0", ""},
	} {
		f, _ := assemble(t, c[0], c[1])
		found := f.complaints(allRules)
		if len(found) != min(len(c[2]), 1) || len(found) == 1 && !strings.Contains(found[0].Rule, c[2]) {
			t.Errorf("%s: %s: %v", c[0], c[1], found)
		}
	}
}

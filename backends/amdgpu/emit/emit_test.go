package emit_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

func newFunc(tg *target.Target, kernel bool) *mir.Func {
	m := new(ir.Module)
	fn := m.AddFunc("f", m.Types.Func(ir.Void))
	if kernel {
		fn.Conv = ir.ConvAMDGPUKernel
	}
	f := new(mir.Func)
	f.Reset(fn, tg)
	f.Used.Spare = 90
	return f
}

// fromText makes machine IR of assembly text. The line "fence" is an agent-wide one.
func fromText(t testing.TB, tg *target.Target, kernel bool, text string) *mir.Func {
	f := newFunc(tg, kernel)
	operand := func(o isa.Operand) mir.Operand {
		return []mir.Operand{isa.Absent: {}, isa.Register: mir.Fixed(o.Reg, int(o.N)), isa.Constant: f.Imm64(o.Bits)}[o.Kind]
	}
	for _, block := range listingtest.Parse(t, tg, kernel, listingtest.Lines(strings.ReplaceAll(text, "fence", "s_wakeup"))).Blocks {
		b := mir.Block{Succs: block.Successors()}
		for _, in := range block.Insts {
			out := mir.Inst{Op: in.Op, Extra: f.AddMods(in.Mods)}
			for i, o := range in.Dst {
				out.Dst[i] = operand(o)
			}
			for i, o := range in.Src {
				out.Src[i] = operand(o)
			}
			if in.Op == isa.S_WAKEUP {
				out = mir.Inst{Op: mir.Fence, Mem: mir.Mem{Order: ir.AcqRel, Scope: ir.Agent, Spaces: mir.AnyMemory}}
			}
			b.Insts = append(b.Insts, out)
		}
		f.Blocks = append(f.Blocks, b)
	}
	return f
}

func decode(t *testing.T, arch isa.Arch, code []byte) (insts []isa.Inst, offsets []int) {
	for at := 0; at < len(code); {
		var in isa.Inst
		size, err := isa.Decode(arch, code[at:], &in)
		if err != nil {
			t.Fatal(err)
		}
		insts, offsets, at = append(insts, in), append(offsets, at), at+size
	}
	return insts, offsets
}

func expect(t *testing.T, f *mir.Func, want string) {
	t.Helper()
	code, err := new(emit.Emitter).Function(f)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	insts, _ := decode(t, f.Target.Arch(), code.Bytes)
	for _, in := range insts {
		got = append(got, strings.ReplaceAll(in.Text(f.Target.Arch()), "_e32", ""))
	}
	if !slices.Equal(got, listingtest.Lines(want)) {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), strings.Join(listingtest.Lines(want), "; "))
	}
}

func TestFunction(t *testing.T) {
	const optimize, callee = 1, 2
	for _, c := range []struct {
		name, target string
		mode         int
		in, want     string
	}{
		{"falls through", "gfx1100", 0, "s_branch a; a:; s_branch b; b:; s_endpgm", "s_endpgm"},
		{"inverts", "gfx1100", 0, "s_cbranch_scc1 a; s_branch b; a:; v_nop; b:; s_endpgm", "s_cbranch_scc0 1; v_nop; s_endpgm"},
		{"one back edge", "gfx1100", 0, "a:; v_nop; s_cbranch_execz b; s_branch a; b:; s_endpgm", "v_nop; s_cbranch_execnz -2; s_endpgm"},
		{"both ways alike", "gfx1100", 0, "s_cbranch_vccz a; s_branch a; a:; s_endpgm", "s_endpgm"},
		{"endless", "gfx1100", 0, "a:; s_branch b; b:; s_branch a; s_endpgm", "s_branch -1"},
		{"idle fence", "gfx1100", 0, "fence; s_endpgm", "buffer_gl1_inv; buffer_gl0_inv; s_endpgm"},
		{
			"fence in a callee", "gfx1100", callee, "fence; s_setpc_b64 s[30:31]",
			"s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0; buffer_gl1_inv; buffer_gl0_inv; s_setpc_b64 s[30:31]",
		},
		{
			"write-back is waited for", "gfx942", 0, "fence; s_endpgm",
			"buffer_wbl2 sc1; s_waitcnt vmcnt(0); buffer_inv sc1; s_endpgm",
		},
		{
			"return", "gfx1100", callee, "ds_load_b32 v0, v0; global_store_b32 v[2:3], v1, off; s_setpc_b64 s[30:31]",
			"s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0); ds_load_b32 v0, v0; global_store_b32 v[2:3], v1, off; s_waitcnt lgkmcnt(0); s_setpc_b64 s[30:31]",
		},
		{
			"call", "gfx1100", 0, "ds_load_b32 v0, v0; s_swappc_b64 s[30:31], s[0:1]; v_mov_b32 v1, v0; s_endpgm",
			"ds_load_b32 v0, v0; s_swappc_b64 s[30:31], s[0:1]; v_mov_b32 v1, v0; s_endpgm",
		},
		{
			"result of a callee", "gfx1100", callee, "v_rcp_f32 v0, v0; s_setpc_b64 s[30:31]",
			"s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0); v_rcp_f32 v0, v0; s_waitcnt_depctr depctr_va_vdst(0); s_setpc_b64 s[30:31]",
		},
		{
			"frees many VGPRs", "gfx1100", optimize, "global_store_b32 v[2:3], v96, off; s_endpgm",
			"global_store_b32 v[2:3], v96, off; s_nop 0; s_sendmsg 3; s_endpgm",
		},
		{"keeps few VGPRs", "gfx1100", optimize, "global_store_b32 v[2:3], v95, off; s_endpgm", "global_store_b32 v[2:3], v95, off; s_endpgm"},
		{"keeps VGPRs for scratch", "gfx1100", optimize, "flat_store_b32 v[2:3], v96; s_endpgm", "flat_store_b32 v[2:3], v96; s_endpgm"},
		{
			"half of VCC", "gfx90a", 0, "s_mov_b32 vcc_lo, 0; s_cbranch_vccz a; v_nop; a:; s_endpgm",
			"s_mov_b32 vcc_lo, 0; s_mov_b64 vcc, vcc; s_cbranch_vccz 1; v_nop; s_endpgm",
		},
		{
			"all of VCC", "gfx90a", 0, "s_mov_b32 vcc_lo, 0; s_mov_b64 vcc, 0; s_cbranch_vccz a; v_nop; a:; s_endpgm",
			"s_mov_b32 vcc_lo, 0; s_mov_b64 vcc, 0; s_cbranch_vccz 1; v_nop; s_endpgm",
		},
		{
			"mixed-precision half", "gfx942", 0, "v_fma_mixlo_f16 v0, v1, v2, v3; v_mov_b32 v1, v0",
			"v_fma_mixlo_f16 v0, v1, v2, v3; s_nop 0; v_mov_b32 v1, v0",
		},
		{"shift amount", "gfx90a", 0, "v_lshlrev_b64 v[0:1], v7, v[2:3]", "v_mov_b32 v0, v7; v_lshlrev_b64 v[0:1], v0, v[2:3]"},
		{
			"shift in place", "gfx90a", 0, "v_lshlrev_b64 v[0:1], v7, v[0:1]",
			"v_swap_b32 v2, v7; v_lshlrev_b64 v[0:1], v2, v[0:1]; v_swap_b32 v2, v7",
		},
		{
			"shift by itself", "gfx90a", 0, "v_lshlrev_b64 v[6:7], v7, v[6:7]",
			"v_swap_b32 v0, v6; v_swap_b32 v1, v7; v_lshlrev_b64 v[0:1], v1, v[0:1]; v_swap_b32 v0, v6; v_swap_b32 v1, v7",
		},
		{"safe shift", "gfx90a", 0, "v_lshlrev_b64 v[8:9], v7, v[2:3]", "v_lshlrev_b64 v[8:9], v7, v[2:3]"},
		{
			"shrinks", "gfx1030", optimize,
			`v_fma_f32 v0, v1, s2, v0; v_fma_f32 v0, v1, v2, 0x1234; v_fma_f32 v0, 0x1234, v1, v2; v_fma_f32 v0, -v1, v2, v0
			s_mov_b32 s0, 0xffff8000; s_mov_b32 s0, 0x8000; s_add_i32 s0, 100, s0; s_cmp_lt_u32 s0, 0x8000; s_cmp_lt_i32 s0, 0x8000`,
			`v_fmac_f32 v0, s2, v1; v_fmaak_f32 v0, v1, v2, 0x1234; v_fmamk_f32 v0, v1, 0x1234, v2; v_fma_f32 v0, -v1, v2, v0
			s_movk_i32 s0, 0x8000; s_mov_b32 s0, 0x8000; s_addk_i32 s0, 0x64; s_cmpk_lt_u32 s0, 0x8000; s_cmp_lt_i32 s0, 0x8000`,
		},
		{
			"pairs upwards", "gfx1100", optimize, "v_mov_b32 v0, 0; s_mov_b32 s0, 0; v_mov_b32 v1, 0",
			"v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0; s_mov_b32 s0, 0",
		},
		{
			"pairs downwards", "gfx1100", optimize, "v_mov_b32 v0, 0; ds_store_b32 v1, v1; v_mov_b32 v1, 0",
			"ds_store_b32 v1, v1; v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0",
		},
		{
			"no pair across a use", "gfx1100", optimize, "v_mov_b32 v0, 0; ds_store_b32 v0, v1; v_mov_b32 v1, 0",
			"v_mov_b32 v0, 0; ds_store_b32 v0, v1; v_mov_b32 v1, 0",
		},
		{
			"no pair across EXEC", "gfx1100", optimize, "v_mov_b32 v0, 0; s_mov_b32 exec_lo, 1; v_mov_b32 v1, 0",
			"v_mov_b32 v0, 0; s_mov_b32 exec_lo, 1; v_mov_b32 v1, 0",
		},
		{
			"hints", "gfx1100", optimize,
			"global_load_b32 v0, v[8:9], off; global_load_b32 v1, v[8:9], off; v_not_b32 v2, v0; v_not_b32 v2, v2; v_not_b32 v2, v2",
			`s_clause 1; global_load_b32 v0, v[8:9], off; global_load_b32 v1, v[8:9], off; s_waitcnt vmcnt(1); v_not_b32 v2, v0
			s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1); v_not_b32 v2, v2; v_not_b32 v2, v2`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			tg := listingtest.Target(t, c.target)
			tg.Optimize = c.mode == optimize
			expect(t, fromText(t, tg, c.mode != callee, c.in), c.want)
		})
	}
}

// TestLongBranches follows each jump of a loop that is too long for S_BRANCH.
func TestLongBranches(t *testing.T) {
	for _, filler := range []string{"v_nop;", "v_add3_u32 v0, 0x1234, v1, v2;"} {
		n := 128<<10/4 + 1
		if len(filler) > 10 {
			n = 128<<10/12 + 1 // few enough to look near at first
		}
		tg := listingtest.Target(t, "gfx1200")
		code, err := new(emit.Emitter).Function(fromText(t, tg, true, "s_cbranch_scc1 out; top:; s_sleep 1;"+strings.Repeat(filler, n)+"s_cbranch_scc1 top; out:; s_endpgm"))
		if err != nil {
			t.Fatal(err)
		}
		insts, offsets := decode(t, tg.Arch(), code.Bytes)
		var reached []isa.Op
		var pc uint64
		for i, in := range insts {
			switch in.Op {
			case isa.S_GETPC_B64:
				pc = uint64(offsets[i+1])
			case isa.S_ADD_U32:
				pc += in.Src[1].Bits
			case isa.S_ADDC_U32:
				pc += in.Src[1].Bits << 32
			case isa.S_SETPC_B64:
				reached = append(reached, insts[slices.Index(offsets, int(pc))].Op)
			case isa.S_CBRANCH_SCC0:
				reached = append(reached, insts[slices.Index(offsets, offsets[i+1]+4*int(in.Offset))].Op)
			}
		}
		if want := []isa.Op{isa.S_SLEEP, isa.S_ENDPGM, isa.S_ENDPGM, isa.S_SLEEP}; !slices.Equal(reached, want) || code.Used.SGPRs != 92 {
			t.Errorf("the jumps reach %v with %d SGPRs, want %v with 92", reached, code.Used.SGPRs, want)
		}
	}
}

func asmFunc(t *testing.T, text string) *mir.Func {
	f := newFunc(listingtest.Target(t, "gfx1100"), true)
	group := f.AddGroup(mir.Group{Text: text, Dst: []mir.Operand{mir.Fixed(isa.V0, 1)}, Src: []mir.Operand{mir.Fixed(isa.V0+2, 2), f.Imm64(1<<64 - 8)}})
	f.Blocks = []mir.Block{{Insts: []mir.Inst{{Op: mir.Asm, Extra: group}, {Op: isa.S_ENDPGM}}}}
	return f
}

func TestInlineAssembly(t *testing.T) {
	for text, want := range map[string]string{
		"; only $0 and $$": "",
		"global_load_b32 $0, ${1}, off offset:$2 // a ; b\r\n /* c\n d */ v_not_b32 $0, $0": "global_load_b32 v0, v[2:3], off offset:-8; s_waitcnt vmcnt(0); v_not_b32 v0, v0",
		"ds_load_b32 $0, $0\ns_waitcnt lgkmcnt(0)\nv_add_nc_u32 $0, ${2:n}, $0":             "ds_load_b32 v0, v0; s_waitcnt lgkmcnt(0); v_add_nc_u32 v0, 8, v0",
		"1: v_nop\ns_cbranch_scc0 1f\nv_nop\ns_branch 1b\n1:":                               "v_nop; s_cbranch_scc0 2; v_nop; s_branch -4",
		"s_cbranch_execz .Lskip${:uid}\nv_nop\n.Lskip${:uid}:":                              "s_cbranch_execz 1; v_nop",
	} {
		expect(t, asmFunc(t, text), want+"; s_endpgm")
	}
	for text, want := range map[string]string{
		"v_bogus $0": `"v_bogus v0"`, "v_mov_b32 $0, $3": "${3} is not one of", "v_mov_b32 ${0": "not closed", ".long 0": "directives",
		"s_branch 4": `"4" is none`, "a:\na:": "defined twice", "v_mov_b32 ${0:c}, 0": "modifier",
	} {
		_, err := new(emit.Emitter).Function(asmFunc(t, text))
		if refusal, ok := errors.AsType[*ir.Error](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("%q: got %v, want an error with %s", text, err, want)
		}
	}
}

func BenchmarkFunction(b *testing.B) {
	const body = `global_load_b32 v4, v[2:3], off; v_add_f32 v5, v6, v7; v_mul_f32 v8, v5, v9; s_add_u32 s0, s0, 4; v_fma_f32 v9, v4, v8, v9
		v_cmp_lt_f32 vcc, v9, v5; v_cndmask_b32 v6, v5, v9, vcc; v_xor_b32 v7, v6, v8; v_alignbit_b32 v6, v7, v7, 7; v_rcp_f32 v7, v6;`
	for _, id := range []string{"gfx942", "gfx1100", "gfx1200"} {
		b.Run(id, func(b *testing.B) {
			tg, text := listingtest.Target(b, id), "top:;"+strings.Repeat(body, 100)+"s_cbranch_scc1 top; s_endpgm"
			if tg.Optimize = true; !tg.Wave64 {
				text = strings.ReplaceAll(text, "vcc", "vcc_lo")
			}
			f := fromText(b, tg, true, text)
			var e emit.Emitter
			for b.Loop() {
				if _, err := e.Function(f); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/1000, "ns/instruction")
		})
	}
}

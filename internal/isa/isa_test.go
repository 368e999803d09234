package isa_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/isatest"
)

var (
	gfx90a  = isa.Arch{Gen: isa.GFX90A, Wave64: true}
	gfx942  = isa.Arch{Gen: isa.GFX942, Wave64: true}
	gfx1030 = isa.Arch{Gen: isa.GFX103}
	gfx1100 = isa.Arch{Gen: isa.GFX11}
	gfx1200 = isa.Arch{Gen: isa.GFX12}
)

func parse(t testing.TB, a isa.Arch, line string) isa.Inst {
	t.Helper()
	in, err := isa.Parse(a, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return in
}

func encode(t testing.TB, a isa.Arch, in *isa.Inst) []byte {
	t.Helper()
	code, err := isa.Encode(a, nil, in)
	if err != nil {
		t.Fatalf("%s: %v", in.Text(a), err)
	}
	return code
}

// Every operation has legal instructions, which survive decoding, and printing and parsing.
func TestRoundTrip(t *testing.T) {
	const perOp = 4
	for _, a := range isatest.Archs() {
		t.Run(isatest.Name(a), func(t *testing.T) {
			t.Parallel()
			for _, op := range isatest.Ops(a) {
				insts := isatest.Legal(a, op, perOp)
				if len(insts) < perOp {
					t.Errorf("%v: only %d legal instructions", op, len(insts))
				}
				for _, in := range insts {
					roundTrip(t, a, encode(t, a, &in))
				}
			}
		})
	}
}

func roundTrip(t *testing.T, a isa.Arch, code []byte) {
	t.Helper()
	var in isa.Inst
	if n, err := isa.Decode(a, code, &in); n != len(code) {
		t.Fatalf("Decode(%x) = %d, %v", code, n, err)
	}
	if size, err := isa.Size(a, &in); size != len(code) {
		t.Fatalf("%s: Size = %d, %v, want %d", in.Text(a), size, err, len(code))
	}
	parsed := parse(t, a, in.Text(a))
	if again, viaText := encode(t, a, &in), encode(t, a, &parsed); !bytes.Equal(again, code) || !bytes.Equal(viaText, code) {
		t.Fatalf("%x is %s, which encodes as %x and, once parsed, as %x", code, in.Text(a), again, viaText)
	}
	if _, err := isa.Decode(a, code[:len(code)-1], &in); err == nil {
		t.Fatalf("%s decodes without its last byte", in.Text(a))
	}
}

// Whatever the decoder accepts of damaged instructions, the encoder and the parser accept too.
func TestDecodeDamaged(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, a := range isatest.Archs() {
		for _, op := range isatest.Ops(a) {
			code := encode(t, a, &isatest.Legal(a, op, 1)[0])
			code = append(code, make([]byte, isa.MaxSize)...)
			for range 4 {
				code[rng.IntN(8)] ^= 1 << rng.IntN(8)
				var in isa.Inst
				if _, err := isa.Decode(a, code, &in); err != nil {
					continue
				}
				if _, err := isa.Size(a, &in); err != nil && a.Gen.MaxVGPRs() > isa.BankSize {
					const highDestination = 1 << 6 // what seems to overlap may be in another bank
					in.ApplyBanks(highDestination)
					encode(t, a, &in)
				} else {
					roundTrip(t, a, encode(t, a, &in))
				}
			}
		}
	}
}

// No damaged line makes the parser panic, or gives what cannot be encoded.
func TestParseDamaged(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	const alphabet = "vsa019[]():,|- .x_\"é"
	for _, a := range []isa.Arch{gfx942, gfx1030, gfx1200} {
		for _, op := range isatest.Ops(a) {
			text := isatest.Legal(a, op, 1)[0].Text(a)
			at := rng.IntN(len(text))
			for _, line := range []string{text[:at], text[:at] + text[at+1:], text[:at] + string(alphabet[rng.IntN(len(alphabet))]) + text[at:]} {
				if in, err := isa.Parse(a, line); err == nil {
					encode(t, a, &in)
				}
			}
		}
	}
}

// The encoder's choice shows in the text.
func TestShortestEncoding(t *testing.T) {
	for _, c := range []struct {
		arch     isa.Arch
		in, want string
		size     int
	}{
		{gfx1100, "v_add_f32 v0, s1, v2", "v_add_f32_e32 v0, s1, v2", 4},
		{gfx1100, "v_add_f32 v0, v2, s1", "v_add_f32_e32 v0, s1, v2", 4},
		{gfx1100, "v_add_f32_e64 v0, v2, s1", "v_add_f32_e64 v0, v2, s1", 8},
		{gfx1100, "v_add_f32 v0, -v2, s1", "v_add_f32_e64 v0, -v2, s1", 8},
		{gfx1100, "v_sub_f32 v0, v2, 1.5", "v_subrev_f32_e32 v0, 0x3fc00000, v2", 8},
		{gfx1100, "v_lshlrev_b32 v0, v2, 1", "v_lshlrev_b32_e64 v0, v2, 1", 8},
		{gfx1100, "v_cmp_lt_i32 vcc_lo, v2, 7", "v_cmp_gt_i32_e32 vcc_lo, 7, v2", 4},
		{gfx1100, "v_cmp_nge_f32 vcc_lo, v2, 0", "v_cmp_nle_f32_e32 vcc_lo, 0, v2", 4},
		{gfx1100, "v_cmp_lt_i32 s0, 7, v2", "v_cmp_lt_i32_e64 s0, 7, v2", 8},
		{gfx1100, "v_cndmask_b32 v0, 0, v1", "v_cndmask_b32_e32 v0, 0, v1, vcc_lo", 4},
		{gfx1100, "v_cndmask_b32 v0, v1, 0, vcc_lo", "v_cndmask_b32_e64 v0, v1, 0, vcc_lo", 8},
		{gfx1100, "v_sub_co_ci_u32 v0, vcc_lo, v1, 0, vcc_lo", "v_subrev_co_ci_u32_e32 v0, vcc_lo, 0, v1, vcc_lo", 4},
		{gfx1100, "v_sub_f16 v0.h, v1.h, s2", "v_subrev_f16_e32 v0.h, s2, v1.h", 4},
		{gfx1100, "v_add_f16 v0, v128, v1", "v_add_f16_e64 v0.l, v128.l, v1.l", 8},
		{gfx1200, "v_add_f16 v0, v128, v1", "v_add_f16_e64 v0, v128, v1", 8},
		{gfx1030, "v_add_f16 v0, v128, v1", "v_add_f16_e32 v0, v128, v1", 4},
		{gfx1200, "v_add_f64 v[0:1], v[2:3], 1.0", "v_add_f64_e32 v[0:1], 1.0, v[2:3]", 4},
		{gfx90a, "v_sub_nc_u32 v0, v1, 0x1234", "v_subrev_u32_e32 v0, 0x1234, v1", 8},
		{gfx90a, "v_add_co_u32 v0, vcc, s0, v1", "v_add_co_u32_e32 v0, vcc, s0, v1", 4},
		{gfx1100, "v_add_co_u32 v0, vcc_lo, s0, v1", "v_add_co_u32 v0, vcc_lo, s0, v1", 8},
		{gfx1100, "s_load_dwordx2 s[0:1], s[2:3], 8 ; old name", "s_load_b64 s[0:1], s[2:3], 0x8", 8},
		{gfx1100, "s_add_u32 s0, s0, lit(0)", "s_add_u32 s0, s0, lit(0x0)", 8},
	} {
		in := parse(t, c.arch, c.in)
		if got, size := in.Text(c.arch), len(encode(t, c.arch, &in)); got != c.want || size != c.size {
			t.Errorf("%v: %s is %s in %d bytes, want %s in %d", c.arch.Gen, c.in, got, size, c.want, c.size)
		}
	}
}

// Each refusal has a near miss that is accepted.
func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		arch           isa.Arch
		bad, good, why string
	}{
		{gfx1100, "v_fma_f32 v0, s0, s1, s2", "v_fma_f32 v0, s0, s1, s0", "constant bus"},
		{gfx1100, "v_cndmask_b32 v0, s0, 0x99, s2", "v_cndmask_b32 v0, s0, 9, s2", "constant bus"},
		{gfx1100, "v_div_fmas_f32 v0, s0, s1, v0", "v_div_fmas_f32 v0, s0, v1, v0", "constant bus"},
		{gfx1100, "v_lshlrev_b64 v[0:1], s0, s[2:3]", "v_lshlrev_b64 v[0:1], 1, s[2:3]", "constant bus"},
		{gfx90a, "v_add_f32 v0, s0, s1", "v_add_f32 v0, s0, s0", "constant bus"},
		{gfx90a, "v_writelane_b32 v0, s0, s1", "v_writelane_b32 v0, s0, m0", "constant bus"},
		{gfx90a, "v_fma_f32 v0, 1.5, v1, v2", "v_fma_f32 v0, 2.0, v1, v2", "literal"},
		{gfx1100, "v_fma_f32 v0, 1.5, v1, 2.5", "v_fma_f32 v0, 1.5, v1, 1.5", "more than one literal"},
		{gfx1100, "v_add_f64 v[0:1], 0.1, v[2:3]", "v_add_f64 v[0:1], 1.5, v[2:3]", "literal"},
		{gfx1100, "s_mov_b64 s[0:1], -17", "s_mov_b64 s[0:1], -16", "literal"},
		{gfx1100, "s_mov_b64 s[1:2], 0", "s_mov_b64 s[2:3], 0", "aligned"},
		{gfx1100, "s_load_b128 s[2:5], s[0:1], 0", "s_load_b128 s[4:7], s[0:1], 0", "aligned"},
		{gfx90a, "ds_read_b64 v[1:2], v0", "ds_read_b64 a[2:3], v1", "aligned"},
		{gfx1100, "ds_load_b32 a0, v0", "ds_load_b64 v[1:2], v0", "no such register"},
		{gfx90a, "s_mov_b32 null, 0", "s_mov_b32 m0, 0", "no such register"},
		{gfx90a, "ds_write2_b32 v0, a1, v2", "ds_write2_b32 v0, a1, a2", "all AGPRs"},
		{gfx1100, "s_add_u32 s0, v0, 1", "s_add_u32 s0, s0, 1", "wrong kind"},
		{gfx1100, "v_cmp_eq_u32 vcc, v0, v1", "v_cmp_eq_u32 vcc_lo, v0, v1", "number of registers"},
		{gfx1100, "global_load_b32 v0, v1, off", "global_load_b32 v0, v[1:2], off", "number of registers"},
		{gfx1100, "global_load_b32 v0, v1, null", "global_load_b32 v0, v1, vcc", "wrong kind"},
		{gfx1100, "global_load_b32 v0, v1, s[0:1] offset:4096", "global_load_b32 v0, v1, s[0:1] offset:-4096", "out of range"},
		{gfx1030, "global_load_b32 v0, v1, s[0:1] offset:2048", "global_load_b32 v0, v1, s[0:1] offset:2047", "out of range"},
		{gfx1100, "flat_load_b32 v0, v[0:1] offset:-1", "flat_load_b32 v0, v[0:1] offset:4095", "out of range"},
		{gfx1100, "ds_load_b32 v0, v0 offset:65536", "ds_load_b32 v0, v0 offset:65535", "out of range"},
		{gfx90a, "scratch_load_dword v0, v0, s0", "scratch_load_dword v0, off, s0", "no encoding"},
		{gfx942, "global_load_dword v0, v[0:1], off dlc", "global_load_dword v0, v[0:1], off sc1", "lacks"},
		{gfx1100, "global_atomic_add_u32 v0, v[0:1], v2, off", "global_atomic_add_u32 v[0:1], v2, off", "atomic"},
		{gfx1100, "v_and_b32 v0, -v0, v1", "v_cndmask_b32 v0, -v0, v1, s0", "modifier"},
		{gfx1100, "v_div_scale_f32 v0, s0, |v0|, v1, v2", "v_div_scale_f32 v0, s0, -v0, v1, v2", "modifier"},
		{gfx1100, "v_mov_b32 v0, v1 src0_sel:BYTE_1", "v_mov_b32 v0, v1 row_shr:1", "modifier"},
		{gfx1100, "v_mov_b32 v0, v1 row_bcast:15", "v_mov_b32 v0, v1 row_share:15", "unknown modifier"},
		{gfx1100, "v_add_f32_e32 v0, s0, s1", "v_add_f32 v0, s0, s1", "no encoding"},
		{gfx1100, "v_fmaak_f16 v200, v0, v1, 1.5", "v_fmaak_f16 v100, v0, v1, 1.5", "no encoding"},
		{gfx1100, "v_mad_u64_u32 v[0:1], null, v1, v2, 0", "v_mad_u64_u32 v[0:1], null, v3, v2, 0", "overlaps"},
		{gfx1100, "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v6", "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v7", "pair"},
		{gfx1200, "s_barrier", "s_barrier_signal -1", "gfx1200 has no instruction s_barrier"},
		{gfx1100, "ds_cmpst_b32 v0, v1, v2", "ds_cmpstore_b32 v0, v2, v1", "has no instruction"},
		{gfx1100, "v_frobnicate v0", "v_nop", "unknown instruction"},
		{gfx1100, "s_branch next", "s_branch -1", "label"},
		{gfx1100, "v_mov_b32 v256, 0", "v_mov_b32 v255, 0", "expected a register"},
	} {
		parse(t, c.arch, c.good)
		if _, err := isa.Parse(c.arch, c.bad); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%v: %s: error %v, want one about %q", c.arch.Gen, c.bad, err, c.why)
		}
	}
}

func TestCompareAndStoreMeansOneThing(t *testing.T) {
	in := parse(t, gfx1100, "ds_cmpstore_rtn_b32 v0, v1, v2, v3")
	if got, want := in.Text(gfx1030), "ds_cmpst_rtn_b32 v0, v1, v3, v2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSymbols(t *testing.T) {
	in := isa.Inst{Op: isa.S_ADD_U32, Mods: isa.Mods{Literal: 2}}
	in.Dst[0], in.Src[0], in.Src[1] = isa.R(isa.S0, 1), isa.R(isa.S0, 1), isa.C(4)
	if code := encode(t, gfx1100, &in); len(code) != 8 || binary.LittleEndian.Uint32(code[4:]) != 4 {
		t.Errorf("a forced literal gives %x", code)
	}
	if got, want := string(isa.AppendSymbolic(gfx1100, nil, &in, "f@rel32@lo+4")), "s_add_u32 s0, s0, f@rel32@lo+4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	const branch = "s_cbranch_execz .LBB0_1"
	in, label, err := isa.ParseSymbolic(gfx1100, branch)
	if got := string(isa.AppendSymbolic(gfx1100, nil, &in, label)); got != branch || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, branch)
	}
}

func TestPair(t *testing.T) {
	for _, c := range []struct {
		arch                isa.Arch
		first, second, want string
	}{
		{gfx1100, "v_mov_b32 v0, 0", "v_mul_f32 v1, s0, v3", "v_dual_mov_b32 v0, 0 :: v_dual_mul_f32 v1, s0, v3"},
		{gfx1100, "v_and_b32 v0, 1, v1", "v_mov_b32 v1, 0", "v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 1, v1"},
		{gfx1100, "v_sub_f32 v0, v4, v5", "v_sub_f32 v1, v8, v9", "v_dual_subrev_f32 v0, v5, v4 :: v_dual_sub_f32 v1, v8, v9"},
		{gfx1100, "v_fmaak_f32 v0, v2, v3, 1.5", "v_mov_b32 v1, 1.5", "v_dual_fmaak_f32 v0, v2, v3, 0x3fc00000 :: v_dual_mov_b32 v1, 0x3fc00000"},
		{gfx1100, "v_mov_b32 v0, v4", "v_mov_b32 v1, v6", "v_dual_mov_b32 v0, v4 :: v_dual_add_nc_u32 v1, 0, v6"},
		{gfx1100, "v_mul_f32 v0, v4, v5", "v_mul_f32 v1, v6, v7", "v_dual_mul_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v6, v7"},
		{gfx1200, "v_mul_f32 v0, v4, v8", "v_mul_f32 v1, v6, v10", "v_dual_mul_f32 v0, v4, v8 :: v_dual_mul_f32 v1, v6, v10"},
		{gfx1200, "v_and_b32 v0, 1, v1", "v_mov_b32 v1, 0", ""},         // X would overwrite a source of Y
		{gfx1100, "v_mov_b32 v0, 0", "v_mov_b32 v1, v0", ""},            // dependent
		{gfx1100, "v_mov_b32 v0, 0", "v_mov_b32 v2, 0", ""},             // both even
		{gfx1100, "v_mul_f32 v0, v4, v8", "v_mul_f32 v1, v12, v16", ""}, // one bank
		{gfx1100, "v_mul_f32 v0, v4, v8", "v_mul_f32 v1, v6, v10", ""},  // one parity
		{gfx1100, "v_mov_b32 v0, 100", "v_mov_b32 v1, 101", ""},         // two literals
		{gfx1100, "v_and_b32 v0, 1, v2", "v_and_b32 v1, 1, v3", ""},     // neither can be X
		{gfx1100, "v_mov_b32 v0, 0", "v_mul_f32 v1, -v2, v3", ""},       // a modifier
		{gfx1100, "v_mov_b32 v0, 0", "v_cndmask_b32 v1, 0, v3, s0", ""}, // not VCC
		{gfx1100, "v_fmac_f32 v0, v4, v5", "v_fmamk_f32 v1, v6, 1.5, v8", ""},
		{gfx1030, "v_mov_b32 v0, 0", "v_mov_b32 v1, 0", ""},
		{isa.Arch{Gen: isa.GFX11, Wave64: true}, "v_mov_b32 v0, 0", "v_mov_b32 v1, 0", ""},
	} {
		first, second := parse(t, c.arch, c.first), parse(t, c.arch, c.second)
		got := ""
		if pair, ok := isa.Pair(c.arch, &first, &second); ok {
			got = pair.Text(c.arch)
		}
		if got != c.want {
			t.Errorf("%v: %s and %s give %q, want %q", c.arch.Gen, c.first, c.second, got, c.want)
		}
	}
}

func TestConstants(t *testing.T) {
	for _, c := range []struct {
		bits            uint64
		typ             isa.Type
		inline, literal bool
	}{
		{64, isa.B32, true, true}, {65, isa.B32, false, true},
		{0xfffffff0, isa.B32, true, true}, {0xffffffef, isa.B32, false, true},
		{0x3f800000, isa.B32, true, true}, {0x80000000, isa.F32, false, true},
		{0x3c00, isa.F16, true, true}, {0x3c00, isa.B16, false, true}, {0xffff, isa.B16, true, true},
		{0x3c00, isa.PkF16, true, true}, {0x3c003c00, isa.PkF16, false, true}, {0xffff, isa.Pk16, false, true},
		{0xffffffff, isa.B64, false, true}, {1<<64 - 1, isa.B64, true, false}, {1 << 32, isa.B64, false, false},
		{0x80000000, isa.I64, false, false}, {1<<64 - 17, isa.I64, false, false},
		{0x3ff0 << 48, isa.F64, true, true}, {0x3ff8 << 48, isa.F64, false, true}, {0x3ff8<<48 + 1, isa.F64, false, false},
	} {
		if inline, literal := isa.IsInline(c.bits, c.typ), isa.FitsLiteral(c.bits, c.typ); inline != c.inline || literal != c.literal {
			t.Errorf("%#x of type %d: inline %t, literal %t", c.bits, c.typ, inline, literal)
		}
	}
}

// The expected bytes are llvm-mc's.
func TestImmediates(t *testing.T) {
	wait := isa.Waitcnt{VM: 35, Exp: isa.NoWait, LGKM: 20}
	for _, c := range []struct {
		arch isa.Arch
		op   isa.Op
		imm  int32
		want string
	}{
		{gfx90a, isa.S_WAITCNT, wait.Pack(isa.GFX90A), "738f8cbf"},
		{gfx1030, isa.S_WAITCNT, wait.Pack(isa.GFX103), "73948cbf"},
		{gfx1100, isa.S_WAITCNT, wait.Pack(isa.GFX11), "478d89bf"},
		{gfx1200, isa.S_WAIT_LOADCNT_DSCNT, isa.PackWithDS(1, 2), "0201c8bf"},
		{gfx1100, isa.S_WAITCNT_DEPCTR, int32(isa.NoDepctr.With(isa.VaVdst, 0)), "9f0f88bf"},
		{gfx1100, isa.S_DELAY_ALU, isa.DelayALU(isa.VALUDep1, 1, isa.SALUCycle1), "910487bf"},
	} {
		in := isa.Inst{Op: c.op, Mods: isa.Mods{Offset: c.imm}}
		if got := hex.EncodeToString(encode(t, c.arch, &in)); got != c.want {
			t.Errorf("%s is %s, want %s", in.Text(c.arch), got, c.want)
		}
	}
}

// typical returns a mix of the instructions that kernels are made of.
func typical(t testing.TB) (insts []isa.Inst, code []byte) {
	for line := range strings.Lines(`s_load_b128 s[0:3], s[4:5], 0x10
		s_waitcnt lgkmcnt(0)
		s_and_b32 s0, s0, 0xffff
		v_add_nc_u32 v1, v0, s0
		v_xor_b32 v1, v2, v3
		v_cmp_gt_u32 vcc_lo, s1, v1
		v_add3_u32 v2, v1, v4, 0x5a827999
		v_fma_f32 v2, -v1, v4, 1.0
		global_load_b32 v3, v1, s[2:3] offset:16
		ds_store_b32 v0, v3 offset:256`) {
		insts = append(insts, parse(t, gfx1100, strings.TrimSpace(line)))
		code = append(code, encode(t, gfx1100, &insts[len(insts)-1])...)
	}
	return insts, code
}

func TestNoAllocation(t *testing.T) {
	insts, code := typical(t)
	insts = append(insts, isa.Inst{Op: isa.V_ADD_F32}) // errors cost nothing either
	buf := make([]byte, 0, isa.MaxSize)
	if n := testing.AllocsPerRun(10, func() {
		for i := range insts {
			buf, _ = isa.Encode(gfx1100, buf[:0], &insts[i])
		}
		var in isa.Inst
		_, _ = isa.Decode(gfx1100, code, &in)
		_, _ = isa.Pair(gfx1100, &insts[3], &insts[4])
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkEncode(b *testing.B) {
	insts, buf := typical(b)
	for i := 0; b.Loop(); i++ {
		buf, _ = isa.Encode(gfx1100, buf[:0], &insts[i%len(insts)])
	}
}

func BenchmarkDecode(b *testing.B) {
	_, code := typical(b)
	var in isa.Inst
	for at := 0; b.Loop(); at %= len(code) {
		n, _ := isa.Decode(gfx1100, code[at:], &in)
		at += n
	}
}

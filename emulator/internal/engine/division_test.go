package engine

import (
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
)

// The sequences are the ones that llc emits for a correctly rounded division.
const (
	divideSingle = `v_div_scale_f32 v6, null, v4, v4, v2; v_div_scale_f32 v8, vcc_lo, v2, v4, v2; v_rcp_f32 v10, v6
		v_fma_f32 v12, -v6, v10, 1.0; v_fmac_f32 v10, v12, v10; v_mul_f32 v12, v8, v10; v_fma_f32 v14, -v6, v12, v8
		v_fmac_f32 v12, v14, v10; v_fma_f32 v6, -v6, v12, v8; v_div_fmas_f32 v6, v6, v10, v12; v_div_fixup_f32 v6, v6, v4, v2`
	divideDouble = `v_div_scale_f64 v[6:7], null, v[4:5], v[4:5], v[2:3]; v_div_scale_f64 v[8:9], vcc_lo, v[2:3], v[4:5], v[2:3]
		v_rcp_f64 v[10:11], v[6:7]; v_fma_f64 v[12:13], -v[6:7], v[10:11], 1.0; v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]
		v_fma_f64 v[12:13], -v[6:7], v[10:11], 1.0; v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]; v_mul_f64 v[12:13], v[8:9], v[10:11]
		v_fma_f64 v[6:7], -v[6:7], v[12:13], v[8:9]; v_div_fmas_f64 v[6:7], v[6:7], v[10:11], v[12:13]; v_div_fixup_f64 v[6:7], v[6:7], v[4:5], v[2:3]`
)

func TestDivisionSequenceIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for f, text := range map[*alu.Format]string{&alu.Single: divideSingle, &alu.Double: divideDouble} {
		w := newBareWave(t, "gfx1100", text)
		get := func(reg, lane int) float64 {
			return f.Widen((uint64(w.v[reg+1][lane])<<32 | uint64(w.v[reg][lane])) & (f.SignBit()<<1 - 1))
		}
		for range 5000 {
			for lane := range 32 {
				for _, reg := range []int{2, 4} {
					v := edgeFloat(r, f)
					w.v[reg][lane], w.v[reg+1][lane] = uint32(v), uint32(v>>32)
				}
			}
			w.run()
			for lane := range 32 {
				num, den, got := get(2, lane), get(4, lane), get(6, lane)
				if want := f.Rounded(num / den); alu.AsValue(got) != alu.AsValue(want) && (got == got || want == want) {
					t.Fatalf("f%d: %x / %x = %x, want %x", f.Bits, num, den, got, want)
				}
			}
		}
	}
}

func BenchmarkArithmetic(b *testing.B) {
	for name, text := range map[string]string{
		"int":    "v_add_nc_u32 v1, s2, v0; v_xor_b32 v2, v1, v0; v_alignbit_b32 v3, v2, v2, 7; v_add3_u32 v4, v1, v2, v3",
		"single": "v_cvt_f32_u32 v1, v0; v_mul_f32 v2, 0.5, v1; v_fma_f32 v3, v2, v2, v1; v_add_f32 v4, v3, v2",
		"scalar": "s_add_u32 s8, s8, 1; s_addc_u32 s9, s9, 0; s_cmp_lt_u32 s8, s9; s_cselect_b32 s10, s8, s9",
	} {
		b.Run(name, func(b *testing.B) {
			w := newBareWave(b, "gfx1100", text)
			for b.Loop() {
				w.run()
			}
		})
	}
}

// edgeFloat returns the bits of a random number, often at an edge of the format.
func edgeFloat(r *rand.Rand, f *alu.Format) uint64 {
	top := f.Infinity() >> f.Fraction
	exp := [...]uint64{0, r.Uint64N(top), r.Uint64N(top), r.Uint64N(4), top - r.Uint64N(4), top/2 + r.Uint64N(4)}[r.IntN(6)]
	ones := uint64(1)<<f.Fraction - 1
	fraction := [...]uint64{0, ones, r.Uint64() & ones, r.Uint64() & ones, r.Uint64() & ones >> r.UintN(uint(f.Fraction))}[r.IntN(5)]
	return r.Uint64N(2)*f.SignBit() | exp<<f.Fraction | fraction
}

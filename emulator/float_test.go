package emulator

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

// edgeFloat returns the bits of a random number, often at an edge of the format.
func edgeFloat(r *rand.Rand, f *format) uint64 {
	top := f.infinity() >> f.fraction
	exp := [...]uint64{0, r.Uint64N(top), r.Uint64N(top), r.Uint64N(4), top - r.Uint64N(4), top/2 + r.Uint64N(4)}[r.IntN(6)]
	ones := uint64(1)<<f.fraction - 1
	fraction := [...]uint64{0, ones, r.Uint64() & ones, r.Uint64() & ones, r.Uint64() & ones >> r.UintN(uint(f.fraction))}[r.IntN(5)]
	return r.Uint64N(2)*f.signBit() | exp<<f.fraction | fraction
}

func TestHalfConversions(t *testing.T) {
	for v := range uint64(1 << 16) {
		x, want := half.widen(v), float64(float16.Frombits(uint16(v)).Float32())
		if x != want && x == x || half.narrow(x) != v {
			t.Fatalf("%#x widens to %v, want %v, and narrows to %#x", v, x, want, half.narrow(x))
		}
	}
}

// nearestFloat rounds by searching the format's ordered bit patterns, which shares nothing with narrow.
func nearestFloat(f *format, x *big.Rat) uint64 {
	value := func(v uint64) *big.Rat {
		if v == f.infinity() {
			return new(big.Rat).SetInt(new(big.Int).Lsh(big.NewInt(1), uint(2-f.minExp)))
		}
		return new(big.Rat).SetFloat64(f.widen(v))
	}
	size := new(big.Rat).Abs(x)
	var under uint64
	for step := f.signBit() >> 1; step > 0; step >>= 1 {
		if v := under + step; v < f.infinity() && value(v).Cmp(size) <= 0 {
			under = v
		}
	}
	side := new(big.Rat).Sub(size, value(under)).Cmp(new(big.Rat).Sub(value(under+1), size))
	up := [...]bool{side > 0 || side == 0 && under&1 == 1, x.Sign() > 0, x.Sign() < 0, false}[f.round]
	return under + uint64(bit(up && value(under).Cmp(size) != 0)) | uint64(bit(x.Sign() < 0))*f.signBit()
}

func TestFMAIsCorrectlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range []format{half, single, double} {
		for i := range 3000 {
			f.round = uint8(i % 4)
			a, b, c := f.widen(edgeFloat(r, &f)), f.widen(edgeFloat(r, &f)), f.widen(edgeFloat(r, &f))
			if i%3 == 0 {
				c = -f.rounded(a * b)
			}
			if !isFinite(a) || !isFinite(b) || !isFinite(c) {
				continue
			}
			exact := new(big.Rat).SetFloat64(a)
			exact.Mul(exact, new(big.Rat).SetFloat64(b)).Add(exact, new(big.Rat).SetFloat64(c))
			if got, want := f.narrow(f.fma(a, b, c)), nearestFloat(&f, exact); exact.Sign() != 0 && got != want {
				t.Fatalf("f%d, mode %d: fma(%x, %x, %x) = %#x, want %#x", f.bits, f.round, a, b, c, got, want)
			}
		}
	}
}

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
	for f, text := range map[*format]string{&single: divideSingle, &double: divideDouble} {
		w := newBareWave(t, "gfx1100", text)
		get := func(reg, lane int) float64 {
			return f.widen((uint64(w.v[reg+1][lane])<<32 | uint64(w.v[reg][lane])) & (f.signBit()<<1 - 1))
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
				if want := f.rounded(num / den); asValue(got) != asValue(want) && (got == got || want == want) {
					t.Fatalf("f%d: %x / %x = %x, want %x", f.bits, num, den, got, want)
				}
			}
		}
	}
}

func TestTrigPreop(t *testing.T) {
	if got, want := fmt.Sprintf("%x", twoOverPi()), "145f306dc9c882a53f84eafa3ea69bb81"; got[:len(want)] != want {
		t.Errorf("2/π starts with %s, want %s", got[:len(want)], want)
	}
	// The segments reduce a huge angle as the math package does.
	for _, x := range []float64{3, 1e22, 0x1.23456789abcdep500, 1e300} {
		quarters := new(big.Float).SetPrec(400)
		for segment := range 3 {
			quarters.Add(quarters, big.NewFloat(trigPreop(&double, x, float64(segment), 0)))
		}
		quarters.Mul(quarters, big.NewFloat(choose(double.exponent(x) >= 1968, x*0x1p-128, x)))
		turns := quarters.SetMantExp(quarters, -2)
		whole, _ := turns.Int(nil)
		angle, _ := turns.Sub(turns, new(big.Float).SetInt(whole)).Float64()
		if got, want := sinTurns(angle), math.Sin(x); math.Abs(got-want) > 1e-14 {
			t.Errorf("sin(%g) = %v, want %v", x, got, want)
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

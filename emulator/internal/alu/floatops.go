package alu

import (
	"math"
	"math/big"
	"sync"
)

// floatOps gives the meaning of the floating-point operations, for every width
// and for the scalar, vector and packed forms alike. Operations that hardware
// only approximates are rounded from a double here.
var floatOps = []Operation{
	{Stems: "add", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.Add(a, b) }},
	{Stems: "sub", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.Add(a, -b) }},
	{Stems: "subrev", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.Add(b, -a) }},
	{Stems: "mul", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.mul(a, b) }},
	{Stems: "fma fmaak fmamk fma_legacy", Sources: "TTT", Floats: (*Format).FMA},
	{Stems: "fmac", Sources: "TTd", Floats: (*Format).FMA},
	{Stems: "mad madak madmk mad_legacy", Sources: "TTT", Denormals: Flushed, Floats: unfusedMAD},
	{Stems: "mac", Sources: "TTd", Denormals: Flushed, Floats: unfusedMAD},
	{Stems: "mul_dx9_zero", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return choose(a == 0 || b == 0, 0, f.mul(a, b)) }},
	{Stems: "fma_dx9_zero", Sources: "TTT", Floats: fmaDX9},
	{Stems: "fmac_dx9_zero", Sources: "TTd", Floats: fmaDX9},
	{Stems: "fma_mix", Sources: "TTT", Shape: Mixed, Floats: (*Format).FMA},
	{Stems: "fma_mixlo", Sources: "TTT", Shape: Mixed, Floats: singleFMA},
	{Stems: "fma_mixhi", Sources: "TTT", Shape: MixedHigh, Floats: singleFMA},

	{Stems: "min min_num", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.MinNum(a, b) }},
	{Stems: "max max_num", Sources: "TT", Floats: func(f *Format, a, b, _ float64) float64 { return f.MaxNum(a, b) }},
	{Stems: "min3 min3_num", Sources: "TTT", Floats: func(f *Format, a, b, c float64) float64 { return f.MinNum(f.MinNum(a, b), c) }},
	{Stems: "max3 max3_num", Sources: "TTT", Floats: func(f *Format, a, b, c float64) float64 { return f.MaxNum(f.MaxNum(a, b), c) }},
	{Stems: "minmax", Sources: "TTT", Floats: func(f *Format, a, b, c float64) float64 { return f.MaxNum(f.MinNum(a, b), c) }},
	{Stems: "maxmin", Sources: "TTT", Floats: func(f *Format, a, b, c float64) float64 { return f.MinNum(f.MaxNum(a, b), c) }},
	{Stems: "med3", Sources: "TTT", Floats: floatMedian},
	{Stems: "minimum", Sources: "TT", Floats: func(_ *Format, a, b, _ float64) float64 { return min(a, b) }},
	{Stems: "maximum", Sources: "TT", Floats: func(_ *Format, a, b, _ float64) float64 { return max(a, b) }},
	{Stems: "minimum3", Sources: "TTT", Floats: func(_ *Format, a, b, c float64) float64 { return min(a, b, c) }},
	{Stems: "maximum3", Sources: "TTT", Floats: func(_ *Format, a, b, c float64) float64 { return max(a, b, c) }},
	{Stems: "minimummaximum", Sources: "TTT", Floats: func(_ *Format, a, b, c float64) float64 { return max(min(a, b), c) }},
	{Stems: "maximumminimum", Sources: "TTT", Floats: func(_ *Format, a, b, c float64) float64 { return min(max(a, b), c) }},

	{Stems: "trunc", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.Trunc(a) }},
	{Stems: "ceil", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.Ceil(a) }},
	{Stems: "floor cvt_floor", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.Floor(a) }},
	{Stems: "rndne", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.RoundToEven(a) }},
	{Stems: "fract", Sources: "T", Floats: func(f *Format, a, _, _ float64) float64 {
		return min(f.Add(a, -math.Floor(a)), 1-pow2(-int(f.Fraction)-1))
	}},
	{Stems: "ldexp", Sources: "Ti", Floats: func(f *Format, a, b, _ float64) float64 { return f.ldexp(a, int(b)) }},
	{Stems: "frexp_mant", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { m, _ := math.Frexp(a); return m }},
	{Stems: "frexp_exp", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { _, e := math.Frexp(a); return float64(e) }},

	{Stems: "rcp rcp_iflag", Sources: "T", Denormals: FlushedInSingle, Floats: func(_ *Format, a, _, _ float64) float64 { return 1 / a }},
	{Stems: "sqrt", Sources: "T", Denormals: FlushedInSingle, Floats: func(_ *Format, a, _, _ float64) float64 { return math.Sqrt(a) }},
	{Stems: "rsq", Sources: "T", Denormals: FlushedInSingle, Floats: func(_ *Format, a, _, _ float64) float64 { return 1 / math.Sqrt(a) }},
	{Stems: "exp exp_legacy", Sources: "T", Denormals: FlushedInSingle, Floats: func(_ *Format, a, _, _ float64) float64 { return math.Exp2(a) }},
	{Stems: "log log_legacy", Sources: "T", Denormals: FlushedInSingle, Floats: func(_ *Format, a, _, _ float64) float64 { return math.Log(a) * math.Log2E }},
	{Stems: "tanh", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.Tanh(a) }},
	{Stems: "sin", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return sinTurns(a) }},
	{Stems: "cos", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return sinTurns(0.25 - math.Abs(math.Remainder(a, 1))) }},

	{Stems: "div_scale", Sources: "TTT", Floats: divScale, Flag: divScaleFlag},
	{Stems: "div_fmas", Sources: "TTT", Denormals: KeptInSources, Floats: (*Format).FMA, UnderVCC: scaledFMA},
	{Stems: "div_fixup div_fixup_legacy", Sources: "TTT", PicksNaN: true, Floats: divFixup},
	{Stems: "trig_preop", Sources: "Tu", Floats: trigPreop},

	{Stems: "cubeid", Sources: "TTT", Floats: func(_ *Format, x, y, z float64) float64 { return cubeFace(x, y, z)[0] }},
	{Stems: "cubesc", Sources: "TTT", Floats: func(_ *Format, x, y, z float64) float64 { return cubeFace(x, y, z)[1] }},
	{Stems: "cubetc", Sources: "TTT", Floats: func(_ *Format, x, y, z float64) float64 { return cubeFace(x, y, z)[2] }},
	{Stems: "cubema", Sources: "TTT", Floats: func(_ *Format, x, y, z float64) float64 { return cubeFace(x, y, z)[3] }},

	// The operand types do the work of a conversion.
	{Stems: "cvt", Sources: "T", Floats: sameFloat},
	// The manuals do not say which rounding field applies. AMD's compiler sets that of doubles.
	{Stems: "v_cvt_f32_f64", Sources: "T", RoundsAsSource: true, Floats: sameFloat},
	{Stems: "cvt_hi", Sources: "H", Floats: sameFloat},
	{Stems: "cvt_pk", Sources: "T", Shape: Paired, Floats: sameFloat},
	{Stems: "cvt_pk_rtz", Sources: "T", Shape: Paired, RoundsToZero: true, Floats: sameFloat},
	{Stems: "pack", Sources: "T", Shape: Paired, Result: F16, Floats: sameFloat},
	{Stems: "cvt_nearest", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return math.Floor(a + 0.5) }},
	{Stems: "cvt_off", Sources: "T", Floats: func(_ *Format, a, _, _ float64) float64 { return a / 16 }},
	{Stems: "v_cvt_norm_i16_f16", Sources: "T", Floats: signedNorm},
	{Stems: "v_cvt_norm_u16_f16", Sources: "T", Floats: unsignedNorm},
	{Stems: "v_cvt_pk_norm_i16_f16 v_cvt_pk_norm_i16_f32", Sources: "T", Shape: Paired, Floats: signedNorm},
	{Stems: "v_cvt_pk_norm_u16_f16 v_cvt_pk_norm_u16_f32", Sources: "T", Shape: Paired, Floats: unsignedNorm},
	{Stems: "v_cvt_f32_ubyte0", Sources: "u", Result: F32, Floats: func(_ *Format, a, _, _ float64) float64 { return float64(uint32(a) & 0xff) }},
	{Stems: "v_cvt_f32_ubyte1", Sources: "u", Result: F32, Floats: func(_ *Format, a, _, _ float64) float64 { return float64(uint32(a) >> 8 & 0xff) }},
	{Stems: "v_cvt_f32_ubyte2", Sources: "u", Result: F32, Floats: func(_ *Format, a, _, _ float64) float64 { return float64(uint32(a) >> 16 & 0xff) }},
	{Stems: "v_cvt_f32_ubyte3", Sources: "u", Result: F32, Floats: func(_ *Format, a, _, _ float64) float64 { return float64(uint32(a) >> 24) }},
	{Stems: "v_cvt_pk_u8_f32", Sources: "Tuu", Result: U32, Floats: func(_ *Format, a, b, c float64) float64 {
		at := uint32(b) & 3 * 8
		return float64(uint32(c)&^(0xff<<at) | uint32(Number{Unsigned, 8}.Truncate(math.RoundToEven(a)))<<at)
	}},
}

func sameFloat(_ *Format, a, _, _ float64) float64 { return a }

func unfusedMAD(f *Format, a, b, c float64) float64 { return f.Add(f.Rounded(a*b), c) }

func fmaDX9(f *Format, a, b, c float64) float64 { return choose(a == 0 || b == 0, c, f.FMA(a, b, c)) }

// singleFMA rounds to single precision first, as the half results of v_fma_mix do.
func singleFMA(f *Format, a, b, c float64) float64 {
	s := Single
	s.Round = f.Round
	return s.Rounded(s.FMA(a, b, c))
}

// floatMedian puts -0 below +0. The manuals compare with ==, which cannot tell
// them apart, but hardware does (llvm-project#201896).
func floatMedian(f *Format, a, b, c float64) float64 {
	if a != a || b != b || c != c {
		return f.MinNum(f.MinNum(a, b), c)
	}
	return max(min(a, b), min(max(a, b), c))
}

func signedNorm(_ *Format, a, _, _ float64) float64 {
	return math.RoundToEven(max(a, -1) * math.MaxInt16)
}

func unsignedNorm(_ *Format, a, _, _ float64) float64 { return math.RoundToEven(a * math.MaxUint16) }

// sinTurns returns the sine of an angle in turns. Reducing the angle before it
// is multiplied by 2π keeps the zeros exact.
func sinTurns(x float64) float64 {
	if x == 0 {
		return x
	}
	x -= math.Round(x)
	if math.Abs(x) > 0.25 {
		x = math.Copysign(0.5, x) - x
	}
	return math.Sin(2 * math.Pi * x)
}

// cubeFace returns a direction's cube-map face, its S and T coordinates there
// and twice its major axis.
func cubeFace(x, y, z float64) [4]float64 {
	switch {
	case math.Abs(z) >= math.Abs(x) && math.Abs(z) >= math.Abs(y):
		return choose(z < 0, [4]float64{5, -x, -y, 2 * z}, [4]float64{4, x, -y, 2 * z})
	case math.Abs(y) >= math.Abs(x):
		return choose(y < 0, [4]float64{3, x, -z, 2 * y}, [4]float64{2, x, z, 2 * y})
	}
	return choose(x < 0, [4]float64{1, z, -y, 2 * x}, [4]float64{0, -z, -y, 2 * x})
}

// divisionStep is the power of two by which a division is scaled.
func (f *Format) divisionStep() int { return int(f.Bits) * 2 }

// divisionScales returns the powers of two by which to scale a denominator and
// a numerator so that no step of the Newton-Raphson division is denormal.
//
// The manuals' pseudocode scales a huge denominator up where the quotient is
// denormal, and has v_div_fmas multiply by one fixed factor. No division could
// work so. The directions here are the ones that make the sequence exact.
func (f *Format) divisionScales(den, num float64) (denScale, numScale int) {
	step, tiny := f.divisionStep(), f.smallestNormal()
	hugeDen, tinyQuotient := math.Abs(den) > 1/tiny, math.Abs(num/den) < tiny
	switch {
	case f.exponent(num)-f.exponent(den) >= choose(f.Bits == 64, 768, 96):
		return step, 0
	case math.Abs(den) < tiny:
		return step, step
	case hugeDen && tinyQuotient:
		return -step, 0
	case hugeDen:
		return -step, -step
	case tinyQuotient:
		return 0, step
	case f.exponent(num) <= choose(f.Bits == 64, 53, 23):
		return step, step
	}
	return 0, 0
}

func divScale(f *Format, x, den, num float64) float64 {
	if den == 0 || num == 0 {
		return math.NaN()
	}
	denScale, numScale := f.divisionScales(den, num)
	return math.Ldexp(x, choose(math.Abs(x) == math.Abs(den), denScale, numScale))
}

// divScaleFlag reports whether the quotient has to be scaled back.
func divScaleFlag(n Number, _, den, num, _ int64) bool {
	denScale, numScale := PlainFormat(n).divisionScales(AsFloat(den), AsFloat(num))
	return denScale != numScale && AsFloat(den) != 0 && AsFloat(num) != 0
}

// scaledFMA undoes divScale: a large quotient c was scaled down, a small one up.
func scaledFMA(f *Format, a, b, c float64) float64 {
	scale := choose(math.Abs(c) >= 1, f.divisionStep(), -f.divisionStep())
	if f.Bits == 64 && isFinite(a) && isFinite(b) && isFinite(c) {
		return f.exactFMA(a, b, c, scale)
	}
	return f.FMA(a, b, c) * pow2(scale)
}

func divFixup(f *Format, quotient, den, num float64) float64 {
	sign := choose(math.Signbit(den) != math.Signbit(num), -1.0, 1.0)
	switch {
	case num != num:
		return Quiet(num)
	case den != den:
		return Quiet(den)
	case den == 0 && num == 0, !isFinite(den) && !isFinite(num):
		return math.Float64frombits(DefaultNaN)
	case !isOrdinary(den) || !isOrdinary(num):
		return num / den
	case f.exponent(num)-f.exponent(den) < f.minExp-int(f.Fraction)-1:
		return f.ldexp(sign, math.MinInt16) // underflow, as the mode rounds it
	case !isFinite(quotient):
		return f.ldexp(sign, math.MaxInt16)
	}
	return math.Copysign(quotient, sign)
}

// trigPreop returns the 53 bits of 2/π that a step of x's range reduction needs.
func trigPreop(f *Format, x, segment, _ float64) float64 {
	exp := f.exponent(x)
	skipped := int(segment)&31*53 + max(exp-1077, 0)
	var digits uint64
	for i := range 53 {
		digits <<= 1
		if at := twoOverPiBits - 1 - skipped - i; at >= 0 {
			digits |= uint64(twoOverPi().Bit(at))
		}
	}
	scale := choose(exp >= 1968, 128, 0) - 53 - skipped
	if lost := -1074 - scale; lost > 0 { // round a denormal towards zero
		digits = digits >> lost << lost
	}
	return math.Ldexp(float64(digits), scale)
}

const twoOverPiBits = 1201

var twoOverPiCache struct {
	sync.Once
	digits *big.Int
}

// twoOverPi returns the leading fraction bits of 2/π, by Machin's formula.
func twoOverPi() *big.Int {
	c := &twoOverPiCache
	c.Do(func() {
		const precision = twoOverPiBits + 64
		pi := new(big.Int).Lsh(arccot(5, precision), 4)
		pi.Sub(pi, new(big.Int).Lsh(arccot(239, precision), 2))
		c.digits = new(big.Int).Lsh(big.NewInt(2), precision+twoOverPiBits)
		c.digits.Quo(c.digits, pi)
	})
	return c.digits
}

// arccot returns arctan(1/x) in fixed point.
func arccot(x int64, precision uint) *big.Int {
	sum, power := new(big.Int), new(big.Int).Lsh(big.NewInt(1), precision)
	power.Quo(power, big.NewInt(x))
	for k := int64(1); power.Sign() != 0; k += 2 {
		sum.Add(sum, new(big.Int).Quo(power, big.NewInt(k)))
		power.Quo(power, big.NewInt(-x*x))
	}
	return sum
}

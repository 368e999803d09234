package emulator

import (
	"math"
	"math/big"
	"sync"
)

// floatOps gives the meaning of the floating-point operations, for every width
// and for the scalar, vector and packed forms alike. Operations that hardware
// only approximates are rounded from a double here.
var floatOps = []operation{
	{stems: "add", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.add(a, b) }},
	{stems: "sub", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.add(a, -b) }},
	{stems: "subrev", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.add(b, -a) }},
	{stems: "mul", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.mul(a, b) }},
	{stems: "fma fmaak fmamk fma_legacy", sources: "TTT", floats: (*format).fma},
	{stems: "fmac", sources: "TTd", floats: (*format).fma},
	{stems: "mad madak madmk mad_legacy", sources: "TTT", denormals: flushed, floats: unfusedMAD},
	{stems: "mac", sources: "TTd", denormals: flushed, floats: unfusedMAD},
	{stems: "mul_dx9_zero", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return choose(a == 0 || b == 0, 0, f.mul(a, b)) }},
	{stems: "fma_dx9_zero", sources: "TTT", floats: fmaDX9},
	{stems: "fmac_dx9_zero", sources: "TTd", floats: fmaDX9},
	{stems: "fma_mix", sources: "TTT", shape: mixed, floats: (*format).fma},
	{stems: "fma_mixlo", sources: "TTT", shape: mixed, floats: singleFMA},
	{stems: "fma_mixhi", sources: "TTT", shape: mixedHigh, floats: singleFMA},

	{stems: "min", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.minNum(a, b) }},
	{stems: "max", sources: "TT", floats: func(f *format, a, b, _ float64) float64 { return f.maxNum(a, b) }},
	{stems: "min3", sources: "TTT", floats: func(f *format, a, b, c float64) float64 { return f.minNum(f.minNum(a, b), c) }},
	{stems: "max3", sources: "TTT", floats: func(f *format, a, b, c float64) float64 { return f.maxNum(f.maxNum(a, b), c) }},
	{stems: "minmax", sources: "TTT", floats: func(f *format, a, b, c float64) float64 { return f.maxNum(f.minNum(a, b), c) }},
	{stems: "maxmin", sources: "TTT", floats: func(f *format, a, b, c float64) float64 { return f.minNum(f.maxNum(a, b), c) }},
	{stems: "med3", sources: "TTT", floats: floatMedian},
	{stems: "minimum", sources: "TT", floats: func(_ *format, a, b, _ float64) float64 { return min(a, b) }},
	{stems: "maximum", sources: "TT", floats: func(_ *format, a, b, _ float64) float64 { return max(a, b) }},
	{stems: "minimum3", sources: "TTT", floats: func(_ *format, a, b, c float64) float64 { return min(a, b, c) }},
	{stems: "maximum3", sources: "TTT", floats: func(_ *format, a, b, c float64) float64 { return max(a, b, c) }},
	{stems: "minimummaximum", sources: "TTT", floats: func(_ *format, a, b, c float64) float64 { return max(min(a, b), c) }},
	{stems: "maximumminimum", sources: "TTT", floats: func(_ *format, a, b, c float64) float64 { return min(max(a, b), c) }},

	{stems: "trunc", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return math.Trunc(a) }},
	{stems: "ceil", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return math.Ceil(a) }},
	{stems: "floor cvt_floor", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return math.Floor(a) }},
	{stems: "rndne", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return math.RoundToEven(a) }},
	{stems: "fract", sources: "T", floats: func(f *format, a, _, _ float64) float64 {
		return min(f.add(a, -math.Floor(a)), 1-pow2(-int(f.fraction)-1))
	}},
	{stems: "ldexp", sources: "TI", floats: func(f *format, a, b, _ float64) float64 { return f.ldexp(a, int(b)) }},
	{stems: "frexp_mant", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { m, _ := math.Frexp(a); return m }},
	{stems: "frexp_exp", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { _, e := math.Frexp(a); return float64(e) }},

	{stems: "rcp rcp_iflag", sources: "T", denormals: flushedInSingle, floats: func(_ *format, a, _, _ float64) float64 { return 1 / a }},
	{stems: "sqrt", sources: "T", denormals: flushedInSingle, floats: func(_ *format, a, _, _ float64) float64 { return math.Sqrt(a) }},
	{stems: "rsq", sources: "T", denormals: flushedInSingle, floats: func(_ *format, a, _, _ float64) float64 { return 1 / math.Sqrt(a) }},
	{stems: "exp exp_legacy", sources: "T", denormals: flushedInSingle, floats: func(_ *format, a, _, _ float64) float64 { return math.Exp2(a) }},
	{stems: "log log_legacy", sources: "T", denormals: flushedInSingle, floats: func(_ *format, a, _, _ float64) float64 { return math.Log(a) * math.Log2E }},
	{stems: "sin", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return sinTurns(a) }},
	{stems: "cos", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return sinTurns(0.25 - math.Abs(math.Remainder(a, 1))) }},

	{stems: "div_scale", sources: "TTT", floats: divScale, flag: divScaleFlag},
	{stems: "div_fmas", sources: "TTT", denormals: keptInSources, floats: (*format).fma, underVCC: scaledFMA},
	{stems: "div_fixup div_fixup_legacy", sources: "TTT", picksNaN: true, floats: divFixup},
	{stems: "trig_preop", sources: "Tu", floats: trigPreop},

	{stems: "cubeid", sources: "TTT", floats: func(_ *format, x, y, z float64) float64 { return cubeFace(x, y, z)[0] }},
	{stems: "cubesc", sources: "TTT", floats: func(_ *format, x, y, z float64) float64 { return cubeFace(x, y, z)[1] }},
	{stems: "cubetc", sources: "TTT", floats: func(_ *format, x, y, z float64) float64 { return cubeFace(x, y, z)[2] }},
	{stems: "cubema", sources: "TTT", floats: func(_ *format, x, y, z float64) float64 { return cubeFace(x, y, z)[3] }},

	// The operand types do the work of a conversion.
	{stems: "cvt", sources: "T", floats: sameFloat},
	{stems: "cvt_hi", sources: "H", floats: sameFloat},
	{stems: "cvt_pk", sources: "T", shape: paired, floats: sameFloat},
	{stems: "cvt_pk_rtz", sources: "T", shape: paired, roundsToZero: true, floats: sameFloat},
	{stems: "pack", sources: "T", shape: paired, result: f16, floats: sameFloat},
	{stems: "cvt_nearest", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return math.Floor(a + 0.5) }},
	{stems: "cvt_off", sources: "T", floats: func(_ *format, a, _, _ float64) float64 { return a / 16 }},
	{stems: "v_cvt_norm_i16_f16", sources: "T", floats: signedNorm},
	{stems: "v_cvt_norm_u16_f16", sources: "T", floats: unsignedNorm},
	{stems: "v_cvt_pk_norm_i16_f16 v_cvt_pk_norm_i16_f32", sources: "T", shape: paired, floats: signedNorm},
	{stems: "v_cvt_pk_norm_u16_f16 v_cvt_pk_norm_u16_f32", sources: "T", shape: paired, floats: unsignedNorm},
	{stems: "v_cvt_f32_ubyte0", sources: "u", result: f32, floats: func(_ *format, a, _, _ float64) float64 { return float64(uint32(a) & 0xff) }},
	{stems: "v_cvt_f32_ubyte1", sources: "u", result: f32, floats: func(_ *format, a, _, _ float64) float64 { return float64(uint32(a) >> 8 & 0xff) }},
	{stems: "v_cvt_f32_ubyte2", sources: "u", result: f32, floats: func(_ *format, a, _, _ float64) float64 { return float64(uint32(a) >> 16 & 0xff) }},
	{stems: "v_cvt_f32_ubyte3", sources: "u", result: f32, floats: func(_ *format, a, _, _ float64) float64 { return float64(uint32(a) >> 24) }},
	{stems: "v_cvt_pk_u8_f32", sources: "Tuu", result: u32, floats: func(_ *format, a, b, c float64) float64 {
		at := uint32(b) & 3 * 8
		return float64(uint32(c)&^(0xff<<at) | uint32(number{unsigned, 8}.truncate(math.RoundToEven(a)))<<at)
	}},
}

func sameFloat(_ *format, a, _, _ float64) float64 { return a }

func unfusedMAD(f *format, a, b, c float64) float64 { return f.add(f.rounded(a*b), c) }

func fmaDX9(f *format, a, b, c float64) float64 { return choose(a == 0 || b == 0, c, f.fma(a, b, c)) }

// singleFMA rounds to single precision first, as the half results of v_fma_mix do.
func singleFMA(f *format, a, b, c float64) float64 {
	s := single
	s.round = f.round
	return s.rounded(s.fma(a, b, c))
}

func floatMedian(f *format, a, b, c float64) float64 {
	if a != a || b != b || c != c {
		return f.minNum(f.minNum(a, b), c)
	}
	switch max(a, b, c) {
	case a:
		return max(b, c)
	case b:
		return max(a, c)
	}
	return max(a, b)
}

func signedNorm(_ *format, a, _, _ float64) float64 {
	return math.RoundToEven(max(a, -1) * math.MaxInt16)
}

func unsignedNorm(_ *format, a, _, _ float64) float64 { return math.RoundToEven(a * math.MaxUint16) }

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
func (f *format) divisionStep() int { return int(f.bits) * 2 }

// divisionScales returns the powers of two by which to scale a denominator and
// a numerator so that no step of the Newton-Raphson division is denormal.
//
// The manuals' pseudocode scales a huge denominator up where the quotient is
// denormal, and has v_div_fmas multiply by one fixed factor. No division could
// work so. The directions here are the ones that make the sequence exact.
func (f *format) divisionScales(den, num float64) (denScale, numScale int) {
	step, tiny := f.divisionStep(), f.smallestNormal()
	hugeDen, tinyQuotient := math.Abs(den) > 1/tiny, math.Abs(num/den) < tiny
	switch {
	case f.exponent(num)-f.exponent(den) >= choose(f.bits == 64, 768, 96):
		return step, 0
	case math.Abs(den) < tiny:
		return step, step
	case hugeDen && tinyQuotient:
		return -step, 0
	case hugeDen:
		return -step, -step
	case tinyQuotient:
		return 0, step
	case f.exponent(num) <= choose(f.bits == 64, 53, 23):
		return step, step
	}
	return 0, 0
}

func divScale(f *format, x, den, num float64) float64 {
	if den == 0 || num == 0 {
		return math.NaN()
	}
	denScale, numScale := f.divisionScales(den, num)
	return math.Ldexp(x, choose(math.Abs(x) == math.Abs(den), denScale, numScale))
}

// divScaleFlag reports whether the quotient has to be scaled back.
func divScaleFlag(n number, _, den, num, _ int64) bool {
	denScale, numScale := plainFormat(n).divisionScales(asFloat(den), asFloat(num))
	return denScale != numScale && asFloat(den) != 0 && asFloat(num) != 0
}

// scaledFMA undoes divScale: a large quotient c was scaled down, a small one up.
func scaledFMA(f *format, a, b, c float64) float64 {
	scale := choose(math.Abs(c) >= 1, f.divisionStep(), -f.divisionStep())
	if f.bits == 64 && isFinite(a) && isFinite(b) && isFinite(c) {
		return f.exactFMA(a, b, c, scale)
	}
	return f.fma(a, b, c) * pow2(scale)
}

func divFixup(f *format, quotient, den, num float64) float64 {
	sign := choose(math.Signbit(den) != math.Signbit(num), -1.0, 1.0)
	switch {
	case num != num:
		return quiet(num)
	case den != den:
		return quiet(den)
	case den == 0 && num == 0, !isFinite(den) && !isFinite(num):
		return math.Float64frombits(defaultNaN)
	case !isOrdinary(den) || !isOrdinary(num):
		return num / den
	case f.exponent(num)-f.exponent(den) < f.minExp-int(f.fraction)-1:
		return f.ldexp(sign, math.MinInt16) // underflow, as the mode rounds it
	case !isFinite(quotient):
		return f.ldexp(sign, math.MaxInt16)
	}
	return math.Copysign(quotient, sign)
}

// trigPreop returns the 53 bits of 2/π that a step of x's range reduction needs.
func trigPreop(f *format, x, segment, _ float64) float64 {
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

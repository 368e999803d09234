package alu

import (
	"math"
	"math/big"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// A Format is a floating-point type under a wave's mode.
//
// All floats are worked on as float64. For a narrower format, an inexact result
// is rounded to odd, so that narrow's second rounding gives the correctly
// rounded value.
type Format struct {
	Bits, Fraction    uint8
	minExp            int // of a normal number
	Round             uint8
	FlushIn, FlushOut bool
	ClampOverflow     bool // an overflow gives the largest finite number
	IEEE              bool // min and max turn a signalling NaN into a quiet one
}

// The formats, rounding to nearest and keeping denormals.
var (
	Half   = Format{Bits: 16, Fraction: 10, minExp: -14}
	BFloat = Format{Bits: 16, Fraction: 7, minExp: -126}
	Single = Format{Bits: 32, Fraction: 23, minExp: -126}
	Double = Format{Bits: 64, Fraction: 52, minExp: -1022}
)

const (
	signBit64    = 1 << 63
	infinity64   = 0x7ff << 52
	quietBit64   = 1 << 51
	fractionMask = 1<<52 - 1
	// DefaultNaN is what an invalid operation gives.
	DefaultNaN = signBit64 | infinity64 | quietBit64
)

func (f *Format) SignBit() uint64 { return 1 << (f.Bits - 1) }

func (f *Format) Infinity() uint64 { return f.SignBit() - 1<<f.Fraction }

func (f *Format) smallestNormal() float64 { return pow2(f.minExp) }

// exponent returns the biased exponent field that x has in the format.
func (f *Format) exponent(x float64) int {
	e := int(math.Float64bits(x)>>52&0x7ff) - 1023
	return min(max(e-f.minExp+1, 0), 3-2*f.minExp)
}

func pow2(e int) float64 { return math.Float64frombits(uint64(e+1023) << 52) }

func isSignalling(x float64) bool { return x != x && math.Float64bits(x)&quietBit64 == 0 }

func Quiet(x float64) float64 { return math.Float64frombits(math.Float64bits(x) | quietBit64) }

func isFinite(x float64) bool { return x-x == 0 }

// Widen returns the float64 with the same value, or the same NaN payload.
func (f *Format) Widen(v uint64) float64 {
	sign := v >> (f.Bits - 1) << 63
	v &= f.SignBit() - 1
	switch {
	case v>>f.Fraction == 0:
		if f.FlushIn {
			v = 0
		} else if f.Bits < 64 {
			v = math.Float64bits(float64(v) * pow2(f.minExp-int(f.Fraction)))
		}
	case v >= f.Infinity():
		v = infinity64 | v<<(52-f.Fraction)&fractionMask
	default:
		v = v<<(52-f.Fraction) + uint64(1022+f.minExp)<<52
	}
	return math.Float64frombits(sign | v)
}

// Narrow rounds x to the format and returns its bits.
func (f *Format) Narrow(x float64) uint64 {
	v := math.Float64bits(x)
	negative := v>>63 != 0
	sign := v >> 63 << (f.Bits - 1)
	v &^= signBit64
	switch {
	case v >= infinity64:
		v = f.Infinity() | v&fractionMask>>(52-f.Fraction)
	case f.Bits < 64 && v != 0:
		v = f.roundMagnitude(v, negative)
	}
	if f.FlushOut && v>>f.Fraction == 0 {
		v = 0
	}
	return sign | v
}

// NarrowRandomly is Narrow with stochastic rounding: it adds seed / 2^32 of the last place, and truncates.
func (f *Format) NarrowRandomly(x float64, seed uint32) uint64 {
	if isOrdinary(x) {
		place := pow2(max(f.exponent(x), 1) - 1 + f.minExp - int(f.Fraction))
		x = math.Copysign(place*math.Floor(math.Abs(x)/place+float64(seed)/(1<<32)), x)
	}
	return f.Narrow(x)
}

func (f *Format) roundMagnitude(v uint64, negative bool) uint64 {
	exp := int(v>>52) - 1023
	significand := v&fractionMask | 1<<52
	dropped := min(52-int(f.Fraction)+max(f.minExp-exp, 0), 63)
	kept, rest := significand>>dropped, significand&(1<<dropped-1)
	nearest, away := f.Round == hsaco.RoundNearestEven, f.roundsAway(negative)
	if nearest && rest+kept&1 > 1<<(dropped-1) || away && rest != 0 {
		kept++
	}
	// The hidden bit, and any carry into it, add to the exponent field.
	r := uint64(max(exp-f.minExp, 0))<<f.Fraction + kept
	if r < f.Infinity() {
		return r
	}
	return f.Infinity() - uint64(bit(f.ClampOverflow || !nearest && !away))
}

// roundsAway reports whether a directed mode takes results of that sign away from zero.
func (f *Format) roundsAway(negative bool) bool {
	return f.Round == choose[uint8](negative, hsaco.RoundDown, hsaco.RoundUp)
}

func (f *Format) Rounded(x float64) float64 { return f.Widen(f.Narrow(x)) }

func (f *Format) Add(a, b float64) float64 {
	sum := a + b
	switch {
	case sum == 0 && f.Round == hsaco.RoundDown:
		return -(-a - b) // opposite values now cancel to -0
	case f.Bits == 64:
		if f.Round != hsaco.RoundNearestEven && sum != 0 && isFinite(a) && isFinite(b) {
			return f.exactFMA(a, 1, b, 0)
		}
	case isFinite(sum):
		// Knuth's two-sum gives the error, and with it the odd neighbour.
		bPart := sum - a
		if err := (a - (sum - bPart)) + (b - bPart); err != 0 {
			return math.Float64frombits((math.Float64bits(sum) - uint64(bit((err < 0) != (sum < 0)))) | 1)
		}
	}
	return sum
}

func (f *Format) mul(a, b float64) float64 {
	if f.Bits == 64 && f.Round != hsaco.RoundNearestEven && isOrdinary(a) && isOrdinary(b) {
		return f.exactFMA(a, b, 0, 0)
	}
	return a * b // exact for the narrower formats
}

func isOrdinary(x float64) bool { return x != 0 && isFinite(x) }

func (f *Format) FMA(a, b, c float64) float64 {
	switch {
	case f.Bits < 64 || !isOrdinary(a) || !isOrdinary(b):
		return f.Add(float64(a*b), c)
	case f.Round != hsaco.RoundNearestEven && isFinite(c):
		return f.exactFMA(a, b, c, 0)
	}
	return math.FMA(a, b, c)
}

func (f *Format) ldexp(x float64, exp int) float64 {
	if f.Bits < 64 {
		return x * pow2(min(max(exp, -400), 400)) // far enough to leave any narrow range
	}
	exp = min(max(exp, -4000), 4000)
	if f.Round != hsaco.RoundNearestEven && isOrdinary(x) {
		return f.exactFMA(x, 1, 0, exp)
	}
	return math.Ldexp(x, exp)
}

// exactFMA rounds (a*b + c) * 2^scale to a double, once. The inputs are finite.
func (f *Format) exactFMA(a, b, c float64, scale int) float64 {
	const allBits = 4400 // from the largest product down to the smallest
	x := new(big.Float).SetPrec(allBits).Mul(big.NewFloat(a), big.NewFloat(b))
	x.Add(x, big.NewFloat(c))
	if x.Sign() == 0 {
		return f.Add(float64(a*b), c)
	}
	r, side := x.SetMantExp(x, scale).Float64()
	if f.Round == hsaco.RoundNearestEven {
		return r
	}
	up := f.roundsAway(x.Signbit()) != x.Signbit()
	switch {
	case up && side == big.Below:
		return math.Nextafter(r, math.Inf(1))
	case !up && side == big.Above:
		return math.Nextafter(r, math.Inf(-1))
	}
	return r
}

// MinNum prefers a number to a NaN, and -0 to +0.
func (f *Format) MinNum(a, b float64) float64 {
	if a != a || b != b {
		return f.skipNaN(a, b)
	}
	return min(a, b)
}

func (f *Format) MaxNum(a, b float64) float64 {
	if a != a || b != b {
		return f.skipNaN(a, b)
	}
	return max(a, b)
}

func (f *Format) skipNaN(a, b float64) float64 {
	switch {
	case f.IEEE && isSignalling(a):
		return Quiet(a)
	case f.IEEE && isSignalling(b):
		return Quiet(b)
	}
	return choose(b != b, a, b)
}

// class returns the bit that stands for v's class in v_cmp_class's mask.
func (f *Format) class(v uint64) int64 {
	magnitude := v & (f.SignBit() - 1)
	var rank uint64 // zero, denormal, normal, infinity
	switch {
	case magnitude > f.Infinity():
		return 1 << (v >> (f.Fraction - 1) & 1)
	case magnitude == f.Infinity():
		rank = 3
	case magnitude>>f.Fraction != 0:
		rank = 2
	case magnitude != 0:
		rank = 1
	}
	return 1 << choose(v&f.SignBit() != 0, 5-rank, 6+rank)
}

// PlainFormat returns the float type's format, whatever the mode.
func PlainFormat(n Number) *Format {
	switch n {
	case F32:
		return &Single
	case F64:
		return &Double
	case BF16:
		return &BFloat
	}
	return &Half
}

// Fields of the MODE register.
const (
	ModeRoundShift  = 0
	ModeDenormShift = 4
	ModeDX10Clamp   = 1 << 8
	ModeIEEE        = 1 << 9
	ModeFP16Ovfl    = 1 << 23
)

// A FloatMode is the MODE register with the formats that it implies.
type FloatMode struct {
	Register             uint32
	Half, Single, Double Format
	ClampsNaN            bool
}

func NewFloatMode(register uint32, fixedNaNRules bool) FloatMode {
	under := func(f Format, at uint) Format {
		denormals := register >> (ModeDenormShift + at)
		f.Round = uint8(register >> (ModeRoundShift + at) & 3)
		f.FlushIn, f.FlushOut = denormals&1 == 0, denormals&2 == 0
		f.IEEE = register&ModeIEEE != 0 && !fixedNaNRules
		return f
	}
	m := FloatMode{register, under(Half, 2), under(Single, 0), under(Double, 2), register&ModeDX10Clamp != 0 || fixedNaNRules}
	m.Half.ClampOverflow = register&ModeFP16Ovfl != 0
	return m
}

func (m *FloatMode) Format(n Number) *Format {
	switch n {
	case F32:
		return &m.Single
	case F64:
		return &m.Double
	case BF16:
		return &BFloat
	}
	return &m.Half
}

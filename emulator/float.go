package emulator

import (
	"math"
	"math/big"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// A format is a floating-point type under a wave's mode.
//
// All floats are worked on as float64. For a narrower format, an inexact result
// is rounded to odd, so that narrow's second rounding gives the correctly
// rounded value.
type format struct {
	bits, fraction    uint8
	minExp            int // of a normal number
	round             uint8
	flushIn, flushOut bool
	clampOverflow     bool // an overflow gives the largest finite number
	ieee              bool // min and max turn a signalling NaN into a quiet one
}

// The formats, rounding to nearest and keeping denormals.
var (
	half   = format{bits: 16, fraction: 10, minExp: -14}
	brain  = format{bits: 16, fraction: 7, minExp: -126}
	single = format{bits: 32, fraction: 23, minExp: -126}
	double = format{bits: 64, fraction: 52, minExp: -1022}
)

const (
	signBit64    = 1 << 63
	infinity64   = 0x7ff << 52
	quietBit64   = 1 << 51
	fractionMask = 1<<52 - 1
	// defaultNaN is what an invalid operation gives.
	defaultNaN = signBit64 | infinity64 | quietBit64
)

func (f *format) signBit() uint64 { return 1 << (f.bits - 1) }

func (f *format) infinity() uint64 { return f.signBit() - 1<<f.fraction }

func (f *format) smallestNormal() float64 { return pow2(f.minExp) }

// exponent returns the biased exponent field that x has in the format.
func (f *format) exponent(x float64) int {
	e := int(math.Float64bits(x)>>52&0x7ff) - 1023
	return min(max(e-f.minExp+1, 0), 3-2*f.minExp)
}

func pow2(e int) float64 { return math.Float64frombits(uint64(e+1023) << 52) }

func isSignalling(x float64) bool { return x != x && math.Float64bits(x)&quietBit64 == 0 }

func quiet(x float64) float64 { return math.Float64frombits(math.Float64bits(x) | quietBit64) }

func isFinite(x float64) bool { return x-x == 0 }

// widen returns the float64 with the same value, or the same NaN payload.
func (f *format) widen(v uint64) float64 {
	sign := v >> (f.bits - 1) << 63
	v &= f.signBit() - 1
	switch {
	case v>>f.fraction == 0:
		if f.flushIn {
			v = 0
		} else if f.bits < 64 {
			v = math.Float64bits(float64(v) * pow2(f.minExp-int(f.fraction)))
		}
	case v >= f.infinity():
		v = infinity64 | v<<(52-f.fraction)&fractionMask
	default:
		v = v<<(52-f.fraction) + uint64(1022+f.minExp)<<52
	}
	return math.Float64frombits(sign | v)
}

// narrow rounds x to the format and returns its bits.
func (f *format) narrow(x float64) uint64 {
	v := math.Float64bits(x)
	negative := v>>63 != 0
	sign := v >> 63 << (f.bits - 1)
	v &^= signBit64
	switch {
	case v >= infinity64:
		v = f.infinity() | v&fractionMask>>(52-f.fraction)
	case f.bits < 64 && v != 0:
		v = f.roundMagnitude(v, negative)
	}
	if f.flushOut && v>>f.fraction == 0 {
		v = 0
	}
	return sign | v
}

func (f *format) roundMagnitude(v uint64, negative bool) uint64 {
	exp := int(v>>52) - 1023
	significand := v&fractionMask | 1<<52
	dropped := min(52-int(f.fraction)+max(f.minExp-exp, 0), 63)
	kept, rest := significand>>dropped, significand&(1<<dropped-1)
	nearest, away := f.round == hsaco.RoundNearestEven, f.roundsAway(negative)
	if nearest && rest+kept&1 > 1<<(dropped-1) || away && rest != 0 {
		kept++
	}
	// The hidden bit, and any carry into it, add to the exponent field.
	r := uint64(max(exp-f.minExp, 0))<<f.fraction + kept
	if r < f.infinity() {
		return r
	}
	return f.infinity() - uint64(bit(f.clampOverflow || !nearest && !away))
}

// roundsAway reports whether a directed mode takes results of that sign away from zero.
func (f *format) roundsAway(negative bool) bool {
	return f.round == choose[uint8](negative, hsaco.RoundDown, hsaco.RoundUp)
}

func (f *format) rounded(x float64) float64 { return f.widen(f.narrow(x)) }

func (f *format) add(a, b float64) float64 {
	sum := a + b
	switch {
	case sum == 0 && f.round == hsaco.RoundDown:
		return -(-a - b) // opposite values now cancel to -0
	case f.bits == 64:
		if f.round != hsaco.RoundNearestEven && sum != 0 && isFinite(a) && isFinite(b) {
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

func (f *format) mul(a, b float64) float64 {
	if f.bits == 64 && f.round != hsaco.RoundNearestEven && isOrdinary(a) && isOrdinary(b) {
		return f.exactFMA(a, b, 0, 0)
	}
	return a * b // exact for the narrower formats
}

func isOrdinary(x float64) bool { return x != 0 && isFinite(x) }

func (f *format) fma(a, b, c float64) float64 {
	switch {
	case f.bits < 64 || !isOrdinary(a) || !isOrdinary(b):
		return f.add(float64(a*b), c)
	case f.round != hsaco.RoundNearestEven && isFinite(c):
		return f.exactFMA(a, b, c, 0)
	}
	return math.FMA(a, b, c)
}

func (f *format) ldexp(x float64, exp int) float64 {
	if f.bits < 64 {
		return x * pow2(min(max(exp, -400), 400)) // far enough to leave any narrow range
	}
	exp = min(max(exp, -4000), 4000)
	if f.round != hsaco.RoundNearestEven && isOrdinary(x) {
		return f.exactFMA(x, 1, 0, exp)
	}
	return math.Ldexp(x, exp)
}

// exactFMA rounds (a*b + c) * 2^scale to a double, once. The inputs are finite.
func (f *format) exactFMA(a, b, c float64, scale int) float64 {
	const allBits = 4400 // from the largest product down to the smallest
	x := new(big.Float).SetPrec(allBits).Mul(big.NewFloat(a), big.NewFloat(b))
	x.Add(x, big.NewFloat(c))
	if x.Sign() == 0 {
		return f.add(float64(a*b), c)
	}
	r, side := x.SetMantExp(x, scale).Float64()
	if f.round == hsaco.RoundNearestEven {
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

// minNum prefers a number to a NaN, and -0 to +0.
func (f *format) minNum(a, b float64) float64 {
	if a != a || b != b {
		return f.skipNaN(a, b)
	}
	return min(a, b)
}

func (f *format) maxNum(a, b float64) float64 {
	if a != a || b != b {
		return f.skipNaN(a, b)
	}
	return max(a, b)
}

func (f *format) skipNaN(a, b float64) float64 {
	switch {
	case f.ieee && isSignalling(a):
		return quiet(a)
	case f.ieee && isSignalling(b):
		return quiet(b)
	}
	return choose(b != b, a, b)
}

// class returns the bit that stands for v's class in v_cmp_class's mask.
func (f *format) class(v uint64) int64 {
	magnitude := v & (f.signBit() - 1)
	var rank uint64 // zero, denormal, normal, infinity
	switch {
	case magnitude > f.infinity():
		return 1 << (v >> (f.fraction - 1) & 1)
	case magnitude == f.infinity():
		rank = 3
	case magnitude>>f.fraction != 0:
		rank = 2
	case magnitude != 0:
		rank = 1
	}
	return 1 << choose(v&f.signBit() != 0, 5-rank, 6+rank)
}

// plainFormat returns the float type's format, whatever the mode.
func plainFormat(n number) *format {
	switch n {
	case f32:
		return &single
	case f64:
		return &double
	case bf16:
		return &brain
	}
	return &half
}

// Fields of the MODE register.
const (
	modeRoundShift  = 0
	modeDenormShift = 4
	modeDX10Clamp   = 1 << 8
	modeIEEE        = 1 << 9
	modeFP16Ovfl    = 1 << 23
)

// A floatMode is the MODE register with the formats that it implies.
type floatMode struct {
	register             uint32
	half, single, double format
	clampsNaN            bool
}

func newFloatMode(register uint32, gen *generation) floatMode {
	under := func(f format, at uint) format {
		denormals := register >> (modeDenormShift + at)
		f.round = uint8(register >> (modeRoundShift + at) & 3)
		f.flushIn, f.flushOut = denormals&1 == 0, denormals&2 == 0
		f.ieee = register&modeIEEE != 0 && !gen.fixedNaNRules
		return f
	}
	m := floatMode{register, under(half, 2), under(single, 0), under(double, 2), register&modeDX10Clamp != 0 || gen.fixedNaNRules}
	m.half.clampOverflow = register&modeFP16Ovfl != 0
	return m
}

func (m *floatMode) format(n number) *format {
	switch n {
	case f32:
		return &m.single
	case f64:
		return &m.double
	case bf16:
		return &brain
	}
	return &m.half
}

package fold

import (
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/x448/float16"
)

// Mode says whether a function may flush denormal floats, and the others.
type Mode struct{ flushF32, flushRest bool }

// ModeOf reads the mode from f's attributes.
func ModeOf(f *ir.Func) Mode {
	flushes := func(mode string) bool { return mode != "" && mode != "ieee" && mode != "ieee,ieee" }
	rest := flushes(f.Attrs.Value("denormal-fp-math"))
	if mode, ok := f.Attrs.Get("denormal-fp-math-f32"); ok {
		return Mode{flushes(mode.Value), rest}
	}
	return Mode{rest, rest}
}

// KeepsDenormals reports whether arithmetic on type t surely does.
func (mode Mode) KeepsDenormals(t ir.Type) bool {
	if t.Scalar() == ir.F32 {
		return !mode.flushF32
	}
	return !mode.flushRest
}

// Float returns the number that bits spell in type t, unless it is a NaN or
// may be flushed.
func (mode Mode) Float(t ir.Type, bits uint64) (float64, bool) {
	var x, leastNormal float64
	switch t {
	case ir.F16:
		x, leastNormal = float64(float16.Frombits(uint16(bits)).Float32()), 0x1p-14
	case ir.F32:
		x, leastNormal = float64(math.Float32frombits(uint32(bits))), 0x1p-126
	case ir.F64:
		x, leastNormal = math.Float64frombits(bits), 0x1p-1022
	default:
		return 0, false
	}
	// The least normal number counts too: it may have been rounded up to that.
	return x, x == 0 || math.Abs(x) > leastNormal || !math.IsNaN(x) && mode.KeepsDenormals(t)
}

// Bits rounds x to type t. A double has room enough that rounding the sum,
// product, quotient or root of floats twice does no harm.
func (mode Mode) Bits(t ir.Type, x float64) (uint64, bool) {
	bits := math.Float64bits(x)
	switch t {
	case ir.F16:
		if float64(float32(x)) != x {
			return 0, false
		}
		bits = uint64(float16.Fromfloat32(float32(x)).Bits())
	case ir.F32:
		bits = uint64(math.Float32bits(float32(x)))
	}
	_, ok := mode.Float(t, bits)
	return bits, ok
}

// maxExactInteger bounds the integers that a double holds.
const maxExactInteger = 1 << 53

func (mode Mode) float(in *ir.Inst, from ir.Type, args [3]uint64) (uint64, bool) {
	sign := uint64(1) << (from.Bits() - 1)
	switch id := in.Intrinsic(); {
	case in.Op == ir.OpFNeg:
		return args[0] ^ sign, true
	case id == ir.FAbs:
		return args[0] &^ sign, true
	case id == ir.CopySign:
		return args[0]&^sign | args[1]&sign, true
	case in.Op == ir.OpUIToFP, in.Op == ir.OpSIToFP:
		x := float64(args[0])
		if in.Op == ir.OpSIToFP {
			x = float64(ir.SignExtend(args[0], from.Bits()))
		}
		bits, ok := mode.Bits(in.Type, x)
		return bits, ok && math.Abs(x) < maxExactInteger
	}
	var xs [3]float64
	for i, arg := range args {
		x, ok := mode.Float(from, arg)
		if xs[i] = x; !ok {
			return 0, false
		}
	}
	if in.Type.IsInt() {
		return toInteger(in, xs[0], xs[1])
	}
	x, ok := arithmetic(in, xs[0], xs[1], xs[2])
	if !ok {
		return 0, false
	}
	return mode.Bits(in.Type, x)
}

func toInteger(in *ir.Inst, x, y float64) (uint64, bool) {
	whole, limit := math.Trunc(x), math.Ldexp(1, in.Type.Bits())
	switch in.Op {
	case ir.OpFCmp:
		outcome := truth(x == y)*uint64(ir.FOEQ) | truth(x > y)*uint64(ir.FOGT) | truth(x < y)*uint64(ir.FOLT)
		return truth(uint64(in.Pred())&outcome != 0), true
	case ir.OpFPToUI:
		return uint64(whole), whole >= 0 && whole < limit
	case ir.OpFPToSI:
		return uint64(int64(whole)), whole >= -limit/2 && whole < limit/2
	}
	return 0, false
}

func arithmetic(in *ir.Inst, x, y, z float64) (float64, bool) {
	switch in.Op {
	case ir.OpFAdd:
		return x + y, true
	case ir.OpFSub:
		return x - y, true
	case ir.OpFMul:
		return x * y, true
	case ir.OpFDiv:
		return x / y, true
	case ir.OpFPExt, ir.OpFPTrunc:
		return x, true
	}
	switch in.Intrinsic() {
	case ir.FMA, ir.FMulAdd:
		// For a narrower type, the product is exact and the sum must be.
		product, sum := float64(x*y), math.FMA(x, y, z)
		return sum, in.Type == ir.F64 || sum-product == z && sum-z == product
	case ir.Sqrt:
		return math.Sqrt(x), true
	case ir.Floor:
		return math.Floor(x), true
	case ir.Ceil:
		return math.Ceil(x), true
	case ir.FTrunc:
		return math.Trunc(x), true
	case ir.Round:
		return math.Round(x), true
	case ir.Rint, ir.Nearbyint, ir.RoundEven:
		return math.RoundToEven(x), true
	case ir.MinNum, ir.Minimum:
		return min(x, y), true
	case ir.MaxNum, ir.Maximum:
		return max(x, y), true
	case ir.Canonicalize:
		return x, true
	}
	return 0, false
}

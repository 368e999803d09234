package interp

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/x448/float16"
)

// A typ describes lanes of equal width. Pointers and the fields of structures
// count as 64 bits wide, and an array as a vector.
type typ struct {
	bits, lanes int
	float       bool
	brain       bool // the float is a bfloat
}

func (t typ) size() int             { return t.bits / 8 * t.lanes }
func (t typ) ones() uint64          { return math.MaxUint64 >> (64 - t.bits) }
func (t typ) signBit() uint64       { return 1 << (t.bits - 1) }
func (t typ) signed(x uint64) int64 { return int64(x<<(64-t.bits)) >> (64 - t.bits) }

func (t typ) real(x uint64) float64 {
	switch {
	case t.brain:
		return float64(math.Float32frombits(uint32(x) << 16))
	case t.bits == 16:
		return float64(float16.Frombits(uint16(x)).Float32())
	case t.bits == 32:
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// class returns the bit that stands for x in the mask of is.fpclass. All NaNs
// count as quiet.
func (t typ) class(x uint64) int {
	size, leastNormal := math.Abs(t.real(x)), map[int]float64{16: 0x1p-14, 32: 0x1p-126, 64: 0x1p-1022}[choose(t.brain, 32, t.bits)]
	if math.IsNaN(size) {
		return 1
	}
	rank := int(bit(size > 0) + bit(size >= leastNormal) + bit(math.IsInf(size, 0)))
	return choose(x&t.signBit() != 0, 5-rank, 6+rank)
}

// round rounds to the type. A double has more than twice the precision of the
// others, so rounding a sum, product, quotient or root twice does no harm.
func (t typ) round(x float64) uint64 {
	toPrecision := func(fraction, leastExponent int) float32 {
		step := math.Ldexp(1, min(max(math.Ilogb(x), leastExponent), 200)-fraction)
		return float32(math.RoundToEven(x/step) * step)
	}
	switch {
	case t.brain:
		return uint64(math.Float32bits(toPrecision(7, -126)) >> 16)
	case t.bits == 16:
		return uint64(float16.Fromfloat32(toPrecision(10, -14)).Bits())
	case t.bits == 32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// roundOnce rounds an exact number, by way of a double that is rounded to odd.
func (t typ) roundOnce(exact *big.Float) uint64 {
	x, accuracy := exact.Float64()
	if t.bits < 64 && accuracy != big.Exact && math.Float64bits(x)&1 == 0 {
		x = math.Nextafter(x, math.Inf(-int(accuracy)))
	}
	return t.round(x)
}

func (t typ) fma(x, y, z uint64) uint64 {
	a, b, c := t.real(x), t.real(y), t.real(z)
	near := math.FMA(a, b, c)
	if t.bits == 64 || near == 0 || math.IsNaN(near) || math.IsInf(near, 0) {
		return t.round(near)
	}
	return t.roundOnce(new(big.Float).SetPrec(1024).Add(big.NewFloat(a*b), big.NewFloat(c)))
}

// An integers is a type's bits read as signed or unsigned, for exact arithmetic.
type integers struct {
	typ
	isSigned bool
}

var exactOps = map[string]bigOp{"add": (*big.Int).Add, "sub": (*big.Int).Sub, "mul": (*big.Int).Mul}

// saturating does an operation such as "uadd".
func saturating(op string, t typ, x, y uint64) (uint64, bool) {
	n := integers{t, op[0] == 's'}
	exact := func(x uint64) *big.Int { return n.number(new(big.Int).SetUint64(x)) }
	result, clamped := n.clamp(exactOps[op[1:]](new(big.Int), exact(x), exact(y)))
	return t.wrap(result)[0], clamped
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func bit(condition bool) uint64 { return choose[uint64](condition, 1, 0) }

// A laneOp works on one lane of up to three operands of type t. Its caller
// cuts the result to size.
type laneOp func(t typ, x, y, z uint64) uint64

func onReals(op func(x, y float64) float64) laneOp {
	return func(t typ, x, y, _ uint64) uint64 { return t.round(op(t.real(x), t.real(y))) }
}

func onReal(op func(float64) float64) laneOp {
	return func(t typ, x, _, _ uint64) uint64 { return t.round(op(t.real(x))) }
}

func ignoringNaN(op func(x, y float64) float64) laneOp {
	return onReals(func(x, y float64) float64 { return op(choose(math.IsNaN(x), y, x), choose(math.IsNaN(y), x, y)) })
}

func saturated(op string) laneOp {
	return func(t typ, x, y, _ uint64) uint64 { result, _ := saturating(op, t, x, y); return result }
}

func (t typ) amount(y uint64) uint64 {
	if y >= uint64(t.bits) {
		panic("a shift makes poison")
	}
	return y
}

// laneOps holds instructions, intrinsics and the operations of atomicrmw.
var laneOps = map[string]laneOp{
	"add":    func(_ typ, x, y, _ uint64) uint64 { return x + y },
	"sub":    func(_ typ, x, y, _ uint64) uint64 { return x - y },
	"mul":    func(_ typ, x, y, _ uint64) uint64 { return x * y },
	"and":    func(_ typ, x, y, _ uint64) uint64 { return x & y },
	"or":     func(_ typ, x, y, _ uint64) uint64 { return x | y },
	"xor":    func(_ typ, x, y, _ uint64) uint64 { return x ^ y },
	"freeze": func(_ typ, x, _, _ uint64) uint64 { return x },
	"nand":   func(_ typ, x, y, _ uint64) uint64 { return ^(x & y) },
	"xchg":   func(_ typ, _, y, _ uint64) uint64 { return y },
	"udiv":   func(_ typ, x, y, _ uint64) uint64 { return x / y },
	"urem":   func(_ typ, x, y, _ uint64) uint64 { return x % y },
	"sdiv":   func(t typ, x, y, _ uint64) uint64 { return uint64(t.signed(x) / t.signed(y)) },
	"srem":   func(t typ, x, y, _ uint64) uint64 { return uint64(t.signed(x) % t.signed(y)) },
	"shl":    func(t typ, x, y, _ uint64) uint64 { return x << t.amount(y) },
	"lshr":   func(t typ, x, y, _ uint64) uint64 { return x >> t.amount(y) },
	"ashr":   func(t typ, x, y, _ uint64) uint64 { return uint64(t.signed(x) >> t.amount(y)) },
	"fshl":   func(t typ, x, y, z uint64) uint64 { n := uint64(t.bits); return x<<(z%n) | y>>(n-z%n) },
	"fshr":   func(t typ, x, y, z uint64) uint64 { n := uint64(t.bits); return y>>(z%n) | x<<(n-z%n) },
	"umin":   func(_ typ, x, y, _ uint64) uint64 { return min(x, y) },
	"umax":   func(_ typ, x, y, _ uint64) uint64 { return max(x, y) },
	"smin":   func(t typ, x, y, _ uint64) uint64 { return uint64(min(t.signed(x), t.signed(y))) },
	"smax":   func(t typ, x, y, _ uint64) uint64 { return uint64(max(t.signed(x), t.signed(y))) },
	"abs":    func(t typ, x, _, _ uint64) uint64 { return choose(t.signed(x) < 0, -x, x) },

	"uinc_wrap":  func(_ typ, x, y, _ uint64) uint64 { return choose(x >= y, 0, x+1) },
	"udec_wrap":  func(_ typ, x, y, _ uint64) uint64 { return choose(x == 0 || x > y, y, x-1) },
	"ctlz":       func(t typ, x, _, _ uint64) uint64 { return uint64(t.bits - bits.Len64(x)) },
	"cttz":       func(t typ, x, _, _ uint64) uint64 { return uint64(min(bits.TrailingZeros64(x), t.bits)) },
	"ctpop":      func(_ typ, x, _, _ uint64) uint64 { return uint64(bits.OnesCount64(x)) },
	"bitreverse": func(t typ, x, _, _ uint64) uint64 { return bits.Reverse64(x) >> (64 - t.bits) },
	"bswap":      func(t typ, x, _, _ uint64) uint64 { return bits.ReverseBytes64(x) >> (64 - t.bits) },
	"uadd.sat":   saturated("uadd"),
	"sadd.sat":   saturated("sadd"),
	"usub.sat":   saturated("usub"),
	"ssub.sat":   saturated("ssub"),

	"fadd":      onReals(func(x, y float64) float64 { return x + y }),
	"fsub":      onReals(func(x, y float64) float64 { return x - y }),
	"fmul":      onReals(func(x, y float64) float64 { return x * y }),
	"fdiv":      onReals(func(x, y float64) float64 { return x / y }),
	"fneg":      onReal(func(x float64) float64 { return -x }),
	"copysign":  onReals(math.Copysign),
	"minnum":    ignoringNaN(math.Min),
	"maxnum":    ignoringNaN(math.Max),
	"minimum":   onReals(func(x, y float64) float64 { return min(x, y) }),
	"maximum":   onReals(func(x, y float64) float64 { return max(x, y) }),
	"ldexp":     func(t typ, x, y, _ uint64) uint64 { return t.round(math.Ldexp(t.real(x), int(int32(y)))) },
	"is":        func(t typ, x, classes, _ uint64) uint64 { return classes >> t.class(x) & 1 }, // is.fpclass
	"fabs":      onReal(math.Abs),
	"sqrt":      onReal(math.Sqrt),
	"floor":     onReal(math.Floor),
	"ceil":      onReal(math.Ceil),
	"trunc":     onReal(math.Trunc),
	"round":     onReal(math.Round),
	"rint":      onReal(math.RoundToEven),
	"roundeven": onReal(math.RoundToEven),
	"fma":       typ.fma,
}

// holds evaluates a predicate of icmp or fcmp.
func holds(predicate string, t typ, x, y value) bool {
	order := cmp.Compare(x[0], y[0])
	switch {
	case t.float:
		a, b := t.real(x[0]), t.real(y[0])
		if math.IsNaN(a) || math.IsNaN(b) {
			return predicate[0] == 'u'
		}
		order = cmp.Compare(a, b)
	case t.isWide():
		n := integers{t, predicate[0] == 's'}
		order = n.number(t.natural(x, 0)).Cmp(n.number(t.natural(y, 0)))
	case predicate[0] == 's':
		order = cmp.Compare(t.signed(x[0]), t.signed(y[0]))
	}
	less, equal := order < 0, order == 0
	switch predicate[len(predicate)-2:] {
	case "eq":
		return equal
	case "ne":
		return !equal
	case "lt":
		return less
	case "le":
		return less || equal
	case "gt":
		return !less && !equal
	case "ge":
		return !less
	}
	return predicate == "ord"
}

package interp

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// Integers of 65 to 128 bits take two words a lane, the low one first, and
// are worked on as big numbers. Narrower ones keep to machine words, for speed.

func (t typ) isWide() bool { return t.bits > 64 }
func (t typ) words() int   { return (t.bits + 63) / 64 }

// lane returns the words of a lane, not a copy.
func (t typ) lane(v value, i int) value { return v[i*t.words():][:t.words()] }

// natural reads a lane as unsigned.
func (t typ) natural(v value, i int) *big.Int {
	x := new(big.Int)
	for _, word := range slices.Backward(t.lane(v, i)) {
		x.Lsh(x, 64).Or(x, new(big.Int).SetUint64(word))
	}
	return x
}

// twos reads a natural number as two's complement.
func (t typ) twos(x *big.Int) *big.Int {
	if x.Bit(t.bits-1) == 0 {
		return x
	}
	return new(big.Int).Sub(x, powerOfTwo(t.bits))
}

// wrap returns the lane that holds the low bits of x.
func (t typ) wrap(x *big.Int) value {
	x = new(big.Int).Mod(x, powerOfTwo(t.bits))
	return value{new(big.Int).Mod(x, powerOfTwo(64)).Uint64(), x.Rsh(x, 64).Uint64()}[:t.words()]
}

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// clamp brings x into the range of the integers, and says whether it had to.
func (n integers) clamp(x *big.Int) (*big.Int, bool) {
	least, end := new(big.Int), powerOfTwo(n.bits)
	if n.isSigned {
		least.Neg(end.Rsh(end, 1))
	}
	switch {
	case x.Cmp(least) < 0:
		return least, true
	case x.Cmp(end) >= 0:
		return end.Sub(end, big.NewInt(1)), true
	}
	return x, false
}

// number reads a natural number as one of the integers.
func (n integers) number(x *big.Int) *big.Int {
	if n.isSigned {
		return n.twos(x)
	}
	return x
}

func (n integers) fromReal(x float64) (*big.Int, bool) {
	if math.IsNaN(x) {
		return new(big.Int), true
	}
	whole, _ := big.NewFloat(max(min(x, 1e60), -1e60)).Int(nil)
	return n.clamp(whole)
}

// A wideOp is a [laneOp] on natural numbers.
type wideOp func(t typ, x, y, z *big.Int) *big.Int

type bigOp = func(z, x, y *big.Int) *big.Int

func onNaturals(op bigOp) wideOp {
	return func(_ typ, x, y, _ *big.Int) *big.Int { return op(new(big.Int), x, y) }
}

func onSigned(op bigOp) wideOp {
	return func(t typ, x, y, _ *big.Int) *big.Int { return op(new(big.Int), t.twos(x), t.twos(y)) }
}

func clamped(op bigOp, isSigned bool) wideOp {
	return func(t typ, x, y, _ *big.Int) *big.Int {
		n := integers{t, isSigned}
		result, _ := n.clamp(op(new(big.Int), n.number(x), n.number(y)))
		return result
	}
}

func counting(count func(t typ, x *big.Int) int) wideOp {
	return func(t typ, x, _, _ *big.Int) *big.Int { return big.NewInt(int64(count(t, x))) }
}

// reversing turns round the order of the runs of that many bits.
func reversing(run int) wideOp {
	return func(t typ, x, _, _ *big.Int) *big.Int {
		result := new(big.Int)
		for i := range t.bits {
			result.SetBit(result, t.bits-run-i/run*run+i%run, x.Bit(i))
		}
		return result
	}
}

// funnel returns x above y, and z reduced to a shift.
func (t typ) funnel(x, y, z *big.Int) (*big.Int, uint) {
	both := new(big.Int).Lsh(x, uint(t.bits))
	return both.Or(both, y), uint(new(big.Int).Mod(z, big.NewInt(int64(t.bits))).Uint64())
}

func (t typ) wideAmount(y *big.Int) uint {
	return uint(t.amount(choose(y.IsUint64(), y.Uint64(), math.MaxUint64)))
}

func lesser(_, x, y *big.Int) *big.Int  { return choose(x.Cmp(y) < 0, x, y) }
func greater(_, x, y *big.Int) *big.Int { return choose(x.Cmp(y) > 0, x, y) }

var wideOps = map[string]wideOp{
	"add": onNaturals((*big.Int).Add), "sub": onNaturals((*big.Int).Sub), "mul": onNaturals((*big.Int).Mul),
	"and": onNaturals((*big.Int).And), "or": onNaturals((*big.Int).Or), "xor": onNaturals((*big.Int).Xor),
	"udiv": onNaturals((*big.Int).Quo), "urem": onNaturals((*big.Int).Rem),
	"sdiv": onSigned((*big.Int).Quo), "srem": onSigned((*big.Int).Rem),
	"umin": onNaturals(lesser), "umax": onNaturals(greater), "smin": onSigned(lesser), "smax": onSigned(greater),
	"uadd.sat": clamped((*big.Int).Add, false), "usub.sat": clamped((*big.Int).Sub, false),
	"sadd.sat": clamped((*big.Int).Add, true), "ssub.sat": clamped((*big.Int).Sub, true),
	"bitreverse": reversing(1), "bswap": reversing(8),

	"freeze": func(_ typ, x, _, _ *big.Int) *big.Int { return x },
	"abs":    func(t typ, x, _, _ *big.Int) *big.Int { return new(big.Int).Abs(t.twos(x)) },
	"shl":    func(t typ, x, y, _ *big.Int) *big.Int { return new(big.Int).Lsh(x, t.wideAmount(y)) },
	"lshr":   func(t typ, x, y, _ *big.Int) *big.Int { return new(big.Int).Rsh(x, t.wideAmount(y)) },
	"ashr":   func(t typ, x, y, _ *big.Int) *big.Int { return new(big.Int).Rsh(t.twos(x), t.wideAmount(y)) },
	"fshl":   func(t typ, x, y, z *big.Int) *big.Int { b, n := t.funnel(x, y, z); return b.Rsh(b, uint(t.bits)-n) },
	"fshr":   func(t typ, x, y, z *big.Int) *big.Int { b, n := t.funnel(x, y, z); return b.Rsh(b, n) },
	"ctlz":   counting(func(t typ, x *big.Int) int { return t.bits - x.BitLen() }),
	"cttz":   counting(func(t typ, x *big.Int) int { return choose(x.Sign() == 0, t.bits, int(x.TrailingZeroBits())) }),
	"ctpop": counting(func(_ typ, x *big.Int) (n int) {
		for _, word := range x.Bits() {
			n += bits.OnesCount(uint(word))
		}
		return n
	}),
}

// wideLanewise is [lanewise] for lanes of any width.
func wideLanewise(t typ, lane func(f *frame, i int) value) step {
	return func(f *frame) (v value) {
		for i := range t.lanes {
			v = append(v, lane(f, i)...)
		}
		return v
	}
}

func applyWide(op wideOp, args ...operand) step {
	t := args[0].typ
	return wideLanewise(t, func(f *frame, i int) value {
		var in [3]*big.Int
		for j, arg := range args {
			in[j] = arg.natural(f.get(arg), i%arg.lanes)
		}
		return t.wrap(op(t, in[0], in[1], in[2]))
	})
}

package analysis

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// operation computes the fact of one result: it starts as Unknown, and each
// method adds what it can show. Operands are never the bottom fact.
type operation struct {
	Int
	width int
	flags ir.Flags
}

// Arithmetic returns the fact of a binary operation on integers of the given
// width. It takes the flags' promises as kept.
func Arithmetic(op ir.Op, flags ir.Flags, width int, x, y Int) Int {
	if x.isNone() || y.isNone() {
		return noInt()
	}
	r := operation{Unknown(width), width, flags}
	switch op {
	case ir.OpAdd:
		r.add(&x, &y)
	case ir.OpSub:
		r.sub(&x, &y)
	case ir.OpMul:
		r.mul(&x, &y)
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		r.divide(op, &x, &y)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		r.shift(op, &x, &y)
	case ir.OpAnd:
		r.Zero, r.One, r.Unsigned.Hi = x.Zero|y.Zero, x.One&y.One, min(x.Unsigned.Hi, y.Unsigned.Hi)
	case ir.OpOr:
		r.Zero, r.One, r.Unsigned.Lo = x.Zero&y.Zero, x.One|y.One, max(x.Unsigned.Lo, y.Unsigned.Lo)
		if sum, carry := bits.Add64(x.Unsigned.Hi, y.Unsigned.Hi, 0); carry == 0 {
			r.Unsigned.Hi = min(r.Unsigned.Hi, sum)
		}
	case ir.OpXor:
		r.Zero, r.One = x.Zero&y.Zero|x.One&y.One, x.Zero&y.One|x.One&y.Zero
	}
	r.tighten(width)
	return r.Int
}

// limitUnsigned takes the true bounds of the result, clamped to 64 bits unless
// exact, if it cannot wrap.
func (r *operation) limitUnsigned(lo, hi uint64, exact bool) {
	if exact && hi <= r.Unsigned.Hi || r.flags&ir.NUW != 0 {
		r.Unsigned = unsigned{Lo: lo, Hi: min(hi, r.Unsigned.Hi)}
	}
}

func (r *operation) limitSigned(lo, hi int64, exact bool) {
	if exact && lo >= r.Signed.Lo && hi <= r.Signed.Hi || r.flags&ir.NSW != 0 {
		r.Signed = signed{Lo: max(lo, r.Signed.Lo), Hi: min(hi, r.Signed.Hi)}
	}
}

// sumBits knows a bit of x+y+carry where it knows both operands and the carry
// into it: where the least and the greatest sum carry alike.
func (r *operation) sumBits(x, y lattice.KnownBits, carry uint64) {
	least, greatest := x.One+y.One+carry, ^x.Zero+^y.Zero+carry
	known := (x.Zero | x.One) & (y.Zero | y.One) &^ (least ^ greatest) & ir.Mask(r.width)
	r.Zero, r.One = known&^least, known&least
}

func (r *operation) add(x, y *Int) {
	r.sumBits(x.KnownBits, y.KnownBits, 0)
	lo, loCarry := bits.Add64(x.Unsigned.Lo, y.Unsigned.Lo, 0)
	hi, hiCarry := bits.Add64(x.Unsigned.Hi, y.Unsigned.Hi, 0)
	r.limitUnsigned(lo|-loCarry, hi|-hiCarry, hiCarry == 0)
	least, ok1 := addClamped(x.Signed.Lo, y.Signed.Lo)
	most, ok2 := addClamped(x.Signed.Hi, y.Signed.Hi)
	r.limitSigned(least, most, ok1 && ok2)
}

func (r *operation) sub(x, y *Int) {
	r.sumBits(x.KnownBits, lattice.KnownBits{Zero: y.One, One: y.Zero}, 1)
	a, b := x.Unsigned, y.Unsigned
	r.limitUnsigned(a.Lo-min(a.Lo, b.Hi), a.Hi-min(a.Hi, b.Lo), a.Lo >= b.Hi)
	least, ok1 := subClamped(x.Signed.Lo, y.Signed.Hi)
	most, ok2 := subClamped(x.Signed.Hi, y.Signed.Lo)
	r.limitSigned(least, most, ok1 && ok2)
}

func (r *operation) mul(x, y *Int) {
	known := ir.Mask(min(bits.TrailingZeros64(^(x.Zero | x.One)), bits.TrailingZeros64(^(y.Zero | y.One)), r.width))
	low := x.One * y.One
	r.Zero, r.One = known&^low|ir.Mask(x.TrailingZeros()+y.TrailingZeros()), known&low
	r.mulRanges(x, y.Unsigned, y.Signed)
}

func (r *operation) mulRanges(x *Int, u unsigned, s signed) {
	clamped := func(a, b uint64) (uint64, bool) {
		if over, product := bits.Mul64(a, b); over == 0 {
			return product, true
		}
		return math.MaxUint64, false
	}
	lo, _ := clamped(x.Unsigned.Lo, u.Lo)
	hi, exact := clamped(x.Unsigned.Hi, u.Hi)
	r.limitUnsigned(lo, hi, exact)
	product, exact := mulSigned(x.Signed, s)
	r.limitSigned(product.Lo, product.Hi, exact)
}

func mulSigned(x, y signed) (product signed, exact bool) {
	a, ok1 := mulClamped(x.Lo, y.Lo)
	b, ok2 := mulClamped(x.Lo, y.Hi)
	c, ok3 := mulClamped(x.Hi, y.Lo)
	d, ok4 := mulClamped(x.Hi, y.Hi)
	return signed{Lo: min(a, b, c, d), Hi: max(a, b, c, d)}, ok1 && ok2 && ok3 && ok4
}

func (r *operation) divide(op ir.Op, x, y *Int) {
	a, b, natural := x.Unsigned, y.Unsigned, x.NonNegative() && y.NonNegative()
	b.Lo, b.Hi = max(b.Lo, 1), max(b.Hi, 1)
	switch {
	case op == ir.OpUDiv, op == ir.OpSDiv && natural:
		r.Unsigned = unsigned{Lo: a.Lo / b.Hi, Hi: a.Hi / b.Lo}
	case op == ir.OpURem, op == ir.OpSRem && natural:
		r.Unsigned.Hi = min(a.Hi, b.Hi-1)
	case op == ir.OpSDiv && y.NonNegative():
		r.Signed = signed{Lo: min(x.Signed.Lo/int64(b.Lo), 0), Hi: max(x.Signed.Hi/int64(b.Lo), 0)}
	case op == ir.OpSRem:
		r.Signed = signed{Lo: min(x.Signed.Lo, 0), Hi: max(x.Signed.Hi, 0)}
		if y.NonNegative() {
			r.Signed = r.Signed.Meet(signed{Lo: 1 - int64(b.Hi), Hi: int64(b.Hi) - 1})
		}
	}
}

func (r *operation) shift(op ir.Op, x, y *Int) {
	least, most, mask := y.Unsigned.Lo, y.Unsigned.Hi, ir.Mask(r.width)
	if most >= uint64(r.width) {
		least, most = 0, uint64(r.width-1) // whatever part of the count the machine looks at
	}
	switch op {
	case ir.OpShl:
		r.Zero = ir.Mask(x.TrailingZeros() + int(least))
		if least == most {
			r.Zero, r.One = r.Zero|x.Zero<<least, x.One<<least&mask
		}
		if most < 63 {
			r.mulRanges(x, unsigned{Lo: 1 << least, Hi: 1 << most}, signed{Lo: 1 << least, Hi: 1 << most})
		}
	case ir.OpLShr:
		r.Unsigned = unsigned{Lo: x.Unsigned.Lo >> most, Hi: x.Unsigned.Hi >> least}
		if least == most {
			r.Zero, r.One = ^(^x.Zero >> least), x.One>>least
		}
	default:
		s := x.Signed
		r.Signed = signed{Lo: min(s.Lo>>least, s.Lo>>most), Hi: max(s.Hi>>least, s.Hi>>most)}
		if least == most {
			r.Zero, r.One = uint64(ir.SignExtend(x.Zero, r.width)>>least), uint64(ir.SignExtend(x.One, r.width)>>least)&mask
		}
	}
}

// Resize returns the fact of x once it is cut or extended to another width.
func Resize(x Int, from, to int, signExtend bool) Int {
	if from == to || x.isNone() {
		return x
	}
	r, mask := Unknown(to), ir.Mask(to)
	switch {
	case to < from:
		r.Zero, r.One = x.Zero, x.One&mask
		if x.Unsigned.Lo&^mask == x.Unsigned.Hi&^mask {
			r.Unsigned = unsigned{Lo: x.Unsigned.Lo & mask, Hi: x.Unsigned.Hi & mask}
		}
		if x.FitsSigned(to) {
			r.Signed = x.Signed
		}
	case signExtend:
		r.Zero, r.One, r.Signed = uint64(ir.SignExtend(x.Zero, from)), uint64(ir.SignExtend(x.One, from))&mask, x.Signed
	default:
		r.KnownBits, r.Unsigned = x.KnownBits, x.Unsigned
	}
	r.tighten(to)
	return r
}

// compare returns the fact of an icmp.
func compare(pred ir.Pred, x, y Int, width int) Int {
	result, opposite := noInt(), x
	if x.narrow(pred, y, width); !x.isNone() {
		result = exactly(1, 1)
	}
	if opposite.narrow(pred.Inverse(), y, width); !opposite.isNone() {
		result = result.Join(exactly(1, 0))
	}
	return result
}

// pick returns the fact of whichever of x and y stands in relation pred to the other.
func pick(pred ir.Pred, x, y Int, width int) Int {
	first, second := x, y
	first.narrow(pred, y, width)
	second.narrow(pred, x, width)
	return first.Join(second)
}

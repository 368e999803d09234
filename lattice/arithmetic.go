package lattice

import (
	"math"
	"math/bits"
)

// operation computes the fact of one result: it starts as AnyInt, and each
// method adds what it can show. Operands are never the bottom fact.
type operation struct {
	Int
	width    int
	promises NoWrap
}

// Apply is the transfer function of op on integers of the given width. It takes the promises as kept.
func (x Int) Apply(op Op, promises NoWrap, width int, y Int) Int {
	if x.IsEmpty() || y.IsEmpty() {
		return NoInt()
	}
	r := operation{AnyInt(width), width, promises}
	if op != UDiv && op != URem && (op < Shl || op > AShr) { // for those, the ranges know more
		r.KnownBits = x.KnownBits.Apply(op, width, y.KnownBits)
	}
	switch op {
	case Add:
		r.add(&x, &y)
	case Sub:
		r.sub(&x, &y)
	case Mul:
		r.mulRanges(&x, y.Unsigned, y.Signed)
	case UDiv, SDiv, URem, SRem:
		r.divide(op, &x, &y)
	case Shl, LShr, AShr:
		r.shift(op, &x, &y)
	case And:
		r.Unsigned.Hi = min(x.Unsigned.Hi, y.Unsigned.Hi)
	case Or:
		r.Unsigned.Lo = max(x.Unsigned.Lo, y.Unsigned.Lo)
		if sum, carry := bits.Add64(x.Unsigned.Hi, y.Unsigned.Hi, 0); carry == 0 {
			r.Unsigned.Hi = min(r.Unsigned.Hi, sum)
		}
	}
	r.tighten(width)
	return r.Int
}

// limitUnsigned takes the true bounds of the result, clamped to 64 bits unless
// exact, if it cannot wrap.
func (r *operation) limitUnsigned(lo, hi uint64, exact bool) {
	if exact && hi <= r.Unsigned.Hi || r.promises&NoUnsignedWrap != 0 {
		r.Unsigned = unsigned{Lo: lo, Hi: min(hi, r.Unsigned.Hi)}
	}
}

func (r *operation) limitSigned(s signed, exact bool) {
	if exact && s.Lo >= r.Signed.Lo && s.Hi <= r.Signed.Hi || r.promises&NoSignedWrap != 0 {
		r.Signed = r.Signed.Meet(s)
	}
}

func (r *operation) add(x, y *Int) {
	lo, loCarry := bits.Add64(x.Unsigned.Lo, y.Unsigned.Lo, 0)
	hi, hiCarry := bits.Add64(x.Unsigned.Hi, y.Unsigned.Hi, 0)
	r.limitUnsigned(lo|-loCarry, hi|-hiCarry, hiCarry == 0)
	r.limitSigned(Sum(x.Signed, y.Signed))
}

func (r *operation) sub(x, y *Int) {
	a, b := x.Unsigned, y.Unsigned
	r.limitUnsigned(a.Lo-min(a.Lo, b.Hi), a.Hi-min(a.Hi, b.Lo), a.Lo >= b.Hi)
	least, ok1 := subClamped(x.Signed.Lo, y.Signed.Hi)
	most, ok2 := subClamped(x.Signed.Hi, y.Signed.Lo)
	r.limitSigned(signed{least, most}, ok1 && ok2)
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
	r.limitSigned(Product(x.Signed, s))
}

func (r *operation) divide(op Op, x, y *Int) {
	a, b, natural := x.Unsigned, y.Unsigned, x.NonNegative() && y.NonNegative()
	b.Lo, b.Hi = max(b.Lo, 1), max(b.Hi, 1)
	switch {
	case op == UDiv, op == SDiv && natural:
		r.Unsigned = unsigned{Lo: a.Lo / b.Hi, Hi: a.Hi / b.Lo}
	case op == URem, op == SRem && natural:
		r.Unsigned.Hi = min(a.Hi, b.Hi-1)
	case op == SDiv && y.NonNegative():
		r.Signed = signed{Lo: min(x.Signed.Lo/int64(b.Lo), 0), Hi: max(x.Signed.Hi/int64(b.Lo), 0)}
	case op == SRem:
		r.Signed = signed{Lo: min(x.Signed.Lo, 0), Hi: max(x.Signed.Hi, 0)}
		if y.NonNegative() {
			r.Signed = r.Signed.Meet(signed{Lo: 1 - int64(b.Hi), Hi: int64(b.Hi) - 1})
		}
	}
}

func (r *operation) shift(op Op, x, y *Int) {
	least, most := y.Unsigned.Lo, y.Unsigned.Hi
	if r.KnownBits = x.shift(op, r.width, least, most).Truncate(r.width); most >= uint64(r.width) {
		least, most = 0, uint64(r.width-1)
	}
	switch s := x.Signed; {
	case op == LShr:
		r.Unsigned = unsigned{Lo: x.Unsigned.Lo >> most, Hi: x.Unsigned.Hi >> least}
	case op == AShr:
		r.Signed = signed{Lo: min(s.Lo>>least, s.Lo>>most), Hi: max(s.Hi>>least, s.Hi>>most)}
	case most < 63:
		r.mulRanges(x, unsigned{Lo: 1 << least, Hi: 1 << most}, signed{Lo: 1 << least, Hi: 1 << most})
	}
}

// Resize returns the fact of x once it is cut or extended to another width.
func (x Int) Resize(from, to int, isSigned bool) Int {
	if from == to || x.IsEmpty() {
		return x
	}
	r, mask := AnyInt(to), lowBits(to)
	switch {
	case to < from:
		r.Zero, r.One = x.Zero, x.One&mask
		if x.Unsigned.Lo&^mask == x.Unsigned.Hi&^mask {
			r.Unsigned = unsigned{Lo: x.Unsigned.Lo & mask, Hi: x.Unsigned.Hi & mask}
		}
		if x.FitsSigned(to) {
			r.Signed = x.Signed
		}
	case isSigned:
		r.KnownBits, r.Signed = x.Extend(from, true).Truncate(to), x.Signed
	default:
		r.KnownBits, r.Unsigned = x.KnownBits, x.Unsigned
	}
	r.tighten(to)
	return r
}

// Compare returns the fact of the one-bit result of a comparison.
func (x Int) Compare(r Relation, width int, y Int) Int {
	result := NoInt()
	if !x.Refine(r, width, y).IsEmpty() {
		result = IntOf(1, 1)
	}
	if !x.Refine(r.inverse(), width, y).IsEmpty() {
		result = result.Join(IntOf(1, 0))
	}
	return result
}

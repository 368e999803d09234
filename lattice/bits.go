package lattice

import (
	"math"
	"math/bits"
)

// KnownBits says which bits of a number are surely zero and which surely one.
// Its zero value knows nothing, and its bottom is NoBits.
type KnownBits struct{ Zero, One uint64 }

// NoBits returns the fact that no number fits.
func NoBits() KnownBits { return KnownBits{math.MaxUint64, math.MaxUint64} }

// Has reports whether n fits.
func (a KnownBits) Has(n uint64) bool { return n&a.Zero == 0 && n&a.One == a.One }

// Join keeps what both know.
func (a KnownBits) Join(b KnownBits) KnownBits { return KnownBits{a.Zero & b.Zero, a.One & b.One} }

// Meet keeps what either knows.
func (a KnownBits) Meet(b KnownBits) KnownBits { return KnownBits{a.Zero | b.Zero, a.One | b.One} }

// BitsOf returns the fact that covers n alone.
func BitsOf(n uint64) KnownBits { return KnownBits{^n, n} }

// BitsUpTo returns the fact that covers the numbers from zero to most.
func BitsUpTo(most uint64) KnownBits { return KnownBits{Zero: ^lowBits(bits.Len64(most))} }

// Truncate forgets the bits past a width.
func (a KnownBits) Truncate(width int) KnownBits {
	return KnownBits{a.Zero & lowBits(width), a.One & lowBits(width)}
}

// Extend returns the fact of a number of the given width once it has 64 bits.
func (a KnownBits) Extend(width int, signed bool) KnownBits {
	if signed {
		return KnownBits{uint64(signExtend(a.Zero, width)), uint64(signExtend(a.One, width))}
	}
	return KnownBits{a.Zero | ^lowBits(width), a.One & lowBits(width)}
}

// Most returns the greatest unsigned number of the given width that fits. One is the least.
func (a KnownBits) Most(width int) uint64 { return lowBits(width) &^ a.Zero }

// TrailingZeros returns how many low bits are zero: the logarithm of an address's alignment.
func (a KnownBits) TrailingZeros() int { return bits.TrailingZeros64(^a.Zero) }

// Apply is the transfer function of op. It says nothing of the bits past the width.
func (a KnownBits) Apply(op Op, width int, b KnownBits) (r KnownBits) {
	switch op {
	case And:
		r = KnownBits{a.Zero | b.Zero, a.One & b.One}
	case Or:
		r = KnownBits{a.Zero & b.Zero, a.One | b.One}
	case Xor:
		r = KnownBits{a.Zero&b.Zero | a.One&b.One, a.Zero&b.One | a.One&b.Zero}
	case Add:
		r = a.sum(b, 0)
	case Sub:
		r = a.sum(KnownBits{b.One, b.Zero}, 1)
	case Mul:
		r = a.product(width, b)
	case UDiv:
		r = BitsUpTo(a.Most(width) / max(b.One, 1))
	case URem:
		r = BitsUpTo(min(a.Most(width), max(b.Most(width), 1)-1))
	case Shl, LShr, AShr:
		r = a.shift(op, width, b.One, b.Most(width))
	}
	return r.Truncate(width)
}

// sum knows a bit of a+b+carry where it knows both operands and the carry into
// it, which is where the least and the greatest sum carry alike.
func (a KnownBits) sum(b KnownBits, carry uint64) KnownBits {
	least, greatest := a.One+b.One+carry, ^a.Zero+^b.Zero+carry
	known := (a.Zero | a.One) & (b.Zero | b.One) &^ (least ^ greatest)
	return KnownBits{known &^ least, known & least}
}

// product knows the low bits as far up as it knows both operands', and the zeros at either end.
func (a KnownBits) product(width int, b KnownBits) KnownBits {
	r := BitsOf(a.One * b.One).Truncate(bits.TrailingZeros64(^((a.Zero | a.One) & (b.Zero | b.One))))
	r.Zero |= lowBits(a.TrailingZeros() + b.TrailingZeros())
	if over, most := bits.Mul64(a.Most(width), b.Most(width)); over == 0 {
		r.Zero |= BitsUpTo(most).Zero
	}
	return r
}

// shift takes a count from least to most. If that may reach the width, it holds
// whatever part of the count a machine looks at.
func (a KnownBits) shift(op Op, width int, least, most uint64) KnownBits {
	if most >= uint64(width) {
		least = 0
	}
	switch {
	case least != most && op == Shl:
		return KnownBits{Zero: lowBits(a.TrailingZeros() + int(least))}
	case least != most && op == LShr:
		return BitsUpTo(a.Most(width) >> least)
	case least != most:
		return KnownBits{}
	case op == Shl:
		return KnownBits{^(^a.Zero << least), a.One << least}
	case op == LShr:
		return KnownBits{^(a.Most(width) >> least), a.One >> least}
	}
	a = a.Extend(width, true)
	return KnownBits{uint64(int64(a.Zero) >> least), uint64(int64(a.One) >> least)}
}

// Proves reports whether every number of a stands in the relation to every number of b.
func (a KnownBits) Proves(r Relation, width int, b KnownBits) bool {
	if sign := uint64(1) << (width - 1); r >= SGT { // with the sign flipped, the order is the unsigned one
		a, b, r = a.Apply(Xor, width, BitsOf(sign)), b.Apply(Xor, width, BitsOf(sign)), r-SGT+UGT
	}
	return [...]bool{
		EQ: false, NE: a.Zero&b.One|a.One&b.Zero != 0,
		UGT: a.One > b.Most(width), UGE: a.One >= b.Most(width), ULT: a.Most(width) < b.One, ULE: a.Most(width) <= b.One,
	}[r]
}

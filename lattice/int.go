package lattice

import (
	"math/bits"
)

// Int is what is known of an integer or address of at most 64 bits. It is the
// reduced product (Cousot and Cousot, 1979) of known bits and two intervals: after
// each operation, each of the three is tightened by the others. Bits past its width count as zero.
type Int struct {
	KnownBits
	Unsigned unsigned
	Signed   signed
}

type (
	unsigned = Interval[uint64]
	signed   = Interval[int64]
)

// NoInt returns the bottom fact, of a value that is never computed.
func NoInt() Int { return Int{NoBits(), Empty[uint64](), Empty[int64]()} }

// AnyInt returns the fact that covers every number of the given width.
func AnyInt(width int) Int {
	mask := lowBits(width)
	return Int{KnownBits{Zero: ^mask}, unsigned{Hi: mask}, signed{Lo: ^int64(mask >> 1), Hi: int64(mask >> 1)}}
}

// Between returns the fact that covers the numbers from lo to hi, unsigned.
func Between(width int, lo, hi uint64) Int {
	x := AnyInt(width)
	x.Unsigned = x.Unsigned.Meet(unsigned{Lo: lo, Hi: hi})
	x.tighten(width)
	return x
}

// Aligned returns the fact that covers the multiples of a power of two up to hi.
func Aligned(width int, align, hi uint64) Int {
	x := AnyInt(width)
	x.Zero |= max(align, 1) - 1
	x.Unsigned.Hi = min(x.Unsigned.Hi, hi)
	x.tighten(width)
	return x
}

// IntOf returns the fact that covers n alone.
func IntOf(width int, n uint64) Int {
	s := signExtend(n, width)
	return Int{BitsOf(n), unsigned{Lo: n, Hi: n}, signed{Lo: s, Hi: s}}
}

// Join returns a fact that covers both.
func (x Int) Join(y Int) Int {
	return Int{x.KnownBits.Join(y.KnownBits), x.Unsigned.Join(y.Unsigned), x.Signed.Join(y.Signed)}
}

// Constant returns the number, if there is only one.
func (x Int) Constant() (uint64, bool) { return x.Unsigned.Lo, x.Unsigned.Lo == x.Unsigned.Hi }

// NonNegative reports whether the sign bit is clear.
func (x Int) NonNegative() bool { return x.Signed.Lo >= 0 }

// FitsSigned reports whether sign-extending the low n bits gives the number.
func (x Int) FitsSigned(n int) bool {
	most := int64(lowBits(n - 1))
	return x.Signed.Lo >= ^most && x.Signed.Hi <= most
}

// IsEmpty reports whether x is the bottom fact.
func (x Int) IsEmpty() bool { return x.Unsigned.IsEmpty() }

// Meet keeps what either knows.
func (x Int) Meet(y Int, width int) Int {
	x = Int{x.KnownBits.Meet(y.KnownBits), x.Unsigned.Meet(y.Unsigned), x.Signed.Meet(y.Signed)}
	x.tighten(width)
	return x
}

// tighten lets the bits and the two ranges each learn from the others.
func (x *Int) tighten(width int) {
	mask := lowBits(width)
	u, s := &x.Unsigned, &x.Signed
	x.Zero |= ^mask
	u.Lo, u.Hi = max(u.Lo, x.One), min(u.Hi, ^x.Zero)
	switch sign := mask ^ mask>>1; {
	case s.Lo >= 0 || s.Hi < 0:
		u.Lo, u.Hi = max(u.Lo, uint64(s.Lo)&mask), min(u.Hi, uint64(s.Hi)&mask)
	case u.Hi < uint64(s.Lo)&mask:
		u.Hi = min(u.Hi, uint64(s.Hi))
	case u.Lo > uint64(s.Hi) && u.Hi >= sign:
		u.Lo = max(u.Lo, uint64(s.Lo)&mask)
	}
	u.Hi &^= lowBits(x.TrailingZeros())
	if lo, hi := signExtend(u.Lo, width), signExtend(u.Hi, width); lo^hi >= 0 {
		s.Lo, s.Hi = max(s.Lo, lo), min(s.Hi, hi)
	}
	common := ^lowBits(bits.Len64(u.Lo ^ u.Hi))
	x.Zero, x.One = x.Zero|common&^u.Lo, x.One|common&u.Lo
	if u.IsEmpty() || s.IsEmpty() || x.Zero&x.One != 0 {
		*x = NoInt()
	}
}

// Refine keeps the numbers of x that stand in relation r to some number of y.
func (x Int) Refine(r Relation, width int, y Int) Int {
	u, s, all := &x.Unsigned, &x.Signed, AnyInt(width)
	switch {
	case y.IsEmpty(), x.IsEmpty(),
		r == ULT && y.Unsigned.Hi == 0, r == UGT && y.Unsigned.Lo == all.Unsigned.Hi,
		r == SLT && y.Signed.Hi == all.Signed.Lo, r == SGT && y.Signed.Lo == all.Signed.Hi:
		return NoInt()
	}
	switch r {
	case EQ:
		x = x.Meet(y, width)
	case NE:
		if n, ok := y.Constant(); ok {
			*u, *s = without(*u, n), without(*s, y.Signed.Lo)
		}
	case ULT:
		u.Hi = min(u.Hi, y.Unsigned.Hi-1)
	case ULE:
		u.Hi = min(u.Hi, y.Unsigned.Hi)
	case UGT:
		u.Lo = max(u.Lo, y.Unsigned.Lo+1)
	case UGE:
		u.Lo = max(u.Lo, y.Unsigned.Lo)
	case SLT:
		s.Hi = min(s.Hi, y.Signed.Hi-1)
	case SLE:
		s.Hi = min(s.Hi, y.Signed.Hi)
	case SGT:
		s.Lo = max(s.Lo, y.Signed.Lo+1)
	case SGE:
		s.Lo = max(s.Lo, y.Signed.Lo)
	}
	x.tighten(width)
	return x
}

func without[N Number](r Interval[N], n N) Interval[N] {
	switch {
	case r.Lo == n && r.Hi == n:
		return Empty[N]()
	case r.Lo == n:
		r.Lo++
	case r.Hi == n:
		r.Hi--
	}
	return r
}

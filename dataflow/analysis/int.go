package analysis

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// Int is what is known of an integer or address of at most 64 bits. Bits past
// its width count as zero. Nothing is known of a wider value or a vector, whose
// fact is Unknown(64).
type Int struct {
	lattice.KnownBits
	Unsigned unsigned
	Signed   signed
}

type (
	unsigned = lattice.Interval[uint64]
	signed   = lattice.Interval[int64]
)

// noInt is the bottom fact, of a value that is never computed.
func noInt() Int { return Int{lattice.NoBits(), lattice.Empty[uint64](), lattice.Empty[int64]()} }

// Unknown returns the fact that covers every number of the given width.
func Unknown(width int) Int {
	mask := ir.Mask(width)
	return Int{lattice.KnownBits{Zero: ^mask}, unsigned{Hi: mask}, signed{Lo: ^int64(mask >> 1), Hi: int64(mask >> 1)}}
}

// Between returns the fact that covers the numbers from lo to hi, unsigned.
func Between(width int, lo, hi uint64) Int {
	x := Unknown(width)
	x.Unsigned = x.Unsigned.Meet(unsigned{Lo: lo, Hi: hi})
	x.tighten(width)
	return x
}

// Aligned returns the fact that covers the multiples of a power of two up to hi.
func Aligned(width int, align, hi uint64) Int {
	x := Unknown(width)
	x.Zero |= max(align, 1) - 1
	x.Unsigned.Hi = min(x.Unsigned.Hi, hi)
	x.tighten(width)
	return x
}

func exactly(width int, n uint64) Int {
	s := ir.SignExtend(n, width)
	return Int{lattice.KnownBits{Zero: ^n, One: n}, unsigned{Lo: n, Hi: n}, signed{Lo: s, Hi: s}}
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
	most := int64(ir.Mask(n - 1))
	return x.Signed.Lo >= ^most && x.Signed.Hi <= most
}

// TrailingZeros returns how many low bits are zero: the logarithm of an
// address's alignment.
func (x Int) TrailingZeros() int { return bits.TrailingZeros64(^x.Zero) }

func (x *Int) isNone() bool { return x.Unsigned.IsEmpty() }

func (x *Int) meet(y Int, width int) {
	*x = Int{x.Meet(y.KnownBits), x.Unsigned.Meet(y.Unsigned), x.Signed.Meet(y.Signed)}
	x.tighten(width)
}

// tighten lets the bits and the two ranges each learn from the others.
func (x *Int) tighten(width int) {
	mask := ir.Mask(width)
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
	u.Hi &^= ir.Mask(x.TrailingZeros())
	if lo, hi := ir.SignExtend(u.Lo, width), ir.SignExtend(u.Hi, width); lo^hi >= 0 {
		s.Lo, s.Hi = max(s.Lo, lo), min(s.Hi, hi)
	}
	common := ^ir.Mask(bits.Len64(u.Lo ^ u.Hi))
	x.Zero, x.One = x.Zero|common&^u.Lo, x.One|common&u.Lo
	if u.IsEmpty() || s.IsEmpty() || x.Zero&x.One != 0 {
		*x = noInt()
	}
}

// narrow keeps the numbers of x that stand in relation pred to some number of y.
func (x *Int) narrow(pred ir.Pred, y Int, width int) {
	u, s, all := &x.Unsigned, &x.Signed, Unknown(width)
	switch {
	case y.isNone(), x.isNone(),
		pred == ir.ULT && y.Unsigned.Hi == 0, pred == ir.UGT && y.Unsigned.Lo == all.Unsigned.Hi,
		pred == ir.SLT && y.Signed.Hi == all.Signed.Lo, pred == ir.SGT && y.Signed.Lo == all.Signed.Hi:
		*x = noInt()
		return
	}
	switch pred {
	case ir.EQ:
		x.meet(y, width)
	case ir.NE:
		if n, ok := y.Constant(); ok {
			*u, *s = without(*u, n), without(*s, y.Signed.Lo)
		}
	case ir.ULT:
		u.Hi = min(u.Hi, y.Unsigned.Hi-1)
	case ir.ULE:
		u.Hi = min(u.Hi, y.Unsigned.Hi)
	case ir.UGT:
		u.Lo = max(u.Lo, y.Unsigned.Lo+1)
	case ir.UGE:
		u.Lo = max(u.Lo, y.Unsigned.Lo)
	case ir.SLT:
		s.Hi = min(s.Hi, y.Signed.Hi-1)
	case ir.SLE:
		s.Hi = min(s.Hi, y.Signed.Hi)
	case ir.SGT:
		s.Lo = max(s.Lo, y.Signed.Lo+1)
	case ir.SGE:
		s.Lo = max(s.Lo, y.Signed.Lo)
	}
	x.tighten(width)
}

func without[N lattice.Number](r lattice.Interval[N], n N) lattice.Interval[N] {
	switch {
	case r.Lo == n && r.Hi == n:
		return lattice.Empty[N]()
	case r.Lo == n:
		r.Lo++
	case r.Hi == n:
		r.Hi--
	}
	return r
}

// addClamped returns a+b, or the nearest int64 and false.
func addClamped(a, b int64) (int64, bool) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, true
	}
	return math.MaxInt64 ^ b>>63, false
}

// subClamped returns a-b, or the nearest int64 and false.
func subClamped(a, b int64) (int64, bool) {
	if diff := a - b; (diff < a) == (b > 0) {
		return diff, true
	}
	return math.MinInt64 ^ b>>63, false
}

// mulClamped returns a*b, or the nearest int64 and false.
func mulClamped(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	if int64(hi)-(a>>63&b)-(b>>63&a) == int64(lo)>>63 {
		return int64(lo), true
	}
	return math.MaxInt64 ^ (a^b)>>63, false
}

package lattice

import "math"

// Number is what an Interval ranges over.
type Number interface{ ~int64 | ~uint64 }

// Interval is the numbers from Lo to Hi, both included. Its bottom is Empty.
// Its ascending chains are very long: an analysis with cycles must Widen.
type Interval[N Number] struct{ Lo, Hi N }

// Full returns the interval of all numbers.
func Full[N Number]() Interval[N] {
	if ^N(0) > 0 {
		return Interval[N]{0, ^N(0)}
	}
	return Interval[N]{^N(math.MaxInt64), math.MaxInt64}
}

// Empty returns the interval of no numbers.
func Empty[N Number]() Interval[N] {
	full := Full[N]()
	return Interval[N]{full.Hi, full.Lo}
}

// IsEmpty reports whether a holds no number.
func (a Interval[N]) IsEmpty() bool { return a.Lo > a.Hi }

// Has reports whether a holds n.
func (a Interval[N]) Has(n N) bool { return a.Lo <= n && n <= a.Hi }

// Join returns the smallest interval that holds both.
func (a Interval[N]) Join(b Interval[N]) Interval[N] {
	return Interval[N]{min(a.Lo, b.Lo), max(a.Hi, b.Hi)}
}

// Meet returns the intersection.
func (a Interval[N]) Meet(b Interval[N]) Interval[N] {
	if both := (Interval[N]{max(a.Lo, b.Lo), min(a.Hi, b.Hi)}); !both.IsEmpty() {
		return both
	}
	return Empty[N]()
}

// Widen is like Join, but a bound that has to move goes on to the nearest of
// the stops, or else all the way.
func (a Interval[N]) Widen(b Interval[N], stops ...N) Interval[N] {
	if a.IsEmpty() {
		return b
	}
	far := Full[N]()
	for _, stop := range stops {
		if stop <= b.Lo {
			far.Lo = max(far.Lo, stop)
		}
		if stop >= b.Hi {
			far.Hi = min(far.Hi, stop)
		}
	}
	if b.Lo < a.Lo {
		a.Lo = far.Lo
	}
	if b.Hi > a.Hi {
		a.Hi = far.Hi
	}
	return a
}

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

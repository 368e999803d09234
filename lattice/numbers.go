package lattice

import (
	"math"
	"math/bits"
)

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

// Sum returns the sums of the numbers of a and b. Unless it is exact, a bound has stopped at the end of the int64s.
func Sum(a, b Interval[int64]) (sum Interval[int64], exact bool) {
	lo, ok1 := addClamped(a.Lo, b.Lo)
	hi, ok2 := addClamped(a.Hi, b.Hi)
	return Interval[int64]{lo, hi}, ok1 && ok2
}

// Product is like Sum.
func Product(x, y Interval[int64]) (product Interval[int64], exact bool) {
	a, ok1 := mulClamped(x.Lo, y.Lo)
	b, ok2 := mulClamped(x.Lo, y.Hi)
	c, ok3 := mulClamped(x.Hi, y.Lo)
	d, ok4 := mulClamped(x.Hi, y.Hi)
	return Interval[int64]{Lo: min(a, b, c, d), Hi: max(a, b, c, d)}, ok1 && ok2 && ok3 && ok4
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

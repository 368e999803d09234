package argspec

import (
	"iter"
	"math"
)

// A Tolerance allows an element to be off by Absolute + Relative × |expected|.
type Tolerance struct{ Absolute, Relative float64 }

// Len returns the number of elements.
func (a Arg) Len() int { return len(a.Data) / a.Type.Size }

// Element returns the bytes of one element.
func (a Arg) Element(i int) []byte { return a.Data[i*a.Type.Size:][:a.Type.Size] }

// Differences yields the indexes at which got is further from want than the
// tolerance. The two have one type and length. An infinity matches only
// itself, a NaN any NaN, and a zero either zero.
func Differences(got, want Arg, tolerance Tolerance) iter.Seq[int] {
	return func(yield func(int) bool) {
		t := want.Type
		for i := range want.Len() {
			distance, size := t.distance(t.bits(got.Element(i)), t.bits(want.Element(i)))
			if !(distance <= tolerance.Absolute+tolerance.Relative*size) && !yield(i) {
				return
			}
		}
	}
}

// distance returns |got - want|, or NaN where no tolerance would do, and |want|.
func (t Type) distance(got, want uint64) (distance, size float64) {
	switch t.Kind {
	case 'u':
		return float64(max(got, want) - min(got, want)), float64(want)
	case 'i':
		x, y := t.signed(got), t.signed(want)
		return float64(uint64(max(x, y)) - uint64(min(x, y))), math.Abs(float64(y))
	}
	x, y := t.float(got), t.float(want)
	switch {
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0, 0
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.NaN(), 0
	}
	return math.Abs(x - y), math.Abs(y)
}

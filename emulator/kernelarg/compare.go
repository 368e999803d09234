package kernelarg

import (
	"fmt"
	"iter"
	"math"
)

// A Tolerance allows an element to be off by Absolute + Relative × |expected|.
type Tolerance struct{ Absolute, Relative float64 }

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
	switch t.kind() {
	case unsigned:
		return float64(max(got, want) - min(got, want)), float64(want)
	case signed:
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

// shownDifferences bounds the elements that a report lists for one buffer.
const shownDifferences = 10

// compare returns an error that shows the first elements that differ, if any do.
func compare(name string, got, want Arg, tolerance Tolerance) error {
	var shown []byte
	count := 0
	for i := range Differences(got, want, tolerance) {
		if count++; count <= shownDifferences {
			shown = got.Type.AppendElement(fmt.Appendf(shown, "\n  [%d] is ", i), got.Element(i))
			shown = want.Type.AppendElement(append(shown, ", want "...), want.Element(i))
		}
	}
	if count == 0 {
		return nil
	}
	if count > shownDifferences {
		shown = append(shown, "\n  ..."...)
	}
	return fmt.Errorf("%s differs in %d of %d elements:%s", name, count, got.Len(), shown)
}

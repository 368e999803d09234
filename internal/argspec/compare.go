package argspec

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// A Tolerance allows an element to be off by Absolute + Relative × |expected|.
type Tolerance struct{ Absolute, Relative float64 }

// Len returns the number of elements.
func (a Arg) Len() int { return len(a.Data) / a.Type.Size }

// Element returns the bytes of one element.
func (a Arg) Element(i int) []byte { return a.Data[i*a.Type.Size:][:a.Type.Size] }

// Differences returns the indexes at which got is further from want than the
// tolerance. The two have one type and length. An infinity matches only
// itself, a NaN any NaN, and a zero either zero.
func Differences(got, want Arg, tolerance Tolerance) (indexes []int) {
	for i := range want.Len() {
		distance, size := want.Type.distance(got.bits(i), want.bits(i))
		if !(distance <= tolerance.Absolute+tolerance.Relative*size) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a Arg) bits(i int) uint64 {
	var word [8]byte
	copy(word[:], a.Element(i))
	return binary.LittleEndian.Uint64(word[:])
}

// distance returns |got - want|, or NaN where no tolerance would do, and |want|.
func (t Type) distance(got, want uint64) (distance, size float64) {
	switch t.Kind {
	case 'u':
		return float64(max(got, want) - min(got, want)), float64(want)
	case 'i':
		spare := 64 - 8*t.Size
		x, y := int64(got<<spare)>>spare, int64(want<<spare)>>spare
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

func (t Type) float(bits uint64) float64 {
	switch t.Size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

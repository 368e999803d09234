package piglit

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// A scalar is an element type of OpenCL C.
type scalar struct {
	size   int
	signed bool
	// Of a floating-point type: the fraction bits and the least normal exponent.
	fraction, minExponent int
}

var scalars = map[string]scalar{
	"char": {size: 1, signed: true}, "uchar": {size: 1},
	"short": {size: 2, signed: true}, "ushort": {size: 2},
	"int": {size: 4, signed: true}, "uint": {size: 4},
	"long": {size: 8, signed: true}, "ulong": {size: 8},
	"half":   {size: 2, fraction: 10, minExponent: -14},
	"float":  {size: 4, fraction: 23, minExponent: -126},
	"double": {size: 8, fraction: 52, minExponent: -1022},
}

func (s scalar) isFloat() bool { return s.fraction > 0 }

// parse returns the bits of a literal. As in C, an integer may be octal or
// hexadecimal, and wraps.
func (s scalar) parse(word string) (uint64, error) {
	digits, negative := strings.CutPrefix(strings.TrimPrefix(word, "+"), "-")
	if !s.isFloat() {
		bits, err := strconv.ParseUint(digits, 0, 64)
		if negative {
			bits = -bits
		}
		return bits, err
	}
	if lower := strings.ToLower(digits); strings.HasPrefix(lower, "0x") && !strings.Contains(lower, "p") {
		digits += "p0"
	}
	value, err := strconv.ParseFloat(digits, 64)
	if negative {
		value = math.Copysign(value, -1)
	}
	switch s.size {
	case 2:
		return uint64(float16.Fromfloat32(float32(value)).Bits()), err
	case 4:
		return uint64(math.Float32bits(float32(value))), err
	}
	return math.Float64bits(value), err
}

func (s scalar) load(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data[:s.size])
	return binary.LittleEndian.Uint64(word[:])
}

func (s scalar) store(data []byte, bits uint64) {
	copy(data[:s.size], binary.LittleEndian.AppendUint64(nil, bits))
}

func (s scalar) float(bits uint64) float64 {
	switch s.size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (s scalar) signExtend(bits uint64) int64 {
	shift := 64 - 8*s.size
	return int64(bits<<shift) >> shift
}

// ulp returns the distance from a value to the next one further from zero.
func (s scalar) ulp(value float64) float64 {
	return math.Ldexp(1, max(math.Ilogb(value), s.minExponent)-s.fraction)
}

func (s scalar) format(bits uint64) string {
	switch {
	case s.isFloat():
		return fmt.Sprintf("%g (%#x)", s.float(bits), bits)
	case s.signed:
		return fmt.Sprintf("%d (%#x)", s.signExtend(bits), bits)
	}
	return fmt.Sprintf("%d (%#x)", bits, bits)
}

// A shape is an array of vectors, such as float3[10].
type shape struct {
	scalar
	lanes, length int
}

var shapePattern = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?(?:\[(\d+)\])?$`)

func parseShape(word string) (shape, error) {
	match := shapePattern.FindStringSubmatch(word)
	if match == nil || scalars[match[1]].size == 0 {
		return shape{}, fmt.Errorf("unknown type %s", word)
	}
	lanes, _ := strconv.Atoi(match[2])
	length, _ := strconv.Atoi(match[3])
	return shape{scalars[match[1]], max(lanes, 1), max(length, 1)}, nil
}

func (s shape) count() int { return s.lanes * s.length }

// offset locates the i-th scalar. A vector of three takes the room of four.
func (s shape) offset(i int) int {
	if s.lanes == 3 {
		i += i / 3
	}
	return i * s.size
}

// encode lays out "random", "repeat VALUES" or a value for each scalar.
func (s shape) encode(words []string) ([]byte, error) {
	data := garbage(s.offset(s.count()))
	switch {
	case len(words) == 1 && strings.EqualFold(words[0], "random"):
		return data, nil
	case len(words) > 1 && strings.EqualFold(words[0], "repeat"):
		words = words[1:]
	case len(words) != s.count():
		return nil, fmt.Errorf("%d values for %d elements", len(words), s.count())
	}
	for i := range s.count() {
		bits, err := s.parse(words[i%len(words)])
		if err != nil {
			return nil, err
		}
		s.store(data[s.offset(i):], bits)
	}
	return data, nil
}

// An output is what a buffer must hold after a launch.
type output struct {
	index int
	shape
	want      []byte
	tolerance float64
	inULPs    bool
}

func (o *output) compare(data []byte) error {
	if len(data) != len(o.want) {
		return fmt.Errorf("%d bytes go in and %d come out", len(data), len(o.want))
	}
	for i := range o.count() {
		got, want := o.load(data[o.offset(i):]), o.load(o.want[o.offset(i):])
		if !o.near(got, want) {
			return fmt.Errorf("element %d is %s, want %s", i, o.format(got), o.format(want))
		}
	}
	return nil
}

func (o *output) near(gotBits, wantBits uint64) bool {
	if !o.isFloat() {
		if o.signed { // bias both, which keeps their distance
			gotBits, wantBits = uint64(o.signExtend(gotBits))^1<<63, uint64(o.signExtend(wantBits))^1<<63
		}
		return max(gotBits, wantBits)-min(gotBits, wantBits) <= uint64(o.tolerance)
	}
	got, want := o.float(gotBits), o.float(wantBits)
	switch {
	case math.IsNaN(want):
		return math.IsNaN(got)
	case math.IsInf(want, 0):
		return got == want
	case o.inULPs:
		return math.Abs(got-want) <= o.tolerance*o.ulp(want)
	}
	return math.Abs(got-want) <= o.tolerance
}

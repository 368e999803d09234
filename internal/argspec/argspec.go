// Package argspec reads kernel arguments as a command line spells them, and
// prints buffers back as numbers.
package argspec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// maxBytes bounds a zeroed buffer to the size of one that a file can give.
const maxBytes = 256 << 20

// A Type is the type of an argument's elements.
type Type struct {
	Kind byte // 'i', 'u' or 'f'
	Size int  // in bytes
}

var types = []Type{{'i', 1}, {'i', 2}, {'i', 4}, {'i', 8}, {'u', 1}, {'u', 2}, {'u', 4}, {'u', 8}, {'f', 2}, {'f', 4}, {'f', 8}}

func (t Type) String() string { return fmt.Sprintf("%c%d", t.Kind, 8*t.Size) }

// An Arg is a value or the content of a buffer.
type Arg struct {
	Type   Type
	Buffer bool
	Data   []byte // little-endian
}

// Parse reads "i32=3" (a value; commas make a vector), "i32[64]" (a zeroed
// buffer) or "f32[]=1,2,3" (a buffer with that content).
func Parse(spec string) (Arg, error) {
	a, zeroed, err := parse(spec)
	if a.Data == nil && err == nil {
		a.Data = make([]byte, zeroed)
	}
	return a, err
}

// ZeroedSize returns the bytes of the zeroed buffer that spec asks for, if it does.
func ZeroedSize(spec string) int {
	_, zeroed, _ := parse(spec)
	return zeroed
}

// parse leaves a zeroed buffer to be allocated.
func parse(spec string) (a Arg, zeroed int, err error) {
	head, values, hasValues := strings.Cut(spec, "=")
	name, length, isBuffer := strings.Cut(head, "[")
	i := slices.IndexFunc(types, func(t Type) bool { return t.String() == name })
	if i < 0 {
		return Arg{}, 0, fmt.Errorf("the type %q is not one of %v", name, types)
	}
	a = Arg{Type: types[i], Buffer: isBuffer}
	length, closed := strings.CutSuffix(length, "]")
	switch {
	case hasValues && (!isBuffer || closed && length == ""):
		for text := range strings.SplitSeq(values, ",") {
			bits, err := a.Type.parse(strings.TrimSpace(text))
			if err != nil {
				return Arg{}, 0, fmt.Errorf("%q is not a value of type %v", text, a.Type)
			}
			a.Data = binary.LittleEndian.AppendUint64(a.Data, bits)[:len(a.Data)+a.Type.Size]
		}
	case !hasValues && closed && length != "":
		n, err := strconv.ParseUint(length, 10, 64)
		if err != nil || n > uint64(maxBytes/a.Type.Size) {
			return Arg{}, 0, fmt.Errorf("the length %q is not a number from 0 to %d", length, maxBytes/a.Type.Size)
		}
		zeroed = int(n) * a.Type.Size
	default:
		return Arg{}, 0, errors.New("an argument looks like i32=3, i32[64], f32[]=1,2,3 or @data.npy")
	}
	return a, zeroed, nil
}

func (t Type) parse(text string) (uint64, error) {
	if t.Kind == 'f' {
		return t.parseFloat(text)
	}
	// Hexadecimal gives the bits. A leading zero does not mean octal.
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		return strconv.ParseUint(digits, 16, 8*t.Size)
	}
	if t.Kind == 'u' {
		return strconv.ParseUint(text, 10, 8*t.Size)
	}
	v, err := strconv.ParseInt(text, 10, 8*t.Size)
	return uint64(v), err
}

func (t Type) parseFloat(text string) (uint64, error) {
	x, err := strconv.ParseFloat(text, max(8*t.Size, 32))
	switch t.Size {
	case 2:
		h := float16.Fromfloat32(float32(x))
		if h.IsInf(0) && !math.IsInf(x, 0) {
			err = strconv.ErrRange
		}
		return uint64(h.Bits()), err
	case 4:
		return uint64(math.Float32bits(float32(x))), err
	}
	return math.Float64bits(x), err
}

// AppendElement appends the text of the element that data starts with. Parse
// reads it back as the same value.
func (t Type) AppendElement(text, data []byte) []byte {
	switch bits := t.bits(data); t.Kind {
	case 'u':
		return strconv.AppendUint(text, bits, 10)
	case 'i':
		return strconv.AppendInt(text, t.signed(bits), 10)
	default:
		return appendFloat(text, t.float(bits), max(8*t.Size, 32))
	}
}

// bits returns the element that data starts with.
func (t Type) bits(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data[:t.Size])
	return binary.LittleEndian.Uint64(word[:])
}

func (t Type) signed(bits uint64) int64 {
	spare := 64 - 8*t.Size
	return int64(bits<<spare) >> spare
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

// appendFloat writes an exponent only for very large and very small numbers.
func appendFloat(text []byte, x float64, bits int) []byte {
	if size := math.Abs(x); size >= 1e-4 && size < 1e16 {
		return strconv.AppendFloat(text, x, 'f', -1, bits)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

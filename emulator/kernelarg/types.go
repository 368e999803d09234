package kernelarg

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/assoc"
)

// A Type is the type of an argument's elements.
type Type uint8

// The types. E4M3 and E5M2 are OCP's 8-bit floats, and the FNUZ ones are gfx942's.
const (
	I8 Type = iota
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	F32
	F64
	BF16
	F8E4M3
	F8E5M2
	F8E4M3FNUZ
	F8E5M2FNUZ
	Bool
	numTypes
)

type kind uint8

const (
	signed kind = iota
	unsigned
	float
)

var types = [numTypes]struct {
	name  string
	kind  kind
	size  int
	descr string // in a .npy file. NumPy saves the floats that it lacks as plain bytes
}{
	I8: {"i8", signed, 1, "|i1"}, I16: {"i16", signed, 2, "<i2"}, I32: {"i32", signed, 4, "<i4"}, I64: {"i64", signed, 8, "<i8"},
	U8: {"u8", unsigned, 1, "|u1"}, U16: {"u16", unsigned, 2, "<u2"}, U32: {"u32", unsigned, 4, "<u4"}, U64: {"u64", unsigned, 8, "<u8"},
	F16: {"f16", float, 2, "<f2"}, F32: {"f32", float, 4, "<f4"}, F64: {"f64", float, 8, "<f8"}, BF16: {"bf16", float, 2, "|V2"},
	F8E4M3: {"f8e4m3", float, 1, "|V1"}, F8E5M2: {"f8e5m2", float, 1, "|V1"},
	F8E4M3FNUZ: {"f8e4m3fnuz", float, 1, "|V1"}, F8E5M2FNUZ: {"f8e5m2fnuz", float, 1, "|V1"},
	Bool: {"bool", unsigned, 1, "|b1"},
}

func (t Type) String() string { return types[t].name }

// Size returns the bytes of one element.
func (t Type) Size() int { return types[t].size }

func (t Type) kind() kind { return types[t].kind }

func typeNamed(name string) (Type, error) {
	var all []Type
	for t := range numTypes {
		if all = append(all, t); t.String() == name {
			return t, nil
		}
	}
	return 0, fmt.Errorf("the type %q is not one of %v", name, all)
}

func (t Type) parse(text string) (uint64, error) {
	// Hexadecimal gives the bits, unless it has a float's exponent. A leading zero does not mean octal.
	digits, isHex := strings.CutPrefix(text, "0x")
	switch {
	case t == Bool:
		if truth, err := strconv.ParseBool(text); err != nil || !truth {
			return 0, err
		}
		return 1, nil
	case isHex && !strings.ContainsAny(digits, "pP"):
		return strconv.ParseUint(digits, 16, 8*t.Size())
	case t.kind() == unsigned:
		return strconv.ParseUint(text, 10, 8*t.Size())
	case t.kind() == signed:
		v, err := strconv.ParseInt(text, 10, 8*t.Size())
		return uint64(v), err
	}
	precision := 64
	if t == F32 { // rounded once
		precision = 32
	}
	x, err := strconv.ParseFloat(text, precision)
	if err != nil {
		return 0, err
	}
	return t.round(x)
}

// round returns the bits of the float nearest to x, unless x is out of the type's range.
func (t Type) round(x float64) (bits uint64, err error) {
	if t.Size() == 1 {
		bits = uint64(t.byteFormat().Narrow(x, false))
	} else {
		bits = t.format().Narrow(x)
	}
	if y := t.float(bits); math.IsNaN(y) != math.IsNaN(x) || math.IsInf(y, 0) != math.IsInf(x, 0) {
		err = strconv.ErrRange
	}
	return bits, err
}

func (t Type) format() *alu.Format {
	switch t {
	case F16:
		return &alu.Half
	case BF16:
		return &alu.BFloat
	case F32:
		return &alu.Single
	}
	return &alu.Double
}

func (t Type) byteFormat() *alu.ByteFormat {
	name := "fp8"
	if t == F8E5M2 || t == F8E5M2FNUZ {
		name = "bf8"
	}
	return alu.ByteFormatOf(name, t >= F8E4M3FNUZ)
}

func (t Type) float(bits uint64) float64 {
	if t.Size() == 1 {
		return t.byteFormat().Widen(uint8(bits))
	}
	return t.format().Widen(bits)
}

// bits returns the element that data starts with.
func (t Type) bits(data []byte) uint64 { return memory.ReadBits(data[:t.Size()]) }

func (t Type) appendBits(data []byte, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.Size()]
}

func (t Type) signed(bits uint64) int64 {
	spare := 64 - 8*t.Size()
	return int64(bits<<spare) >> spare
}

// AppendElement appends the text of the element that data starts with. Parse
// reads it back as the same value.
func (t Type) AppendElement(text, data []byte) []byte {
	switch bits := t.bits(data); t.kind() {
	case unsigned:
		return strconv.AppendUint(text, bits, 10)
	case signed:
		return strconv.AppendInt(text, t.signed(bits), 10)
	default:
		return appendFloat(text, t.float(bits), max(8*t.Size(), 32))
	}
}

// appendFloat writes an exponent only for very large and very small numbers.
func appendFloat(text []byte, x float64, bits int) []byte {
	if size := math.Abs(x); size >= 1e-4 && size < 1e16 {
		return strconv.AppendFloat(text, x, 'f', -1, bits)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

// cTypes has the scalar types of OpenCL C and C++. An integer's sign is not checked.
var cTypes = assoc.List[string, Type]{
	{"bool", I8}, {"char", I8}, {"uchar", I8}, {"short", I16}, {"ushort", I16}, {"int", I32}, {"uint", I32}, {"long", I64}, {"ulong", I64}, {"long long", I64},
	{"half", F16}, {"_Float16", F16}, {"__half", F16}, {"float", F32}, {"double", F64}, {"__hip_bfloat16", BF16}, {"hip_bfloat16", BF16}, {"std::bfloat16_t", BF16},
}

// declaredType returns the elements of a number, a vector or a pointer to one, if they are known.
func declaredType(name string) (Type, bool) {
	words := slices.DeleteFunc(strings.Fields(strings.Replace(name, "*", " ", 1)), func(word string) bool {
		return slices.Contains([]string{"const", "volatile", "restrict", "signed", "unsigned"}, word)
	})
	name = strings.Join(words, " ")
	t, ok := cTypes.Lookup(name)
	if !ok {
		t, ok = cTypes.Lookup(strings.TrimRight(name, "0123456789"))
	}
	return t, ok
}

// suits reports whether elements of t are what a kernel means by the declared type.
// Bytes stand for anything, and the small floats for the integers that carry them.
func (t Type) suits(declared Type) bool {
	return t == U8 || t.Size() == declared.Size() && (t == declared || declared.kind() != float && t != F32 && t != F64)
}

// Package kernelarg gives a kernel typed arguments, and reads its results. It is
// what wavec run and wavec test are made of: arguments come from their syntax or
// from NumPy's files, and results are compared, printed or saved.
package kernelarg

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxBytes bounds a zeroed buffer to the size of one that a file can give.
const maxBytes = 256 << 20

// An Arg is a value, the content of a buffer, or a structure.
type Arg struct {
	Type   Type
	Buffer bool
	Data   []byte // little-endian
	// Fields makes it a structure, laid out as C does. A field that is a buffer is a pointer to it.
	Fields []Arg

	npy npyLayout // of the file that it came from
}

// Len returns the number of elements.
func (a Arg) Len() int { return len(a.Data) / a.Type.Size() }

// Element returns the bytes of one element.
func (a Arg) Element(i int) []byte { return a.Data[i*a.Type.Size():][:a.Type.Size()] }

// String describes the argument without its content.
func (a Arg) String() string {
	switch {
	case a.Fields != nil:
		return fmt.Sprintf("a structure of %d bytes", a.size())
	case a.Buffer || a.Len() != 1:
		return fmt.Sprintf("%v[%d]", a.Type, a.Len())
	}
	return string(a.Type.AppendElement([]byte(a.Type.String()+"="), a.Data))
}

// CopyFrom makes a the same as other, in the memory that it has where that is enough.
func (a *Arg) CopyFrom(other Arg) {
	data, fields := append(a.Data[:0], other.Data...), a.Fields
	if len(fields) != len(other.Fields) {
		fields = slices.Grow([]Arg(nil), len(other.Fields))[:len(other.Fields)]
	}
	*a = other
	a.Data, a.Fields = data, fields
	for i := range fields {
		fields[i].CopyFrom(other.Fields[i])
	}
}

// A SyntaxError is a spec that cannot be understood, as opposed to a file that cannot.
type SyntaxError struct{ error }

func syntaxf(format string, args ...any) error { return SyntaxError{fmt.Errorf(format, args...)} }

// Parse reads one of these. It gets files from readFile, such as os.ReadFile.
//
//	i32=3, f32=1,2,3,4      a value, or a vector
//	i32[64]                 a zeroed buffer
//	f32[]=1,2,3             a buffer with that content
//	@data.npy               a NumPy array
//	bf16@data.npy           the same, as elements of that type: see Arg.As
//	{f32[8]; i32=8; f32=2}  a structure of any of these
func Parse(spec string, readFile func(path string) ([]byte, error)) (Arg, error) {
	if !strings.HasPrefix(spec, "{") {
		return parseLeaf(spec, readFile)
	}
	fields, err := splitFields(spec)
	a := Arg{Fields: make([]Arg, len(fields))}
	for i := 0; i < len(fields) && err == nil; i++ {
		a.Fields[i], err = Parse(fields[i], readFile)
	}
	return a, err
}

// Size returns the bytes of the zeroed buffers and the files in spec, without taking the memory.
func Size(spec string, fileSize func(path string) int64) (total int64) {
	if strings.HasPrefix(spec, "{") {
		fields, _ := splitFields(spec)
		for _, field := range fields {
			total += Size(field, fileSize)
		}
		return total
	}
	if _, path, isFile := strings.Cut(spec, "@"); isFile {
		return fileSize(path)
	}
	_, zeroed, _ := parseNumbers(spec)
	return int64(zeroed)
}

func splitFields(spec string) (fields []string, err error) {
	const maxDepth = 16
	depth, start := 0, 1
	for i, c := range []byte(spec) {
		switch {
		case c == '{':
			if depth++; depth > maxDepth {
				return nil, syntaxf("structures nest at most %d deep", maxDepth)
			}
		case depth == 1 && (c == ';' || c == '}'):
			fields, start = append(fields, strings.TrimSpace(spec[start:i])), i+1
		}
		if c == '}' {
			if depth--; depth == 0 && i == len(spec)-1 {
				if last := len(fields) - 1; last > 0 && fields[last] == "" { // C ends each field with a semicolon
					fields = fields[:last]
				}
				return fields, nil
			} else if depth == 0 {
				break
			}
		}
	}
	return nil, syntaxf("a structure looks like {f32[8]; i32=8}")
}

func parseLeaf(spec string, readFile func(string) ([]byte, error)) (Arg, error) {
	name, path, isFile := strings.Cut(spec, "@")
	if !isFile {
		a, zeroed, err := parseNumbers(spec)
		if err != nil {
			return a, SyntaxError{err}
		}
		if a.Data == nil {
			a.Data = make([]byte, zeroed)
		}
		return a, nil
	}
	t, err := typeNamed(name)
	if name != "" && err != nil {
		return Arg{}, SyntaxError{err}
	}
	file, err := readFile(path)
	if err != nil {
		return Arg{}, err
	}
	a, err := ParseNPY(file)
	switch {
	case err != nil:
	case name != "":
		a, err = a.As(t)
	case a.npy.untyped:
		err = errors.New("its elements are bytes of no type, as NumPy saves 8-bit floats: put the type before the @")
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// parseNumbers leaves a zeroed buffer to be allocated.
func parseNumbers(spec string) (a Arg, zeroed int, err error) {
	head, values, hasValues := strings.Cut(spec, "=")
	name, length, isBuffer := strings.Cut(head, "[")
	t, err := typeNamed(name)
	if err != nil && spec != "" {
		return Arg{}, 0, err
	}
	a = Arg{Type: t, Buffer: isBuffer}
	length, closed := strings.CutSuffix(length, "]")
	switch {
	case hasValues && (!isBuffer || closed && length == ""):
		for text := range strings.SplitSeq(values, ",") {
			bits, err := t.parse(strings.TrimSpace(text))
			if err != nil {
				return Arg{}, 0, fmt.Errorf("%q is not a value of type %v", text, t)
			}
			a.Data = t.appendBits(a.Data, bits)
		}
	case !hasValues && closed && length != "":
		n, err := strconv.ParseUint(length, 10, 64)
		if err != nil || n > uint64(maxBytes/t.Size()) {
			return Arg{}, 0, fmt.Errorf("the length %q is not a number from 0 to %d", length, maxBytes/t.Size())
		}
		zeroed = int(n) * t.Size()
	default:
		return Arg{}, 0, errors.New("an argument looks like i32=3, i32[64], f32[]=1,2,3, @data.npy or {f32[8]; i32=8}")
	}
	return a, zeroed, nil
}

// As returns the elements as type t. Floats are rounded to the nearest float of t, if that is
// no wider. Integers of t's size are taken for its bits, which is how many keep bf16 and fp8.
func (a Arg) As(t Type) (Arg, error) {
	from := a
	a.Type, a.npy.untyped = t, false
	switch {
	case from.Type == t || from.Type.kind() != float && from.Type.Size() == t.Size():
		return a, nil
	case from.Type.kind() != float || t.kind() != float || t.Size() > from.Type.Size() || a.npy.complex:
		return a, fmt.Errorf("its elements are %v, which are not converted to %v", from.Type, t)
	}
	a.Data = make([]byte, 0, from.Len()*t.Size()+8)
	for i := range from.Len() {
		x := from.Type.float(from.Type.bits(from.Element(i)))
		bits, err := t.round(x)
		if err != nil {
			return a, fmt.Errorf("element %d is %v, which is out of the range of %v", i, x, t)
		}
		a.Data = t.appendBits(a.Data, bits)
	}
	return a, nil
}

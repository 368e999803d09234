package kernelarg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/assoc"
)

// ParseNPY reads a NumPy array of numbers as a buffer in C order, or as a value
// if it has no dimensions. Complex numbers become pairs of floats, and
// untyped elements of two bytes bf16. The result may refer to file, which it may change.
func ParseNPY(file []byte) (Arg, error) {
	header, data, err := splitNPY(file)
	if err != nil {
		return Arg{}, err
	}
	descr := headerField(header, `descr`, `['"]([<>|=]\w\d+)['"]`)
	order := headerField(header, `fortran_order`, `(True|False)`)
	dims := headerField(header, `shape`, `(\([\d,L ]*\))`)
	if order == "" || dims == "" {
		return Arg{}, errors.New("its .npy header is damaged")
	}
	t, itemSize, ok := npyType(descr)
	if !ok {
		return Arg{}, errors.New("its elements are not integers, floats, booleans or complex numbers of a size that a GPU has")
	}
	shape, ok := npyShape(dims, len(data)/itemSize)
	if !ok || len(data)%itemSize != 0 {
		return Arg{}, fmt.Errorf("its %d bytes of data do not match the shape %s", len(data), dims)
	}
	if descr[0] == '>' {
		for element := range slices.Chunk(data, t.Size()) {
			slices.Reverse(element)
		}
	}
	if order == "True" {
		data = toRowMajor(data, shape, itemSize)
	}
	return Arg{Type: t, Buffer: len(shape) > 0, Data: data, npy: npyLayout{shape, descr[1] == 'c', descr[1:] == "V1"}}, nil
}

func splitNPY(file []byte) (header string, data []byte, err error) {
	rest, ok := bytes.CutPrefix(file, []byte("\x93NUMPY"))
	if !ok || len(rest) < 6 {
		return "", nil, errors.New("it is not a .npy file")
	}
	var size uint64
	switch version := rest[0]; version {
	case 1:
		size, rest = uint64(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		size, rest = uint64(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return "", nil, fmt.Errorf("version %d of the .npy format is not supported", version)
	}
	if size > uint64(len(rest)) {
		return "", nil, errors.New("its .npy header is cut short")
	}
	return string(rest[:size]), rest[size:], nil
}

// headerField finds a key in the header, a Python dictionary, and returns the
// group of the pattern that its value matches.
func headerField(header, key, value string) string {
	if m := regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + value).FindStringSubmatch(header); m != nil {
		return m[1]
	}
	return ""
}

// An npyLayout is what a file says of an array beyond its elements.
type npyLayout struct {
	shape            []int
	complex, untyped bool
}

// otherDescrs are the types that Arg.NPY does not write so. The package ml_dtypes saves E5M2 as f1.
var otherDescrs = assoc.List[string, Type]{{"V1", U8}, {"f1", F8E5M2}, {"c8", F32}, {"c16", F64}}

func npyType(descr string) (t Type, itemSize int, ok bool) {
	if descr == "" {
		return 0, 0, false
	}
	itemSize, _ = strconv.Atoi(descr[2:])
	if t, ok = otherDescrs.Lookup(descr[1:]); ok {
		return t, itemSize, true
	}
	for t := range numTypes {
		if types[t].descr[1:] == descr[1:] {
			return t, itemSize, true
		}
	}
	return 0, 0, false
}

// NPY returns a NumPy file of the elements, in the shape of the file that they came from, if any.
func (a Arg) NPY() []byte {
	descr, shape := types[a.Type].descr, a.npy.shape
	if a.npy.complex {
		descr = fmt.Sprint("<c", 2*a.Type.Size())
	} else if shape == nil && (a.Buffer || a.Len() != 1) {
		shape = []int{a.Len()}
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (", descr)
	for _, n := range shape {
		header += fmt.Sprint(n, ", ")
	}
	const magic, align = "\x93NUMPY\x01\x00", 64
	header += "), }"
	header += strings.Repeat(" ", align-1-(len(magic)+2+len(header))%align) + "\n"
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), []byte(header), a.Data)
}

// npyShape reads a tuple of dimensions and reports whether their product is items.
func npyShape(tuple string, items int) (shape []int, ok bool) {
	product := 1.0 // a float cannot wrap around
	for text := range strings.FieldsFuncSeq(tuple, func(c rune) bool { return c < '0' || c > '9' }) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return nil, false
		}
		shape, product = append(shape, n), product*float64(n)
	}
	const maxDims = 64 // NumPy's own limit
	return shape, product == float64(items) && len(shape) <= maxDims
}

func toRowMajor(data []byte, shape []int, itemSize int) []byte {
	out := make([]byte, len(data))
	for from := range len(data) / itemSize {
		to, rest := 0, from
		for _, n := range shape {
			to, rest = to*n+rest%n, rest/n
		}
		copy(out[to*itemSize:][:itemSize], data[from*itemSize:])
	}
	return out
}

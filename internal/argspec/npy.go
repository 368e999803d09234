package argspec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParseNPY reads a NumPy array of numbers as a buffer in C order, or as a value
// if it has no dimensions. Booleans become u8, and complex numbers pairs of
// floats. The result may refer to file, which it may change.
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
		for element := range slices.Chunk(data, t.Size) {
			slices.Reverse(element)
		}
	}
	if order == "True" {
		data = toRowMajor(data, shape, itemSize)
	}
	return Arg{Type: t, Buffer: len(shape) > 0, Data: data}, nil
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

func npyType(descr string) (t Type, itemSize int, ok bool) {
	if descr == "" {
		return Type{}, 0, false
	}
	itemSize, err := strconv.Atoi(descr[2:])
	switch t = (Type{descr[1], itemSize}); t.Kind {
	case 'b':
		t.Kind = 'u'
	case 'c':
		t = Type{'f', itemSize / 2}
	}
	return t, itemSize, err == nil && slices.Contains(types, t) && itemSize%t.Size == 0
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

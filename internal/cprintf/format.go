package cprintf

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// Format applies a format to its arguments, each as it lies in memory; a
// string's is its characters. A conversion that has none left is copied.
func Format(format string, args [][]byte) (out []byte) {
	next := func() (arg []byte) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for _, piece := range parse(format) {
		if piece.conversion == nil || len(args) == 0 {
			out = append(out, piece.Text...)
			continue
		}
		piece.takeSizes(next)
		out = piece.appendArgument(out, next())
	}
	return out
}

func (c *conversion) takeSizes(next func() []byte) {
	if c.Width == fromArgument {
		width := int64(int32(bitsOf(next())))
		if c.Width = int(min(max(width, -width), maxWidth)); width < 0 {
			c.Flags += "-"
		}
	}
	if c.Precision == fromArgument {
		c.Precision = min(max(int(int32(bitsOf(next()))), absent), maxWidth)
	}
}

func bitsOf(arg []byte) (bits uint64) {
	for i, b := range arg {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func (c *conversion) has(flag string) bool { return strings.Contains(c.Flags, flag) }

func (c *conversion) appendArgument(out, arg []byte) []byte {
	if c.Lanes == 0 {
		return c.appendScalar(out, arg)
	}
	size := len(arg) / c.Lanes
	if c.Lanes == 3 {
		size = len(arg) / 4
	}
	for i := range c.Lanes {
		if i > 0 {
			out = append(out, ',')
		}
		out = c.appendScalar(out, arg[i*size:][:size])
	}
	return out
}

func (c *conversion) appendScalar(out, arg []byte) []byte {
	switch bits := bitsOf(arg); c.Verb {
	case 's':
		text, _, _ := bytes.Cut(arg, []byte{0})
		if c.Precision != absent {
			text = text[:min(len(text), c.Precision)]
		}
		return c.pad(out, "", string(text), false)
	case 'c':
		return c.pad(out, "", string([]byte{byte(bits)}), false)
	case 'p':
		if bits == 0 {
			return c.pad(out, "", "(nil)", false)
		}
		return c.pad(out, "0x", strconv.FormatUint(bits, 16), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		prefix, digits := c.integer(bits, min(c.Bits, 8*len(arg)))
		return c.pad(out, c.cased(prefix), c.cased(digits), c.Precision == absent)
	default:
		x := floatOf(bits, len(arg))
		prefix, digits := c.float(math.Abs(x))
		return c.pad(out, c.sign(math.Signbit(x))+c.cased(prefix), c.cased(digits), !math.IsNaN(x) && !math.IsInf(x, 0))
	}
}

func (c *conversion) cased(s string) string {
	if c.Verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}

func (c *conversion) pad(out []byte, prefix, body string, takesZeros bool) []byte {
	room := max(c.Width-len(prefix)-len(body), 0)
	switch {
	case c.has("-"):
		body += strings.Repeat(" ", room)
	case c.has("0") && takesZeros:
		prefix += strings.Repeat("0", room)
	default:
		prefix = strings.Repeat(" ", room) + prefix
	}
	return append(append(out, prefix...), body...)
}

func (c *conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

func (c *conversion) integer(bits uint64, width int) (prefix, digits string) {
	n, base := bits<<(64-width)>>(64-width), 10
	switch c.Verb {
	case 'd', 'i':
		signed := int64(bits<<(64-width)) >> (64 - width)
		prefix, n = c.sign(signed < 0), uint64(max(signed, -signed))
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has("#") && n != 0 {
			prefix = "0x"
		}
	}
	if n != 0 || c.Precision != 0 {
		digits = strconv.FormatUint(n, base)
	}
	digits = strings.Repeat("0", max(c.Precision-len(digits), 0)) + digits
	if base == 8 && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return prefix, digits
}

func floatOf(bits uint64, size int) float64 {
	switch size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// float spells a number that is not negative, in lower case.
func (c *conversion) float(x float64) (prefix, digits string) {
	const lowerCase = 'a' - 'A'
	verb, precision := c.Verb|lowerCase, c.Precision
	if precision == absent && verb != 'a' {
		precision = 6
	}
	var exponent string
	switch {
	case math.IsNaN(x):
		return "", "nan"
	case math.IsInf(x, 0):
		return "", "inf"
	case verb == 'a':
		mantissa, power := cutExponent(strconv.FormatFloat(x, 'x', precision, 64), "p")
		n, _ := strconv.Atoi(power[1:])
		prefix, digits, exponent = "0x", mantissa[2:], power[:2]+strconv.Itoa(max(n, -n))
	case verb == 'g':
		digits, exponent = c.general(x, max(precision, 1))
	default:
		digits, exponent = cutExponent(strconv.FormatFloat(x, verb, precision, 64), "e")
	}
	if c.has("#") && !strings.Contains(digits, ".") {
		digits += "."
	}
	return prefix, digits + exponent
}

func (c *conversion) general(x float64, significant int) (digits, exponent string) {
	digits, exponent = cutExponent(strconv.FormatFloat(x, 'e', significant-1, 64), "e")
	if power, _ := strconv.Atoi(exponent[1:]); power >= -4 && power < significant {
		digits, exponent = strconv.FormatFloat(x, 'f', significant-1-power, 64), ""
	}
	if !c.has("#") && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits, exponent
}

func cutExponent(number, letter string) (digits, exponent string) {
	digits, _, _ = strings.Cut(number, letter)
	return digits, number[len(digits):]
}

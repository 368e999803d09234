// Package cprintf reads and applies the format strings of C's and OpenCL's
// printf, and the form that they take in a code object's metadata.
package cprintf

import (
	"strings"
)

// A conversion is one specification, such as %-8.3f or %v4hld.
type conversion struct {
	Flags string
	// Width and Precision are numbers, absent or fromArgument.
	Width, Precision int
	Lanes            int // zero unless it is for a vector
	Bits             int // of an integer, by the length modifier
	Verb             byte
}

// What stands for a width or precision that is no number.
const (
	absent       = -1
	fromArgument = -2
)

// maxWidth bounds a width and a precision.
const maxWidth = 1 << 16

// A part of a format is a conversion and its spelling, or else plain text.
type part struct {
	Text string
	*conversion
}

// parse cuts a format into pieces. What is no valid conversion stays text.
func parse(format string) (pieces []part) {
	for format != "" {
		piece, length := firstPiece(format)
		pieces, format = append(pieces, piece), format[length:]
	}
	return pieces
}

func firstPiece(format string) (piece part, length int) {
	if strings.HasPrefix(format, "%%") {
		return part{Text: "%"}, 2
	}
	if c, rest := parseConversion(format); c != nil {
		length = len(format) - len(rest)
		return part{format[:length], c}, length
	}
	text, _, _ := strings.Cut(format[1:], "%")
	return part{Text: format[:1+len(text)]}, 1 + len(text)
}

// lengths lists the modifiers, each before those that start it.
var lengths = [...]struct {
	spelling string
	bits     int
}{{"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"j", 64}, {"z", 64}, {"t", 64}, {"L", 64}}

func parseConversion(format string) (c *conversion, rest string) {
	spec, ok := strings.CutPrefix(format, "%")
	if !ok {
		return nil, format
	}
	rest = strings.TrimLeft(spec, "-+ #0")
	c = &conversion{Flags: spec[:len(spec)-len(rest)], Precision: absent, Bits: 32}
	c.Width, rest = parseNumber(rest, absent)
	if rest, ok = strings.CutPrefix(rest, "."); ok {
		c.Precision, rest = parseNumber(rest, 0)
	}
	if rest, ok = strings.CutPrefix(rest, "v"); ok {
		if c.Lanes, rest = parseNumber(rest, 0); c.Lanes < 2 || c.Lanes > 16 {
			return nil, format
		}
	}
	for _, length := range lengths {
		if rest, ok = strings.CutPrefix(rest, length.spelling); ok {
			c.Bits = length.bits
			break
		}
	}
	if rest == "" || !strings.Contains("diouxXcspfFeEgGaA", rest[:1]) {
		return nil, format
	}
	c.Verb = rest[0]
	return c, rest[1:]
}

func parseNumber(s string, otherwise int) (n int, rest string) {
	if rest, ok := strings.CutPrefix(s, "*"); ok {
		return fromArgument, rest
	}
	if rest = strings.TrimLeft(s, "0123456789"); len(rest) == len(s) {
		return otherwise, s
	}
	for _, digit := range s[:len(s)-len(rest)] {
		n = min(10*n+int(digit-'0'), maxWidth)
	}
	return n, rest
}

// Verbs returns a letter for each argument that the format takes: its
// conversion's, or d for a width or a precision.
func Verbs(format string) (verbs []byte) {
	for _, piece := range parse(format) {
		if piece.conversion == nil {
			continue
		}
		for _, n := range [...]int{piece.Width, piece.Precision} {
			if n == fromArgument {
				verbs = append(verbs, 'd')
			}
		}
		verbs = append(verbs, piece.Verb)
	}
	return verbs
}

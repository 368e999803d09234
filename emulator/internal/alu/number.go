// Package alu gives the meaning of arithmetic instructions in one lane: the
// tables intOps and floatOps, and the number formats that they work in.
//
// Floats narrower than a double are computed in doubles and rounded to odd, so
// that the second rounding is harmless (Boldo and Melquiond, "Emulation of FMA
// and correctly rounded sums", 2008).
package alu

import (
	"math"
	"strconv"
	"strings"
)

// A Number is the type of an operand, as a mnemonic's suffix spells it.
//
// Operations see every value as an int64: an integer extended by its
// signedness, or the bits of a float64 that equals the float.
type Number struct {
	Kind Kind
	Bits uint8
}

type Kind uint8

const (
	Unsigned Kind = iota
	Signed
	IEEEFloat
	BrainFloat
)

var (
	U16  = Number{Unsigned, 16}
	U32  = Number{Unsigned, 32}
	U64  = Number{Unsigned, 64}
	I16  = Number{Signed, 16}
	I32  = Number{Signed, 32}
	F16  = Number{IEEEFloat, 16}
	F32  = Number{IEEEFloat, 32}
	F64  = Number{IEEEFloat, 64}
	BF16 = Number{BrainFloat, 16}
)

func ParseNumber(s string) (Number, bool) {
	prefix := strings.TrimRight(s, "0123456789")
	bits, err := strconv.ParseUint(s[len(prefix):], 10, 8)
	n := Number{Bits: uint8(bits)}
	switch prefix {
	case "b", "u", "iu":
	case "i":
		n.Kind = Signed
	case "f":
		n.Kind = IEEEFloat
	case "bf":
		n.Kind = BrainFloat
		return n, bits == 16
	default:
		return n, false
	}
	return n, err == nil
}

// splitTypes takes up to two type suffixes off a mnemonic. With one, first and
// last are the same; with none, they are u32.
func splitTypes(name string) (stem string, first, last Number) {
	first, last = U32, U32
	for i := range 2 {
		at := strings.LastIndexByte(name, '_')
		n, ok := ParseNumber(name[at+1:])
		if at < 0 || !ok {
			break
		}
		name, first = name[:at], n
		if i == 0 {
			last = n
		}
	}
	return name, first, last
}

func (n Number) IsFloat() bool { return n.Kind >= IEEEFloat }

// Ones returns a value with all of the type's bits set.
func (n Number) Ones() uint64 { return math.MaxUint64 >> ((64 - n.Bits) & 63) }

// Extend widens the low bits of v as the integer type says.
func (n Number) Extend(v uint64) int64 {
	spare := (64 - n.Bits) & 63
	if n.Kind == Signed {
		return int64(v<<spare) >> spare
	}
	return int64(v << spare >> spare)
}

// count reduces a shift count to the type's width.
func (n Number) count(v int64) uint { return uint(v) & uint(n.Bits-1) }

func (n Number) Less(a, b int64) bool {
	if n.Kind == Signed {
		return a < b
	}
	return uint64(a) < uint64(b)
}

// Limits returns the range of an integer type of at most 32 bits.
func (n Number) Limits() (lo, hi int64) {
	if n.Kind == Signed {
		return -1 << (n.Bits - 1), 1<<(n.Bits-1) - 1
	}
	return 0, 1<<n.Bits - 1
}

func (n Number) Saturate(v int64) int64 {
	lo, hi := n.Limits()
	return min(max(v, lo), hi)
}

// Truncate converts a float to the integer type, saturating. NaN gives zero.
func (n Number) Truncate(x float64) int64 {
	if x != x {
		return 0
	}
	lo, hi := n.Limits()
	return int64(min(max(x, float64(lo)), float64(hi)))
}

func AsFloat(v int64) float64 { return math.Float64frombits(uint64(v)) }

func AsValue(x float64) int64 { return int64(math.Float64bits(x)) }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

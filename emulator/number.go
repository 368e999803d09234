package emulator

import (
	"math"
	"strconv"
	"strings"
)

// A number is the type of an operand, as a mnemonic's suffix spells it.
//
// Operations see every value as an int64: an integer extended by its
// signedness, or the bits of a float64 that equals the float.
type number struct {
	kind numberKind
	bits uint8
}

type numberKind uint8

const (
	unsigned numberKind = iota
	signed
	ieeeFloat
	brainFloat
)

var (
	u16  = number{unsigned, 16}
	u32  = number{unsigned, 32}
	u64  = number{unsigned, 64}
	i16  = number{signed, 16}
	i32  = number{signed, 32}
	f16  = number{ieeeFloat, 16}
	f32  = number{ieeeFloat, 32}
	f64  = number{ieeeFloat, 64}
	bf16 = number{brainFloat, 16}
)

func parseNumber(s string) (number, bool) {
	prefix := strings.TrimRight(s, "0123456789")
	bits, err := strconv.ParseUint(s[len(prefix):], 10, 8)
	n := number{bits: uint8(bits)}
	switch prefix {
	case "b", "u", "iu":
	case "i":
		n.kind = signed
	case "f":
		n.kind = ieeeFloat
	case "bf":
		n.kind = brainFloat
		return n, bits == 16
	default:
		return n, false
	}
	return n, err == nil
}

// splitTypes takes up to two type suffixes off a mnemonic. With one, first and
// last are the same; with none, they are u32.
func splitTypes(name string) (stem string, first, last number) {
	first, last = u32, u32
	for i := range 2 {
		at := strings.LastIndexByte(name, '_')
		n, ok := parseNumber(name[at+1:])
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

func (n number) isFloat() bool { return n.kind >= ieeeFloat }

// ones returns a value with all of the type's bits set.
func (n number) ones() uint64 { return math.MaxUint64 >> ((64 - n.bits) & 63) }

// extend widens the low bits of v as the integer type says.
func (n number) extend(v uint64) int64 {
	spare := (64 - n.bits) & 63
	if n.kind == signed {
		return int64(v<<spare) >> spare
	}
	return int64(v << spare >> spare)
}

// count reduces a shift count to the type's width.
func (n number) count(v int64) uint { return uint(v) & uint(n.bits-1) }

func (n number) less(a, b int64) bool {
	if n.kind == signed {
		return a < b
	}
	return uint64(a) < uint64(b)
}

// limits returns the range of an integer type of at most 32 bits.
func (n number) limits() (lo, hi int64) {
	if n.kind == signed {
		return -1 << (n.bits - 1), 1<<(n.bits-1) - 1
	}
	return 0, 1<<n.bits - 1
}

func (n number) saturate(v int64) int64 {
	lo, hi := n.limits()
	return min(max(v, lo), hi)
}

// truncate converts a float to the integer type, saturating. NaN gives zero.
func (n number) truncate(x float64) int64 {
	if x != x {
		return 0
	}
	lo, hi := n.limits()
	return int64(min(max(x, float64(lo)), float64(hi)))
}

func asFloat(v int64) float64 { return math.Float64frombits(uint64(v)) }

func asValue(x float64) int64 { return int64(math.Float64bits(x)) }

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

func alignUp(n, align uint64) uint64 { return (n + align - 1) / align * align }

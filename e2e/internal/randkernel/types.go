package randkernel

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

type kind uint8

const (
	integer kind = iota + 1
	float
	pointer
	structure // { i32, i64, float }, which functions return
)

// Address spaces.
const (
	genericSpace  = 0
	globalSpace   = 1
	localSpace    = 3
	constantSpace = 4
	privateSpace  = 5
)

type typ struct {
	kind  kind
	bits  int // of an element
	lanes int // 0 for a scalar
	space int
	brain bool // the float is a bfloat
}

var (
	void                  = typ{}
	i1, i8, i16, i32, i64 = intOf(1), intOf(8), intOf(16), intOf(32), intOf(64)
	f16, f32, f64         = typ{kind: float, bits: 16}, typ{kind: float, bits: 32}, typ{kind: float, bits: 64}
	bf16                  = typ{kind: float, bits: 16, brain: true}
	i128                  = intOf(128)

	record       = typ{kind: structure}
	recordFields = []typ{i32, i64, f32}
)

// typeFamilies are the groups of types of which each program uses some.
var typeFamilies = [][]typ{
	{i1, i1},
	{i64, i64},
	{i8, i16},
	{intOf(3), intOf(12), intOf(24), intOf(33), intOf(48)},
	{f32, f32},
	{f64},
	{f16, f16.times(2), f16.times(4)},
	{i32.times(2), i32.times(3), i32.times(4), i64.times(2)},
	{i32.times(8), i32.times(16), i64.times(3)},
	{i16.times(2), i16.times(3), i8.times(4), i8.times(2), i1.times(4)},
	{f32.times(2), f32.times(4), f64.times(2)},
}

// guestTypes gives three seeds in seven a family more. The widths go by the seed,
// so that any 441 seeds in a row meet every one up to 128.
func (d Dialect) guestTypes(seed uint64) []typ {
	switch width := int(seed / 7 % 63); {
	case seed%7 == 1:
		return []typ{intOf(2 + width), intOf(2 + width), intOf(64 - width).times(2)}
	case seed%7 == 3 && d == AMDGPU:
		return []typ{intOf(65 + width), intOf(65 + width), i128}
	case seed%7 == 5 && d == AMDGPU:
		return []typ{bf16, bf16, bf16.times(2), bf16.times(4)}
	}
	return nil
}

func intOf(bits int) typ      { return typ{kind: integer, bits: bits} }
func pointerTo(space int) typ { return typ{kind: pointer, space: space} }

func (t typ) times(lanes int) typ { t.lanes = lanes; return t }
func (t typ) element() typ        { return t.times(0) }
func (t typ) asInt() typ          { return intOf(t.bits).times(t.lanes) }
func (t typ) asBool() typ         { return i1.times(t.lanes) }
func (t typ) totalBits() int      { return t.bits * max(t.lanes, 1) }

// storable reports whether every bit that a store of the type writes is defined.
func (t typ) storable() bool { return t.bits%8 == 0 }

func (t typ) String() string {
	switch {
	case t.lanes > 0:
		return fmt.Sprintf("<%d x %s>", t.lanes, t.element())
	case t.kind == integer:
		return fmt.Sprintf("i%d", t.bits)
	case t.brain:
		return "bfloat"
	case t.kind == float:
		return map[int]string{16: "half", 32: "float", 64: "double"}[t.bits]
	case t.kind == structure:
		return "{ i32, i64, float }"
	case t.kind == pointer && t.space == genericSpace:
		return "ptr"
	case t.kind == pointer:
		return fmt.Sprintf("ptr addrspace(%d)", t.space)
	}
	return "void"
}

// suffix is the type's part of an intrinsic's name.
func (t typ) suffix() string {
	switch {
	case t.lanes > 0:
		return fmt.Sprintf("v%d%s", t.lanes, t.element().suffix())
	case t.brain:
		return "bf16"
	case t.kind == float:
		return fmt.Sprintf("f%d", t.bits)
	case t.kind == pointer:
		return fmt.Sprintf("p%d", t.space)
	}
	return t.String()
}

// literal writes a constant, asking element for each of its elements.
func (t typ) literal(element func() string) string {
	if t.lanes == 0 {
		return element()
	}
	elements := make([]string, t.lanes)
	for i := range elements {
		elements[i] = t.element().String() + " " + element()
	}
	return "<" + strings.Join(elements, ", ") + ">"
}

func intText(bits int, n int64) string {
	if bits == 1 {
		return fmt.Sprint(n&1 != 0)
	}
	spare := max(64-bits, 0)
	return fmt.Sprint(n << spare >> spare)
}

// wideText writes high * 2^64 + low, for a type of more than 64 bits.
func wideText(bits int, high, low int64) string {
	n := big.NewInt(high << (128 - bits) >> (128 - bits))
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(uint64(low))).String()
}

func floatText(x float64) string { return fmt.Sprintf("0x%016X", math.Float64bits(x)) }

// splat returns the constant that has n in every element.
func splat(t typ, n int64) *variable {
	text := intText(t.bits, n)
	if t.kind == float {
		text = floatText(float64(n))
	}
	return &variable{t, t.literal(func() string { return text })}
}

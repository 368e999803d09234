package alu

import (
	"math"
	"sync/atomic"
)

// A ByteFormat is a kind of float of eight bits or fewer.
type ByteFormat struct {
	bits, fractionBits, bias int
	// largest is the greatest finite magnitude. Above it are NaNs, after any infinity.
	largest      uint8
	hasInfinity  bool
	unsignedZero bool // the negative zero is the NaN
	unsigned     bool // it has no sign bit
	values       atomic.Pointer[[256]float64]
}

var (
	fp8     = &ByteFormat{bits: 8, fractionBits: 3, bias: 7, largest: 0x7e}
	bf8     = &ByteFormat{bits: 8, fractionBits: 2, bias: 15, largest: 0x7b, hasInfinity: true}
	fp8FNUZ = &ByteFormat{bits: 8, fractionBits: 3, bias: 8, largest: 0x7f, unsignedZero: true}
	bf8FNUZ = &ByteFormat{bits: 8, fractionBits: 2, bias: 16, largest: 0x7f, unsignedZero: true}
	e5m3    = &ByteFormat{bits: 8, fractionBits: 3, bias: 15, largest: 0xfe, unsigned: true}

	// These have neither infinities nor NaNs.
	fp6 = &ByteFormat{bits: 6, fractionBits: 3, bias: 1, largest: 0x1f}
	bf6 = &ByteFormat{bits: 6, fractionBits: 2, bias: 3, largest: 0x1f}
	fp4 = &ByteFormat{bits: 4, fractionBits: 1, bias: 1, largest: 0x7}
)

// ByteFormatOf returns the format that a mnemonic calls so, or nil. fp8 and bf8 are
// OCP's formats, or else the FNUZ ones of CDNA 3.
func ByteFormatOf(name string, fnuz bool) *ByteFormat {
	switch name {
	case "fp8":
		return choose(fnuz, fp8FNUZ, fp8)
	case "bf8":
		return choose(fnuz, bf8FNUZ, bf8)
	case "e5m3":
		return e5m3
	case "fp6":
		return fp6
	case "bf6":
		return bf6
	case "fp4":
		return fp4
	}
	return nil
}

// Bits returns the format's width.
func (f *ByteFormat) Bits() int { return f.bits }

func (f *ByteFormat) signBit() uint8 { return choose[uint8](f.unsigned, 0, 1<<(f.bits-1)) }

// Values returns the value of each number.
func (f *ByteFormat) Values() *[256]float64 {
	if f.values.Load() == nil {
		var values [256]float64
		for i := range 1 << f.bits {
			values[i] = f.Widen(uint8(i))
		}
		f.values.Store(&values)
	}
	return f.values.Load()
}

func (f *ByteFormat) Widen(bits uint8) float64 {
	signBit := f.signBit()
	magnitude, sign := bits&^signBit, choose(bits&signBit != 0, -1, 1)
	switch {
	case f.hasInfinity && magnitude == f.largest+1:
		return math.Inf(sign)
	case magnitude > f.largest, f.unsignedZero && bits == signBit:
		return math.NaN()
	}
	exponent := max(int(magnitude>>f.fractionBits), 1)
	significand := int(magnitude) - (exponent-1)<<f.fractionBits
	return float64(sign) * math.Ldexp(float64(significand), exponent-f.bias-f.fractionBits)
}

// Narrow rounds to nearest, ties to even. What overflows is infinite if the
// format has that, and else NaN, unless it is to saturate.
func (f *ByteFormat) Narrow(x float64, saturate bool) uint8 {
	return f.narrow(x, math.RoundToEven, saturate)
}

// NarrowRandomly is Narrow with stochastic rounding: it adds seed / 2^32 of the last place, and truncates.
func (f *ByteFormat) NarrowRandomly(x float64, seed uint32, saturate bool) uint8 {
	return f.narrow(x, func(x float64) float64 { return math.Floor(x + float64(seed)/(1<<32)) }, saturate)
}

func (f *ByteFormat) narrow(x float64, round func(float64) float64, saturate bool) uint8 {
	signBit := f.signBit()
	sign, size := choose[uint8](math.Signbit(x), signBit, 0), math.Abs(x)
	_, exponent := math.Frexp(min(size, math.MaxFloat32))
	exponent = choose(size == 0, 1, max(exponent-1+f.bias, 1))
	magnitude := round(math.Ldexp(size, f.bias+f.fractionBits-exponent)) + float64((exponent-1)<<f.fractionBits)
	switch overflows := magnitude > float64(f.largest); {
	case overflows && saturate, f.bits < 8 && (overflows || x != x):
		return sign | f.largest
	case overflows && f.hasInfinity:
		return sign | (f.largest + 1)
	case overflows || x != x:
		return choose(f.unsignedZero, signBit, sign|^signBit)
	case magnitude == 0 && f.unsignedZero:
		return 0
	}
	return sign | uint8(magnitude)
}

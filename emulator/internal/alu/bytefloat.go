package alu

import (
	"math"
	"sync/atomic"
)

// A ByteFormat is a kind of 8-bit float.
type ByteFormat struct {
	fractionBits, bias int
	// largest is the greatest finite magnitude. Above it are NaNs, after any infinity.
	largest      uint8
	hasInfinity  bool
	unsignedZero bool // the negative zero is the NaN
	values       atomic.Pointer[[256]float64]
}

var (
	fp8     = &ByteFormat{fractionBits: 3, bias: 7, largest: 0x7e}
	bf8     = &ByteFormat{fractionBits: 2, bias: 15, largest: 0x7b, hasInfinity: true}
	fp8FNUZ = &ByteFormat{fractionBits: 3, bias: 8, largest: 0x7f, unsignedZero: true}
	bf8FNUZ = &ByteFormat{fractionBits: 2, bias: 16, largest: 0x7f, unsignedZero: true}
)

// ByteFormatOf returns what fp8 or bf8 means: OCP's formats, or else the FNUZ ones of CDNA 3.
func ByteFormatOf(name string, fnuz bool) *ByteFormat {
	if fnuz {
		return choose(name == "fp8", fp8FNUZ, bf8FNUZ)
	}
	return choose(name == "fp8", fp8, bf8)
}

// Values returns the value of each byte.
func (f *ByteFormat) Values() *[256]float64 {
	if f.values.Load() == nil {
		var values [256]float64
		for i := range values {
			values[i] = f.Widen(uint8(i))
		}
		f.values.Store(&values)
	}
	return f.values.Load()
}

func (f *ByteFormat) Widen(bits uint8) float64 {
	const signBit = 0x80
	magnitude, sign := bits&^signBit, choose(bits >= signBit, -1, 1)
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
	const signBit = 0x80
	sign, size := choose[uint8](math.Signbit(x), signBit, 0), math.Abs(x)
	_, exponent := math.Frexp(min(size, math.MaxFloat32))
	exponent = choose(size == 0, 1, max(exponent-1+f.bias, 1))
	magnitude := math.RoundToEven(math.Ldexp(size, f.bias+f.fractionBits-exponent)) + float64((exponent-1)<<f.fractionBits)
	switch overflows := magnitude > float64(f.largest); {
	case overflows && saturate:
		return sign | f.largest
	case overflows && f.hasInfinity:
		return sign | (f.largest + 1)
	case overflows || x != x:
		return choose(f.unsignedZero, signBit, sign|0x7f)
	case magnitude == 0 && f.unsignedZero:
		return 0
	}
	return sign | uint8(magnitude)
}

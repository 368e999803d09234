package emulator

import (
	"math"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A byteFormat is a kind of 8-bit float.
type byteFormat struct {
	fractionBits, bias int
	// largest is the greatest finite magnitude. Above it are NaNs, after any infinity.
	largest      uint8
	hasInfinity  bool
	unsignedZero bool // the negative zero is the NaN
}

// byteFormatOf returns what fp8 or bf8 means: gfx942 has formats of its own, and later processors OCP's.
func byteFormatOf(name string, gen isa.Gen) *byteFormat {
	if gen == isa.GFX942 {
		return choose(name == "fp8", &byteFormat{3, 8, 0x7f, false, true}, &byteFormat{2, 16, 0x7f, false, true})
	}
	return choose(name == "fp8", &byteFormat{3, 7, 0x7e, false, false}, &byteFormat{2, 15, 0x7b, true, false})
}

func (f *byteFormat) widen(bits uint8) float64 {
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

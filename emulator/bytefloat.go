package emulator

import (
	"fmt"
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

// narrow rounds to nearest, ties to even. What overflows is infinite if the
// format has that, and else NaN, unless it is to saturate.
func (f *byteFormat) narrow(x float64, saturate bool) uint8 {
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

// byteConversion returns how to run a conversion from or to 8-bit floats, or nil.
func byteConversion(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.V_CVT_F32_FP8, isa.V_CVT_PK_F32_FP8:
		return func(w *wave, o *op) { w.widenBytes(o, byteFormatOf("fp8", w.gen.id)) }
	case isa.V_CVT_F32_BF8, isa.V_CVT_PK_F32_BF8:
		return func(w *wave, o *op) { w.widenBytes(o, byteFormatOf("bf8", w.gen.id)) }
	case isa.V_CVT_PK_FP8_F32:
		return func(w *wave, o *op) { w.narrowToBytes(o, byteFormatOf("fp8", w.gen.id)) }
	case isa.V_CVT_PK_BF8_F32:
		return func(w *wave, o *op) { w.narrowToBytes(o, byteFormatOf("bf8", w.gen.id)) }
	}
	return nil
}

func requireUnmodified(o *op) {
	if o.DPP.Kind != isa.NoDPP || o.Clamp || o.OMod != 0 {
		raise(fmt.Errorf("%w: DPP or an output modifier on a conversion of 8-bit floats", ErrUnsupported))
	}
}

func (w *wave) widenBytes(o *op, f *byteFormat) {
	requireUnmodified(o)
	src := newSource(o.Src[0])
	for lane := range eachLane(w.exec()) {
		bytes := src.bits(w, int(lane)) >> (16 * (o.OpSel & 1))
		for i := range isa.Reg(o.Dst[0].N) {
			w.vector(o.Dst[0].Reg + i)[lane] = math.Float32bits(float32(f.widen(uint8(bytes >> (8 * i)))))
		}
	}
}

func (w *wave) narrowToBytes(o *op, f *byteFormat) {
	requireUnmodified(o)
	sources, dst := [...]source{newSource(o.Src[0]), newSource(o.Src[1])}, w.vector(o.Dst[0].Reg)
	for lane := range eachLane(w.exec()) {
		word := dst[lane]
		for i := range sources {
			x := float64(math.Float32frombits(uint32(sources[i].bits(w, int(lane)))))
			x = choose(o.Abs>>i&1 != 0, math.Abs(x), x)
			x = choose(o.Neg>>i&1 != 0, -x, x)
			at := 8*i + choose(o.OpSel&isa.OpSelDst != 0, 16, 0)
			word = word&^(0xff<<at) | uint32(f.narrow(x, w.mode.half.clampOverflow))<<at
		}
		dst[lane] = word
	}
}

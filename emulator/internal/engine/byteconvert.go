package engine

import (
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// byteConversion returns how to run a conversion from or to 8-bit floats, or nil.
func byteConversion(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.V_CVT_F32_FP8, isa.V_CVT_PK_F32_FP8:
		return func(w *wave, o *op) { w.widenBytes(o, alu.ByteFormatOf("fp8", w.gen.fnuz)) }
	case isa.V_CVT_F32_BF8, isa.V_CVT_PK_F32_BF8:
		return func(w *wave, o *op) { w.widenBytes(o, alu.ByteFormatOf("bf8", w.gen.fnuz)) }
	case isa.V_CVT_PK_FP8_F32:
		return func(w *wave, o *op) { w.narrowToBytes(o, alu.ByteFormatOf("fp8", w.gen.fnuz)) }
	case isa.V_CVT_PK_BF8_F32:
		return func(w *wave, o *op) { w.narrowToBytes(o, alu.ByteFormatOf("bf8", w.gen.fnuz)) }
	}
	return nil
}

func requireUnmodified(o *op) {
	if o.DPP.Kind != isa.NoDPP || o.Clamp || o.OMod != 0 {
		fault.Raise(fmt.Errorf("%w: DPP or an output modifier on a conversion of 8-bit floats", fault.ErrUnsupported))
	}
}

func (w *wave) widenBytes(o *op, f *alu.ByteFormat) {
	requireUnmodified(o)
	src := newSource(o.Src[0])
	for lane := range simd.Each(w.exec()) {
		bytes := src.bits(w, int(lane)) >> (16 * (o.OpSel & 1))
		for i := range isa.Reg(o.Dst[0].N) {
			w.vector(o.Dst[0].Reg + i)[lane] = math.Float32bits(float32(f.Widen(uint8(bytes >> (8 * i)))))
		}
	}
}

func (w *wave) narrowToBytes(o *op, f *alu.ByteFormat) {
	requireUnmodified(o)
	sources, dst := [...]source{newSource(o.Src[0]), newSource(o.Src[1])}, w.vector(o.Dst[0].Reg)
	for lane := range simd.Each(w.exec()) {
		word := dst[lane]
		for i := range sources {
			x := float64(math.Float32frombits(uint32(sources[i].bits(w, int(lane)))))
			x = choose(o.Abs>>i&1 != 0, math.Abs(x), x)
			x = choose(o.Neg>>i&1 != 0, -x, x)
			at := 8*i + choose(o.OpSel&isa.OpSelDst != 0, 16, 0)
			word = word&^(0xff<<at) | uint32(f.Narrow(x, w.mode.Half.ClampOverflow))<<at
		}
		dst[lane] = word
	}
}

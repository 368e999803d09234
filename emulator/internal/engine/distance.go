package engine

import (
	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// quadDistanceOps returns how to run the one integer operation whose result is wider than 64 bits, or nil.
func quadDistanceOps(code isa.Op) func(*wave, *op) {
	if code != isa.V_MQSAD_U32_U8 {
		return nil
	}
	return func(w *wave, o *op) {
		for lane := range simd.Each(w.exec()) {
			for i := range 4 {
				distance := alu.MaskedDistance(w.field(o.Src[0], lane, 8*i, 32), w.field(o.Src[1], lane, 0, 32))
				sum := int64(distance) + int64(w.field(o.Src[2], lane, 32*i, 32))
				w.vector(o.Dst[0].Reg + isa.Reg(i))[lane] = uint32(choose(o.Clamp, alu.U32.Saturate(sum), sum))
			}
		}
	}
}

package engine

import (
	"fmt"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// nibbleOps returns how to run an operation that makes or takes integers of four bits, or nil.
func nibbleOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.V_SAT_PK4_I4_I8:
		return func(w *wave, o *op) { w.saturateBytes(o, func(b uint8) int { return min(max(int(int8(b)), -8), 7) }) }
	case isa.V_SAT_PK4_U4_U8:
		return func(w *wave, o *op) { w.saturateBytes(o, func(b uint8) int { return min(int(b), 15) }) }
	case isa.V_PERM_PK16_B4_U4, isa.V_PERM_PK16_B6_U4, isa.V_PERM_PK16_B8_U4:
		return (*wave).lookUp
	}
	return nil
}

func (w *wave) saturateBytes(o *op, saturate func(uint8) int) {
	if o.DPP.Kind != isa.NoDPP {
		fault.Raise(fmt.Errorf("%w: DPP on a conversion of small floats or integers", fault.ErrUnsupported))
	}
	for lane := range simd.Each(w.exec()) {
		bytes := w.field(o.Src[0], lane, 0, 32)
		for i := range 4 {
			setField(w.registers(o.Dst[0].Reg, 1), lane, 16*int(o.OpSel>>3)+4*i, 4, uint32(saturate(uint8(bytes>>(8*i)))&15))
		}
	}
}

// lookUp takes 16 indices into a table of 16 items, whose lower bits are in the second source.
func (w *wave) lookUp(o *op) {
	dst, lowBits := w.registers(o.Dst[0].Reg, int(o.Dst[0].N)), o.Op.Info().Src[1].Type.Bits()
	width := 2 * len(dst)
	for lane := range simd.Each(w.exec()) {
		var items [16]uint32 // a source may lie in the destination
		for i := range items {
			for b := range width {
				at := width*int(w.field(o.Src[2], lane, 4*i, 4)) + b
				items[i] |= w.field(o.Src[bit(at < lowBits)], lane, at%lowBits, 1) << b
			}
		}
		for i, item := range items {
			setField(dst, lane, i*width, width, item)
		}
	}
}

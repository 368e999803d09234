package engine

import (
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Most instructions take whole 32-bit integers to one. They skip the columns of
// the general path and work on the registers directly.

// onWords reports whether the pass only takes whole integer registers or
// constants to a whole register.
func (p *pass) onWords() bool {
	for i := range p.src {
		s := &p.src[i]
		if s.from != fromLane && s.number != alu.U32 && s.number != alu.I32 || s.from == fromMask || s.shift != 0 || s.part.Bits != 0 || s.abs|s.neg != 0 {
			return false
		}
	}
	masks := p.flagDst.Kind == isa.Register && p.flagDst.Reg != isa.Null
	return p.ints != nil && p.dst.width == 32 && !p.dst.clamp && !masks && p.Exec == alu.KeepsExec
}

// extension returns the mask that makes a sign-extended word the source's value.
func (s *source) extension() int64 {
	return choose[int64](s.number.Kind == alu.Signed, -1, math.MaxUint32)
}

func (w *wave) runVectorWords(o *op) {
	p := &o.passes[0]
	// A source that is the same in all lanes lies in lane 0, and its index mask is 0.
	regs := [3]*lanes{&w.bench.noWords, &w.bench.noWords, &w.bench.noWords}
	var index [3]uint
	var extend [3]int64
	for i := range p.src {
		s := &p.src[i]
		if extend[i] = s.extension(); s.from == fromVector {
			regs[i], index[i] = w.vector(s.reg), maxLanes-1
		} else if s.from == fromLane {
			regs[i], index[i] = &simd.Iota, maxLanes-1
		} else {
			regs[i] = &w.bench.words[i]
			regs[i][0] = uint32(s.bits(w, 0))
		}
	}
	ints, t, dst := p.ints, p.T, w.vector(p.dst.reg)
	for lane := range simd.Each(w.exec()) {
		dst[lane] = uint32(ints(t,
			int64(int32(regs[0][lane&index[0]]))&extend[0],
			int64(int32(regs[1][lane&index[1]]))&extend[1],
			int64(int32(regs[2][lane&index[2]]))&extend[2]))
	}
}

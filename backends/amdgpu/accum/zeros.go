package accum

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// shareZeros sets AGPRs aside to hold zeros for a whole function without calls. Where the AGPRs are a file of their
// own, MFMA takes no constant addend, and a chain in a loop would clear its registers on every trip.
// The zeros must fit below limit, and within what its registers already cost in waves.
func (m *mover) shareZeros(limit int) {
	f := m.f
	used, widest := 0, 0
	for b := range f.Blocks {
		for i := range f.Blocks[b].Insts {
			if in := &f.Blocks[b].Insts[i]; isProduct(in) && m.homeOf(f.RegOf(in.Dst[0], 0)) != 0 {
				used = max(used, int(m.homeOf(f.RegOf(in.Dst[0], 0))-isa.A0)+int(in.Dst[0].N))
				if f.Blocks[b].Depth > 0 && m.isZero(in.Src[addend]) {
					widest = max(widest, int(in.Dst[0].N))
				}
			}
		}
	}
	if widest == 0 || len(f.Groups) > 0 || used+widest > min(limit, f.Target.MostVGPRsLike(max(f.Peak, used))) {
		return
	}
	m.zeros, f.Used.AGPRs = isa.A0+isa.Reg(used), used+widest
	entry := &f.Blocks[0]
	for i := range isa.Reg(widest) {
		entry.Insts = slices.Insert(entry.Insts, len(entry.Insts)-1, write(m.zeros+i, zero))
	}
}

var zero = mir.Operand{Kind: mir.Constant}

func (m *mover) isZero(o mir.Operand) bool {
	if !o.IsVirtual() {
		return o.Kind == mir.Constant && o.Val == 0
	}
	for i := range int(o.N) {
		if r := m.f.RegOf(o, i); !m.isZero(m.constant[r]) {
			return false
		}
	}
	return true
}

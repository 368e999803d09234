package accum

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// contents is what each AGPR holds on every path to a point.
type contents [isa.NumRegs - isa.A0]mir.Operand

// refuseOverlaps refuses the chains in which a value is gone from its AGPR
// before its last use.
func (m *mover) refuseOverlaps() {
	exits := make([]*contents, len(m.f.Blocks))
	var lost []mir.Reg
	for changed := true; changed; {
		changed, lost = false, lost[:0]
		for b := range m.f.Blocks {
			held := m.entry(b, exits)
			lost = m.follow(b, held, lost)
			changed = changed || exits[b] == nil || *exits[b] != *held
			exits[b] = held
		}
	}
	for _, r := range lost {
		m.refused[m.chains.find(r)] = true
	}
}

// entry meets the predecessors that have been visited.
func (m *mover) entry(b int, exits []*contents) *contents {
	held, first := new(contents), true
	for _, from := range m.f.Blocks[b].Preds {
		exit := exits[from]
		if exit == nil {
			continue
		}
		for i := range held {
			if first {
				held[i] = exit[i]
			} else if held[i] != exit[i] {
				held[i] = mir.Operand{}
			}
		}
		first = false
	}
	return held
}

// follow takes held through a block, and appends the values that are not there when needed.
func (m *mover) follow(b int, held *contents, lost []mir.Reg) []mir.Reg {
	f := m.f
	define := func(r mir.Reg, value mir.Operand) {
		if home := m.homeOf(r); home != 0 {
			held[home-isa.A0] = value
		}
	}
	need := func(r mir.Reg, value mir.Operand) {
		if home := m.homeOf(r); home != 0 && held[home-isa.A0] != value {
			lost = append(lost, r)
		}
	}
	for _, phi := range f.Blocks[b].Phis {
		define(phi.Dst, mir.Use(phi.Dst))
	}
	for i := range f.Blocks[b].Insts {
		in := &f.Blocks[b].Insts[i]
		for _, o := range in.Src {
			for j := 0; o.IsVirtual() && j < int(o.N); j++ {
				need(f.RegOf(o, j), mir.Use(f.RegOf(o, j)))
			}
		}
		for j := 0; isProduct(in) && j < int(in.Dst[0].N); j++ {
			define(f.RegOf(in.Dst[0], j), mir.Use(f.RegOf(in.Dst[0], j)))
		}
	}
	m.eachPhiArg(b, func(dst, arg mir.Reg) {
		if !m.carried[arg] {
			define(dst, m.incoming(arg))
		}
	})
	m.eachPhiArg(b, func(dst, arg mir.Reg) { need(dst, m.incoming(arg)) })
	return lost
}

package accum

import (
	"math"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

// A span is the hull of a live range, in instructions from the function's start. Its end is exclusive.
type span struct{ start, end int32 }

// spanOf returns that of r's chain: the whole function, unless findSpans has run.
func (m *mover) spanOf(r mir.Reg) span {
	if m.spans == nil {
		return span{0, math.MaxInt32}
	}
	return m.spans[m.chains.find(r)]
}

func (m *mover) findSpans() {
	f := m.f
	m.spans = make([]span, len(m.carried))
	var chains []mir.Reg
	var at int32
	touch := func(r mir.Reg) {
		if !m.carried[r] {
			return
		}
		chain := m.chains.find(r)
		if m.spans[chain].end == 0 {
			m.spans[chain].start, chains = at, append(chains, chain)
		}
		m.spans[chain].end = at + 1
	}
	starts := make([]int32, len(f.Blocks))
	for b, block := range f.Blocks {
		starts[b] = at
		for i := range block.Insts {
			eachReg(f, f.Uses(&block.Insts[i]), touch)
			eachReg(f, f.Defs(&block.Insts[i]), touch)
			at++
		}
		for _, to := range block.Succs {
			for _, phi := range f.Blocks[to].Phis {
				touch(phi.Dst)
			}
			for i := 0; int(to) <= b && i < len(chains); i++ { // what enters a loop lives to its end
				if s := &m.spans[chains[i]]; s.start < starts[to] && s.end > starts[to] {
					s.end = at + 1
				}
			}
		}
		at++
	}
}

func eachReg(f *mir.Func, operands []mir.Operand, visit func(mir.Reg)) {
	for _, o := range operands {
		for i := 0; o.IsVirtual() && i < int(o.N); i++ {
			visit(f.RegOf(o, i))
		}
	}
}

package motion

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// Sink moves an instruction down to the block that dominates its uses, if some
// paths then do without it. It crosses no loop's edge.
func (m *Mover) Sink(f *ir.Func) {
	if len(f.Blocks) == 1 {
		return
	}
	m.Func, m.moved = f, m.moved[:0]
	defer func() { m.Func = nil }()
	if m.graph.Build(f).Loops().Irreducible {
		return
	}
	m.usedIn = dense.Filled(m.usedIn, f.NumValues(), ir.NoBlock)
	for _, b := range m.graph.RPO() {
		for _, phi := range f.Phis(b) {
			for i, pred := range f.Targets(phi) {
				m.noteUse(f.Arg(phi, i), pred)
			}
		}
	}
	for _, b := range slices.Backward(m.graph.RPO()) {
		for _, v := range slices.Backward(f.Blocks[b].Insts[len(f.Phis(b)):]) {
			if to := m.usedIn[v]; to != ir.NoBlock && to != b {
				m.sink(v, to)
			}
			for _, arg := range f.Args(v) {
				m.noteUse(arg, f.Inst(v).Block)
			}
		}
	}
	slices.Reverse(m.moved)
	m.settle(func(b ir.Block) int { return len(f.Phis(b)) })
}

func (m *Mover) noteUse(v ir.Value, in ir.Block) {
	switch so := m.usedIn[v]; {
	case so == in || m.IsConstant(v) || so == m.Inst(v).Block && so != ir.NoBlock || !m.graph.Reachable(in):
	case so == ir.NoBlock:
		m.usedIn[v] = in
	default:
		m.usedIn[v] = m.graph.Dom().Common(so, in)
	}
}

func (m *Mover) sink(v ir.Value, to ir.Block) {
	from, loops, dom := m.Inst(v).Block, m.graph.Loops(), m.graph.Dom()
	if !edit.CanSpeculate(m.Func, v) || !loops.Contains(loops.Of(from), to) {
		return
	}
	for loops.Of(to) != loops.Of(from) {
		to = dom.Parent(loops.Header(loops.Of(to)))
	}
	if to != from && !m.graph.PostDom().Dominates(to, from) {
		m.move(v, to)
	}
}

package motion

import (
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

type loopInfo struct {
	written alias.Regions
	// held counts the registers that hoisted values occupy all through the loop.
	held int
}

const (
	maxHeld = 12
	// maxLevels bounds the loops that one instruction leaves.
	maxLevels = 8
)

// Hoist moves what does not change in a loop to the block before it.
func (m *Mover) Hoist(f *ir.Func) {
	if len(f.Blocks) == 1 {
		return
	}
	m.Func, m.moved = f, m.moved[:0]
	defer func() { m.Func = nil }()
	loops := m.graph.Build(f).Loops()
	if loops.Len() <= 1 {
		return
	}
	m.surveyLoops()
	for _, b := range m.graph.RPO() {
		if loops.Of(b) == cfg.NoLoop {
			continue
		}
		for _, v := range f.Blocks[b].Insts {
			m.regroup(v)
			m.hoist(v)
		}
	}
	m.settle(func(b ir.Block) int { return len(f.Blocks[b].Insts) - 1 })
}

func (m *Mover) surveyLoops() {
	loops := m.graph.Loops()
	m.loops = dense.Zeroed(m.loops, loops.Len())
	m.uses, m.hoisted = dense.Zeroed(m.uses, m.NumValues()), dense.Zeroed(m.hoisted, m.NumValues())
	for b := range ir.Block(len(m.Blocks)) {
		l := loops.Of(b)
		for _, v := range m.Blocks[b].Insts {
			for _, arg := range m.Args(v) {
				m.uses[arg]++
			}
			if l != cfg.NoLoop && !m.Op(v).IsPure() {
				m.loops[l].written |= m.Spaces.Writes(m.Func, v)
			}
		}
	}
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		m.loops[loops.Parent(l)].written |= m.loops[l].written
	}
}

func (m *Mover) variesIn(l cfg.Loop, v ir.Value) bool {
	b := m.Inst(v).Block
	return b != ir.NoBlock && m.graph.Loops().Contains(l, b)
}

func (m *Mover) hoist(v ir.Value) {
	in, loops := m.Inst(v), m.graph.Loops()
	isLoad := in.Op == ir.OpLoad && alias.IsPlain(in)
	if in.Op == ir.OpPhi || !isLoad && !edit.CanSpeculate(m.Func, v) {
		return
	}
	to := in.Block
	for n := 0; n < maxLevels && loops.Of(to) != cfg.NoLoop; n++ {
		l := loops.Of(to)
		before := m.graph.Dom().Parent(loops.Header(l))
		if loops.Of(before) != loops.Parent(l) || !m.isInvariant(l, v) || isLoad && !m.canLoadEarly(v, to, before) {
			break
		}
		held := m.loops[l].held + m.growth(v)
		if held > maxHeld {
			break
		}
		to, m.loops[l].held = before, held
	}
	if to != in.Block {
		m.hoisted[v] = true
		m.move(v, to)
	}
}

func (m *Mover) isInvariant(l cfg.Loop, v ir.Value) bool {
	for _, arg := range m.Args(v) {
		if m.variesIn(l, arg) {
			return false
		}
	}
	return true
}

// growth guesses how many more registers a loop needs once v is computed before it.
func (m *Mover) growth(v ir.Value) int {
	if edit.Cost(m.Func, v) == 0 && m.Op(v) != ir.OpLoad {
		return 0
	}
	n := edit.Words(m.Module, m.Type(v))
	for _, arg := range m.Args(v) {
		for m.uses[arg] == 1 && m.hoisted[arg] && len(m.Args(arg)) > 0 && edit.Cost(m.Func, arg) == 0 {
			arg = m.Arg(arg, 0)
		}
		if m.uses[arg] == 1 && !m.IsConstant(arg) {
			n -= edit.Words(m.Module, m.Type(arg))
		}
	}
	return n
}

// canLoadEarly reports whether a load in block b gives the same before b's
// loop, and cannot fault there unless it would have anyway.
func (m *Mover) canLoadEarly(load ir.Value, b, before ir.Block) bool {
	loops, place := m.graph.Loops(), m.Spaces.PlaceOf(m.Func, load)
	l := loops.Of(b)
	if place.Regions == 0 && m.isLaunchData(place.Base) {
		return true
	}
	header := loops.Header(l)
	preheader, _ := edit.LoopEdges(&m.graph, l)
	// An effect of unknown kind may end the program first.
	return b == header && preheader == before && len(m.Succs(before)) == 1 &&
		m.loops[l].written&place.Regions == 0 && m.loops[l].written != alias.Everything
}

// isLaunchData reports whether p is one of the blocks that a launch provides, which can always be read.
func (m *Mover) isLaunchData(p ir.Value) bool {
	id := m.Inst(p).Intrinsic()
	return id == ir.AMDKernargSegmentPtr || id == ir.AMDImplicitargPtr || id == ir.AMDDispatchPtr
}

// regroup turns (x op a) op b, where only x changes in the loop, into
// x op (a op b), and hoists the inner operation.
func (m *Mover) regroup(v ir.Value) {
	in := m.Inst(v)
	l := m.graph.Loops().Of(in.Block)
	if !in.Op.IsCommutative() || !in.Type.IsInt() || m.loops[l].held+edit.Words(m.Module, in.Type) > maxHeld {
		return
	}
	for side := range 4 {
		inner, b := m.Arg(v, side&1), m.Arg(v, 1-side&1)
		if m.Op(inner) != in.Op || m.Inst(inner).Block != in.Block || m.uses[inner] != 1 || m.variesIn(l, b) {
			continue
		}
		// A constant stays outermost, where addresses and literals take it for free.
		if x, a := m.Arg(inner, side>>1), m.Arg(inner, 1-side>>1); m.variesIn(l, x) && !m.variesIn(l, a) && !m.IsConstant(b) && !m.IsConstant(a) {
			m.SetArgs(inner, a, b)
			m.SetArgs(v, x, inner)
			in.Flags, m.Inst(inner).Flags = 0, 0
			m.hoist(inner)
			return
		}
	}
}

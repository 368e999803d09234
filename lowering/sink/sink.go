// Package sink moves each computation down the dominator tree to the block where its
// uses are, which shortens live ranges and spares the paths that do not need it. It
// is the "schedule late" half of Click's global code motion (1995), kept within a loop.
//
// It takes the form that shape.Structure leaves, and keeps it.
package sink

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// Sinker holds buffers that are reused from function to function.
type Sinker struct {
	// Near is the address space whose loads are quick enough to sink too.
	Near ir.Space

	*ir.Func
	graph   *cfg.Graph
	values  []usage
	arrived [][]ir.Value // by block, last first
	// nextEffect is the first block, from the one in hand on, that has an effect still to come.
	nextEffect ir.Block
}

type usage struct {
	count  int32
	last   ir.Block // that used it before anything moved
	common ir.Block // dominates the uses seen so far, unless none is
	isSeen bool
}

// widelyUsed is how many uses make an operand cheap to keep alive for each.
const widelyUsed = 4

// Run sinks the instructions of f, whose graph is g.
func (s *Sinker) Run(f *ir.Func, g *cfg.Graph) {
	if len(f.Blocks) == 1 {
		return
	}
	s.Func, s.graph, s.nextEffect = f, g, ir.Block(len(f.Blocks))
	s.values, s.arrived = dense.Zeroed(s.values, f.NumValues()), dense.Zeroed(s.arrived, len(f.Blocks))
	s.countUses()
	for b := ir.Block(len(f.Blocks) - 1); b >= 0 && b != ir.NoBlock; b-- {
		for _, v := range slices.Backward(f.Blocks[b].Insts[len(f.Phis(b)):]) {
			s.sink(v)
		}
	}
	for b, arrived := range s.arrived {
		block := &f.Blocks[b]
		slices.Reverse(arrived)
		block.Insts = slices.DeleteFunc(block.Insts, func(v ir.Value) bool { return f.Inst(v).Block != ir.Block(b) })
		if phis := len(f.Phis(ir.Block(b))); len(arrived) > 0 {
			block.Insts = slices.Concat(block.Insts[:phis], arrived, block.Insts[phis:])
		}
	}
	s.Func = nil
	dense.Recycle(&s.values)
}

func (s *Sinker) countUses() {
	for b := range ir.Block(len(s.Blocks)) {
		for _, v := range s.Blocks[b].Insts {
			for i, arg := range s.Args(v) {
				s.values[arg].count++
				s.values[arg].last = b
				if s.Op(v) == ir.OpPhi {
					s.use(arg, s.Targets(v)[i])
				}
			}
		}
	}
}

func (s *Sinker) use(v ir.Value, b ir.Block) {
	if u := &s.values[v]; !u.isSeen {
		u.common, u.isSeen = b, true
	} else if u.common != b && !s.IsConstant(v) {
		u.common = s.graph.Dom().Common(u.common, b)
	}
}

func (s *Sinker) sink(v ir.Value) {
	in := s.Inst(v)
	if to := s.destination(v); to != in.Block && s.mayMove(v, to) && s.extendedOperands(v, to) <= 1 {
		in.Block, s.arrived[to] = to, append(s.arrived[to], v)
	} else if !in.Op.IsTerminator() && s.HasEffect(v) {
		s.nextEffect = in.Block
	}
	for _, arg := range s.Args(v) {
		s.use(arg, in.Block)
	}
}

// destination returns the lowest block of v's own loop that dominates its uses and
// has code already: on an edge of a divergent branch, the first instruction is dear.
func (s *Sinker) destination(v ir.Value) ir.Block {
	from, to, loops := s.Inst(v).Block, s.values[v].common, s.graph.Loops()
	if !s.values[v].isSeen || to == from {
		return from
	}
	const longestClimb = 8
	for range longestClimb {
		switch l := loops.Of(to); {
		case to == from || !loops.Contains(loops.Of(from), to):
			return from
		case l != loops.Of(from):
			to = s.graph.Dom().Parent(loops.Header(l))
		case len(s.Blocks[to].Insts) == len(s.Phis(to))+1 && s.Op(s.Terminator(to)) == ir.OpBr && !loops.IsHeader(s.Succs(to)[0]) || s.isLatch(to):
			to = s.graph.Dom().Parent(to)
		default:
			return to
		}
	}
	return from
}

func (s *Sinker) isLatch(b ir.Block) bool {
	return slices.ContainsFunc(s.Succs(b), func(to ir.Block) bool { return to <= b })
}

func (s *Sinker) mayMove(v ir.Value, to ir.Block) bool {
	if in := s.Inst(v); in.Op == ir.OpLoad {
		return alias.IsPlain(in) && s.Type(s.Arg(v, 0)).Space() == s.Near && s.nextEffect >= to
	}
	return edit.CanSpeculate(s.Func, v)
}

// extendedOperands counts the operands that would live longer for v's sake alone.
func (s *Sinker) extendedOperands(v ir.Value, to ir.Block) (n int) {
	for _, arg := range s.Args(v) {
		if u := s.values[arg]; !s.IsConstant(arg) && u.last < to && u.count < widelyUsed && !s.follows(arg) {
			n++
		}
	}
	return n
}

// follows reports whether v is likely to sink after its one use, at no cost.
func (s *Sinker) follows(v ir.Value) bool {
	const depth = 4
	for range depth {
		if s.values[v].count > 1 && s.Op(v) != ir.OpLoad || s.Inst(v).Block == ir.NoBlock || s.Op(v) == ir.OpPhi {
			return false
		}
		if s.Op(v) == ir.OpLoad {
			return s.mayMove(v, s.nextEffect)
		}
		if args := s.Args(v); len(args) == 0 || len(args) > 2 || len(args) == 2 && !s.IsConstant(args[1]) {
			return false
		}
		v = s.Arg(v, 0)
	}
	return false
}

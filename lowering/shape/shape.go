// Package shape rewrites control flow into the regular form that running many
// lanes under one mask needs: reducible, with one exit, with loops in LLVM's
// simplified form and values in loop-closed SSA (LCSSA). A cycle with several
// entries gets a header that dispatches on a selector, as in Erosa and Hendren's
// goto elimination (1994), so no instruction is ever duplicated.
package shape

import (
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Structure gives f this form, which Check verifies:
//
//   - Every block is reachable, and reaches the last one, the only Ret. An
//     endless loop gets an exit that is never taken.
//   - All others end in Br, or in a CondBr whose condition is an instruction
//     or parameter and whose two targets have no other predecessor. No Br
//     leads to a block with one predecessor.
//   - Every cycle is a natural loop. Its header has two predecessors, both
//     ending in Br: the preheader, directly before it, and the latch, which is
//     the loop's last block.
//   - A value defined in a loop is used outside it only by a phi with one
//     argument, in the target of an exit edge. There are no other such phis.
//     But a phi that is ir.PerLane may be used anywhere: it takes a value out of a deep nest.
//   - A phi lists its predecessors in ascending order.
//   - Every edge but a latch's leads to a higher number. Each loop is
//     contiguous and, subject to that, each dominator subtree. An empty target
//     of a CondBr comes before the other, unless it leaves or ends a loop.
func Structure(f *ir.Func) {
	s := start(f)
	defer s.finish()
	if len(f.Blocks) == 1 && f.Op(f.Terminator(ir.Entry)) == ir.OpRet {
		return
	}
	s.makeReducible()
	s.openEndlessLoops()
	s.unifyExits()
	s.mergeChains()
	s.freezeConstantConditions()
	s.gatherLoopEdges()
	s.splitEdges()
	s.reorder(s.layout())
	s.closeLoops()
	s.matchPhis(nil)
}

// LowerSwitches turns each switch into a balanced tree of branches, folds
// branches that can go only one way, and drops unreachable blocks.
func LowerSwitches(f *ir.Func) {
	s := start(f)
	defer s.finish()
	s.simplifyBranches()
}

// MakeReducible does what LowerSwitches does, and gives every cycle one entry.
func MakeReducible(f *ir.Func) {
	s := start(f)
	defer s.finish()
	s.makeReducible()
}

// shaper holds a function being shaped, and buffers that outlast it.
type shaper struct {
	*ir.Func
	snapshot *cfg.Graph
	stale    bool // an edge has changed since the snapshot

	byBlock []ir.Block
	valueOf []ir.Value // by block
	blocks  []ir.Block
	values  []ir.Value
	nest    dense.Lists[ir.Block]
	closer  closer
}

var shapers = sync.Pool{New: func() any { return new(shaper) }}

func start(f *ir.Func) *shaper {
	s := shapers.Get().(*shaper)
	s.Func, s.snapshot, s.stale = f, cfg.Borrow(f), false
	return s
}

func (s *shaper) finish() {
	s.Func = nil
	s.snapshot.Release()
	shapers.Put(s)
}

// graph returns the graph as it is now. An earlier result stays as it was
// until this is called again.
func (s *shaper) graph() *cfg.Graph {
	if s.stale {
		s.stale = false
		s.snapshot.Build(s.Func)
	}
	return s.snapshot
}

func (s *shaper) numBlocks() ir.Block { return ir.Block(len(s.Blocks)) }

func (s *shaper) endsIn(b ir.Block, op ir.Op) bool { return s.Op(s.Terminator(b)) == op }

// newBlock returns a builder for a new block, placed in the source where near ends.
func (s *shaper) newBlock(near ir.Block) ir.Builder {
	s.stale = true
	return ir.Builder{Func: s.Func, Pos: s.Inst(s.Terminator(near)).Pos, Block: s.NewBlock()}
}

// reopen removes b's terminator and returns a builder for another.
func (s *shaper) reopen(b ir.Block) ir.Builder {
	old := dense.Pop(&s.Blocks[b].Insts)
	pos := s.Inst(old).Pos
	s.Remove(old)
	s.stale = true
	return ir.Builder{Func: s.Func, Block: b, Pos: pos}
}

func (s *shaper) retarget(b, from, to ir.Block) {
	succs := s.Succs(b)
	succs[slices.Index(succs, from)] = to
	s.stale = true
}

func (s *shaper) reorder(order []ir.Block) {
	if len(order) != len(s.Blocks) || !slices.IsSorted(order) {
		s.Reorder(order)
		s.stale = true
	}
}

// keepBlocks drops the other blocks, and leaves the order alone.
func (s *shaper) keepBlocks(keep func(ir.Block) bool) {
	s.blocks = s.blocks[:0]
	for b := range s.numBlocks() {
		if keep(b) {
			s.blocks = append(s.blocks, b)
		}
	}
	s.reorder(s.blocks)
}

// sameBlocks returns a table that maps each block to itself.
func (s *shaper) sameBlocks() []ir.Block {
	s.byBlock = dense.Zeroed(s.byBlock, len(s.Blocks))
	for b := range s.numBlocks() {
		s.byBlock[b] = b
	}
	return s.byBlock
}

// matchPhis makes each phi list exactly its block's predecessors. One that has
// an origin takes the value that the phi had for that block.
func (s *shaper) matchPhis(origin []ir.Block) {
	g := s.graph()
	s.valueOf = dense.Zeroed(s.valueOf, len(s.Blocks))
	for b := range s.numBlocks() {
		preds := g.Preds(b)
		for _, phi := range s.Phis(b) {
			if slices.Equal(s.Targets(phi), preds) {
				continue
			}
			for i, p := range s.Targets(phi) {
				s.valueOf[p] = s.Arg(phi, i)
			}
			s.values = s.values[:0]
			for _, p := range preds {
				if origin != nil {
					p = origin[p]
				}
				s.values = append(s.values, s.valueOf[p])
			}
			s.SetArgs(phi, s.values...)
			s.SetTargets(phi, preds...)
		}
	}
}

// gather leads the edges from preds to the block to through one new block.
func (s *shaper) gather(preds []ir.Block, to ir.Block) ir.Block {
	b := s.newBlock(preds[0])
	for _, p := range preds {
		s.retarget(p, to, b.Block)
	}
	s.movePhiEdges(to, b.Block, preds, func(phi ir.Value, values []ir.Value, from []ir.Block) ir.Value {
		if !slices.ContainsFunc(values, func(v ir.Value) bool { return v != values[0] }) {
			return values[0]
		}
		return b.Phi(s.Type(phi), values, from)
	})
	b.Br(to)
	return b.Block
}

// movePhiEdges replaces, in each phi of b, the edges from the sorted preds by
// one from via, with the value that merge makes of theirs.
func (s *shaper) movePhiEdges(b, via ir.Block, preds []ir.Block,
	merge func(phi ir.Value, values []ir.Value, from []ir.Block) ir.Value,
) {
	for _, phi := range s.Phis(b) {
		s.values, s.blocks = s.values[:0], s.blocks[:0]
		args, targets, kept := s.Args(phi), s.Targets(phi), 0
		for i, p := range targets {
			if _, moves := slices.BinarySearch(preds, p); moves {
				s.values, s.blocks = append(s.values, args[i]), append(s.blocks, p)
			} else {
				args[kept], targets[kept] = args[i], p
				kept++
			}
		}
		targets[kept] = via
		s.SetArgs(phi, args[:kept+1]...)
		s.SetArg(phi, kept, merge(phi, s.values, s.blocks))
	}
}

package shape

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// openEndlessLoops gives each loop that has no exit one that is never taken.
func (s *shaper) openEndlessLoops() {
	g := s.graph()
	loops := g.Loops()
	if loops.Len() == 1 {
		return
	}
	// Only an outermost loop can lack an exit.
	left := make([]bool, loops.Len())
	for b := range s.numBlocks() {
		for _, to := range g.Succs(b) {
			left[loops.Left(b, to)] = true
		}
	}
	for l := cfg.Loop(1); int(l) < loops.Len(); l++ {
		if !left[l] && loops.Parent(l) == cfg.NoLoop {
			header := loops.Header(l)
			_, latches := loopEdges(g, header)
			latch := s.reopen(s.gather(latches, header))
			exit := s.NewBlock()
			latch.CondBr(s.Bool(true), header, exit)
			s.Append(exit, s.New(ir.Inst{Op: ir.OpUnreachable}))
		}
	}
}

// loopEdges sorts the predecessors of b by whether b dominates them.
func loopEdges(g *cfg.Graph, b ir.Block) (entries, latches []ir.Block) {
	for _, p := range g.Preds(b) {
		if g.Dom().Dominates(b, p) {
			latches = append(latches, p)
		} else {
			entries = append(entries, p)
		}
	}
	return entries, latches
}

func (s *shaper) unifyExits() {
	exits := s.blocks[:0]
	for b := range s.numBlocks() {
		if len(s.Succs(b)) == 0 {
			exits = append(exits, b)
		}
	}
	if s.blocks = exits; len(exits) == 1 && s.endsIn(exits[0], ir.OpRet) {
		return
	}
	exit, t := s.newBlock(exits[0]), s.Signature().Elem
	results := s.values[:0]
	for _, b := range exits {
		if args := s.Args(s.Terminator(b)); len(args) > 0 {
			results = append(results, args[0])
		} else if t != ir.Void {
			results = append(results, s.Poison(t))
		}
		end := s.reopen(b)
		end.Br(exit.Block)
	}
	if t == ir.Void {
		exit.Emit(ir.Inst{Op: ir.OpRet})
	} else {
		exit.Emit(ir.Inst{Op: ir.OpRet}, exit.Phi(t, results, exits))
	}
}

// mergeChains removes phis with one argument, and joins each block that has
// one predecessor to it, if that has no other successor.
func (s *shaper) mergeChains() {
	g, head, replaced := s.graph(), s.sameBlocks(), false
	for _, b := range g.RPO() {
		preds := g.Preds(b)
		if len(preds) != 1 {
			continue
		}
		phis := s.Phis(b)
		for _, phi := range phis {
			s.Replace(phi, s.Arg(phi, 0))
			replaced = true
		}
		if len(g.Succs(preds[0])) == 1 {
			head[b] = head[preds[0]]
			end := s.reopen(head[b])
			for _, v := range s.Blocks[b].Insts[len(phis):] {
				end.Keep(v)
			}
			s.Blocks[b].Insts = nil
		}
	}
	if replaced {
		s.Sweep()
	}
	if s.stale {
		for b := range s.numBlocks() {
			s.renamePreds(b, head)
		}
		s.keepBlocks(func(b ir.Block) bool { return head[b] == b })
	}
}

func (s *shaper) renamePreds(b ir.Block, to []ir.Block) {
	for _, phi := range s.Phis(b) {
		preds := s.Targets(phi)
		for i, p := range preds {
			preds[i] = to[p]
		}
	}
}

// gatherLoopEdges leaves each header one edge from outside and one from inside.
func (s *shaper) gatherLoopEdges() {
	g := s.graph()
	for b := range s.numBlocks() {
		if len(g.Preds(b)) <= 2 || !g.Loops().IsHeader(b) {
			continue
		}
		entries, latches := loopEdges(g, b)
		for _, preds := range [...][]ir.Block{entries, latches} {
			if len(preds) > 1 {
				s.gather(preds, b)
			}
		}
	}
}

// splitEdges puts a block on each edge from a CondBr to a join.
func (s *shaper) splitEdges() {
	g, via := s.graph(), s.sameBlocks()
	for b := range s.numBlocks() {
		if len(g.Preds(b)) < 2 {
			continue
		}
		for _, p := range g.Preds(b) {
			if len(g.Succs(p)) == 2 {
				edge := s.newBlock(p)
				edge.Br(b)
				s.retarget(p, b, edge.Block)
				via[p] = edge.Block
			}
		}
		s.renamePreds(b, via)
	}
}

// layout returns the blocks in their final order: a pre-order walk of the
// dominator tree, in which what follows a loop hangs from its header.
func (s *shaper) layout() []ir.Block {
	g := s.graph()
	dom, loops := g.Dom(), g.Loops()
	// A block's children are in three lists, to be laid out in this order.
	const empty, ordinary, afterLoop, lists = 0, 1, 2, 3
	list := func(b ir.Block) int {
		parent := dom.Parent(b)
		if l := loops.Left(parent, b); l != cfg.NoLoop {
			return int(loops.Header(l))*lists + afterLoop
		}
		if s.isEdgeBlock(g, b) {
			return int(parent)*lists + empty
		}
		return int(parent)*lists + ordinary
	}
	s.nest.Reset(len(s.Blocks) * lists)
	for _, b := range g.RPO()[1:] {
		s.nest.Count(list(b))
	}
	s.nest.Allocate()
	for _, b := range slices.Backward(g.RPO()[1:]) {
		s.nest.Add(list(b), b)
	}
	order, stack := s.blocks[:0], append(s.byBlock[:0], ir.Entry)
	for len(stack) > 0 {
		b := dense.Pop(&stack)
		order = append(order, b)
		for i := lists - 1; i >= 0; i-- {
			stack = append(stack, s.nest.Of(int(b)*lists+i)...)
		}
	}
	s.blocks = order
	return order
}

// isEdgeBlock reports whether b only leads from a branch to a join that is not
// a loop's header.
func (s *shaper) isEdgeBlock(g *cfg.Graph, b ir.Block) bool {
	return len(s.Blocks[b].Insts) == 1 && len(g.Preds(b)) == 1 && len(g.Succs(b)) == 1 &&
		!g.Loops().IsHeader(g.Succs(b)[0])
}

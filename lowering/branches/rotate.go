package branches

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// maxRotated is how many instructions, besides phis, a copied header may have.
const maxRotated = 12

// Rotate gives loops that test at the top a first test before them, so that
// the other moves to the bottom. That saves a jump each time round, and makes
// the body sure to run. It reports whether there were any, and may add
// allocas, for package promote.
func (c *Cleaner) Rotate(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	c.start(f)
	defer c.finish()
	edit.DropUnreachable(f, c.graph)
	loops := c.graph.Loops()
	c.regions = dense.Zeroed(c.regions, len(f.Blocks))
	for l := cfg.Loop(1); int(l) < loops.Len(); l++ {
		if header := loops.Header(l); c.testsAtTop(l) {
			c.regions[header] = int32(header)
		}
	}
	if slices.Max(c.regions) == 0 {
		return false
	}
	c.demoter.Run(f, c.regions)
	for l := cfg.Loop(1); int(l) < loops.Len(); l++ {
		if c.regions[loops.Header(l)] != 0 {
			c.rotate(l)
		}
	}
	return true
}

func (c *Cleaner) testsAtTop(l cfg.Loop) bool {
	loops := c.graph.Loops()
	header := loops.Header(l)
	insts := c.Blocks[header].Insts[len(c.Phis(header)):]
	preheader, latch := edit.LoopEdges(c.graph, l)
	if preheader == ir.NoBlock || !c.endsIn(preheader, ir.OpBr) || !c.endsIn(latch, ir.OpBr) ||
		!c.endsIn(header, ir.OpCondBr) || len(insts) > maxRotated {
		return false
	}
	succs := c.Succs(header)
	return loops.Contains(l, succs[0]) != loops.Contains(l, succs[1]) && !loops.IsHeader(succs[0]) && !loops.IsHeader(succs[1]) &&
		!slices.ContainsFunc(insts[:len(insts)-1], func(v ir.Value) bool { return !edit.CanSpeculate(c.Func, v) && !alias.IsPlain(c.Inst(v)) })
}

func (c *Cleaner) rotate(l cfg.Loop) {
	loops := c.graph.Loops()
	header := loops.Header(l)
	guard, _ := edit.LoopEdges(c.graph, l)
	c.reopen(guard)
	cloneOf := c.copyFor(guard, header)
	edit.DropEdge(c.Func, guard, header)
	targets := [2]ir.Block(c.Succs(header))
	for i, to := range targets {
		from := guard
		if loops.Contains(l, to) { // the new header gets a preheader
			from = c.NewBlock()
			(&ir.Builder{Func: c.Func, Block: from, Pos: c.Pos}).Br(to)
			targets[i] = from
		}
		for _, phi := range c.Phis(to) {
			edit.AddIncoming(c.Func, phi, cloneOf(c.Incoming(phi, header)), from)
		}
	}
	c.CondBr(cloneOf(c.Arg(c.Terminator(header), 0)), targets[0], targets[1])
}

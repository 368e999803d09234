// Package branches simplifies the control-flow graph. Run merges blocks, skips
// empty ones, and does if-conversion (Allen and others, 1983): cheap arms run for
// all lanes, with selects in place of phis. That keeps legal IR legal. Thread is
// jump threading, and Rotate is loop rotation.
package branches

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// Cleaner holds buffers that are reused from function to function. The zero
// value is ready.
type Cleaner struct {
	ir.Builder
	graph   *cfg.Graph
	entries []int32 // by block: the edges that lead to it
	changed bool
	// Rewired says that the last Run did more than join blocks, and so may have left work for package simplify.
	Rewired bool

	demoter edit.Demoter
	regions []int32
	pinned  []bool // by block: it must not be threaded
	clones  []ir.Value
}

// Run cleans up f, and reports whether it changed.
func (c *Cleaner) Run(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	c.start(f)
	defer c.finish()
	edit.DropUnreachable(f, c.graph)
	c.entries = dense.Zeroed(c.entries, len(f.Blocks))
	for b := range c.entries {
		c.entries[b] = int32(len(c.graph.Preds(ir.Block(b))))
	}
	c.joinChains()
	for _, b := range slices.Backward(c.graph.RPO()) { // inner branches first
		for c.isLive(b) && (c.rewire(b) || c.join(b, maxEarlyJoin)) {
			c.changed = true
		}
	}
	if c.changed {
		c.joinChains()
		f.Sweep()
		edit.DropUnreachable(f, c.graph)
	}
	return c.changed
}

func (c *Cleaner) start(f *ir.Func) {
	c.Func, c.graph, c.changed, c.Rewired = f, cfg.Borrow(f), false, false
}

func (c *Cleaner) finish() {
	c.Func = nil
	c.graph.Release()
	dense.Recycle(&c.clones)
}

func (c *Cleaner) rewire(b ir.Block) bool {
	done := c.flatten(b) || c.combine(b) || c.skipEmpty(b)
	c.Rewired = c.Rewired || done
	return done
}

// maxEarlyJoin keeps joining from the bottom up from moving a block again and again.
const maxEarlyJoin = 32

func (c *Cleaner) joinChains() {
	for _, b := range c.graph.RPO() {
		for c.isLive(b) && c.join(b, 1<<30) {
			c.changed = true
		}
	}
}

func (c *Cleaner) isLive(b ir.Block) bool { return b == ir.Entry || c.entries[b] > 0 }

func (c *Cleaner) endsIn(b ir.Block, op ir.Op) bool { return c.Op(c.Terminator(b)) == op }

// join appends to b the block that it alone jumps to, if that is no longer than limit.
func (c *Cleaner) join(b ir.Block, limit int) bool {
	if !c.endsIn(b, ir.OpBr) {
		return false
	}
	next := c.Succs(b)[0]
	if next == b || c.entries[next] != 1 || len(c.Blocks[next].Insts) > limit {
		return false
	}
	c.reopen(b)
	end := c.Terminator(next)
	c.absorb(next)
	c.Keep(end)
	c.MoveEdges(next, b)
	return true
}

// reopen takes off b's terminator, directs the builder at b, and returns the
// terminator's condition, if it has one.
func (c *Cleaner) reopen(b ir.Block) (cond ir.Value) {
	end := dense.Pop(&c.Blocks[b].Insts)
	if c.Block, c.Pos = b, c.Inst(end).Pos; c.Op(end) == ir.OpCondBr {
		cond = c.Arg(end, 0)
	}
	c.Remove(end)
	return cond
}

// absorb moves all but the terminator of a block with one predecessor to the
// builder's block, and retires it.
func (c *Cleaner) absorb(b ir.Block) {
	insts := c.Blocks[b].Insts
	for _, v := range insts[:len(insts)-1] {
		if c.Op(v) == ir.OpPhi {
			c.Replace(v, c.Arg(v, 0))
			c.Rewired = true
		} else {
			c.Keep(v)
		}
	}
	c.retire(b)
}

func (c *Cleaner) retire(b ir.Block) {
	c.entries[b], c.Blocks[b].Insts = 0, c.Blocks[b].Insts[:0]
	c.Append(b, c.New(ir.Inst{Op: ir.OpUnreachable}))
}

// skipEmpty leads an edge of b past a block that only jumps on.
func (c *Cleaner) skipEmpty(b ir.Block) bool {
	if len(c.Succs(b)) > maxEdges {
		return false
	}
	for i, via := range c.Succs(b) {
		if len(c.Blocks[via].Insts) > 1 || !c.endsIn(via, ir.OpBr) {
			continue
		}
		to := c.Succs(via)[0]
		isDuplicate := len(c.Phis(to)) > 0 && slices.Contains(c.Succs(b), to)
		if isDuplicate || c.hasManyPreds(to) || c.isHeader(to) { // loops keep their ways in and round
			continue
		}
		for _, phi := range c.Phis(to) {
			edit.AddIncoming(c.Func, phi, c.Incoming(phi, via), b)
		}
		c.Succs(b)[i] = to
		c.entries[to]++
		if c.entries[via]--; c.entries[via] == 0 {
			c.dropEdge(via, to)
			c.retire(via)
		}
		return true
	}
	return false
}

// maxEdges bounds the blocks that are rewired, since each edit takes time for every edge.
const maxEdges = 256

func (c *Cleaner) hasManyPreds(b ir.Block) bool { return c.entries[b] > maxEdges }

// isHeader reports whether an edge led back to b when the graph was built.
func (c *Cleaner) isHeader(b ir.Block) bool {
	return slices.ContainsFunc(c.graph.Preds(b), func(p ir.Block) bool { return c.graph.Rank(p) >= c.graph.Rank(b) })
}

func (c *Cleaner) dropEdge(from, to ir.Block) {
	edit.DropEdge(c.Func, from, to)
	c.entries[to]--
}

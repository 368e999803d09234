package branches

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// maxThreaded is how many instructions, besides phis, a copied block may have.
const maxThreaded = 5

// Thread leads each edge that decides the next branch straight to where that
// goes, and reports whether there was any. Front ends leave such branches for
// && and ||, and for leaving a scope. It may add allocas, for package promote.
func (c *Cleaner) Thread(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	c.start(f)
	defer c.finish()
	c.regions = dense.Zeroed(c.regions, len(f.Blocks))
	found := false
	for b := range ir.Block(len(f.Blocks)) {
		if !c.isDecidedByAnEdge(b) {
			continue
		}
		if !found {
			c.pinExits()
		}
		found = true
		// An edge past a header would give its loop a second entry.
		if !c.isHeader(b) && !c.pinned[b] {
			c.regions[b] = int32(b)
		}
	}
	if slices.Max(c.regions) == 0 {
		return false
	}
	c.demoter.Run(f, c.regions)
	for _, b := range c.graph.RPO() {
		if c.regions[b] != 0 {
			c.threadThrough(b)
		}
	}
	edit.DropUnreachable(f, c.graph)
	return true
}

// pinExits marks the blocks that decide whether to leave a loop, if other lanes
// could notice threading past them. It would move blocks out of the loop, where
// they run only once all lanes have left: a ballot would see them all, and a
// lock never be freed.
func (c *Cleaner) pinExits() {
	c.pinned = dense.Zeroed(c.pinned, len(c.Blocks))
	if !c.loopsNeedLockstep() {
		return
	}
	for _, b := range c.graph.RPO() {
		if c.leavesLoop(b) {
			c.pinned[b] = true
			c.pinSources(c.Terminator(b), c.graph.Loops().Of(b), maxTestDepth)
		}
	}
}

// maxTestDepth bounds the search from a branch back to the phis that it tests.
const maxTestDepth = 4

// pinSources pins the blocks of l in which a phi may give v a constant operand.
func (c *Cleaner) pinSources(v ir.Value, l cfg.Loop, depth int) {
	for _, arg := range c.Args(v) {
		switch in := c.Inst(arg); {
		case in.Block == ir.NoBlock || !c.graph.Loops().Contains(l, in.Block):
		case in.Op == ir.OpPhi:
			c.pinned[in.Block] = c.pinned[in.Block] || slices.ContainsFunc(c.Args(arg), c.isNumber)
		case in.Op.IsPure() && len(c.Args(arg)) <= 3 && depth > 1:
			c.pinSources(arg, l, depth-1)
		}
	}
}

func (c *Cleaner) isNumber(v ir.Value) bool { return c.Op(v) == ir.OpInt }

// loopsNeedLockstep reports whether a loop holds what other lanes can notice.
func (c *Cleaner) loopsNeedLockstep() bool {
	noticed := func(v ir.Value) bool {
		in := c.Inst(v)
		return in.Op == ir.OpCall || in.Order != ir.NotAtomic || in.Intrinsic().Is(ir.Convergent) ||
			(in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.Has(ir.Volatile)
	}
	loops := c.graph.Loops()
	return slices.ContainsFunc(c.graph.RPO(), func(b ir.Block) bool {
		return (loops.Irreducible || loops.Depth(b) > 0) && slices.ContainsFunc(c.Blocks[b].Insts, noticed)
	})
}

func (c *Cleaner) leavesLoop(b ir.Block) bool {
	loops := c.graph.Loops()
	return loops.Irreducible || slices.ContainsFunc(c.Succs(b), func(to ir.Block) bool { return !loops.Contains(loops.Of(b), to) })
}

func (c *Cleaner) isDecidedByAnEdge(b ir.Block) bool {
	phis, insts := c.Phis(b), c.Blocks[b].Insts
	return len(phis) > 0 && len(c.Args(phis[0])) <= maxEdges && len(insts)-len(phis) <= maxThreaded+1 &&
		slices.ContainsFunc(c.Targets(phis[0]), func(pred ir.Block) bool { return c.destination(pred, b) != ir.NoBlock }) &&
		!slices.ContainsFunc(insts[:len(insts)-1], func(v ir.Value) bool { return !c.Op(v).IsPure() && !c.Inst(v).Intrinsic().Is(ir.Hint) })
}

// destination returns where b goes when it is entered from pred, or NoBlock.
func (c *Cleaner) destination(pred, b ir.Block) ir.Block {
	end := c.Terminator(b)
	if op := c.Op(end); op != ir.OpCondBr && op != ir.OpSwitch {
		return ir.NoBlock
	}
	n, ok := c.valueOnEdge(c.Arg(end, 0), pred, b)
	switch {
	case !ok:
		return ir.NoBlock
	case c.Op(end) == ir.OpCondBr:
		return c.Targets(end)[1-n]
	}
	return c.Targets(end)[1+slices.IndexFunc(c.Args(end)[1:], func(label ir.Value) bool { return c.Inst(label).Aux == n })]
}

func (c *Cleaner) valueOnEdge(v ir.Value, pred, b ir.Block) (uint64, bool) {
	in := c.Inst(v)
	switch {
	case in.Block != b:
		return c.Uint(v)
	case in.Op == ir.OpPhi:
		return c.Uint(c.Incoming(v, pred))
	case !in.Op.IsPure() || len(c.Args(v)) > 2:
		return 0, false
	}
	var args [3]uint64
	for i, arg := range c.Args(v) {
		n, ok := c.valueOnEdge(arg, pred, b)
		if args[i] = n; !ok {
			return 0, false
		}
	}
	if !in.Type.IsInt() {
		return 0, false
	}
	return fold.Mode{}.Scalar(in, c.Type(c.Arg(v, 0)), args)
}

func (c *Cleaner) threadThrough(b ir.Block) {
	for _, pred := range slices.Clone(c.Targets(c.Phis(b)[0])) {
		to := c.destination(pred, b)
		if to == ir.NoBlock {
			continue
		}
		c.Block, c.Pos = c.NewBlock(), c.Inst(c.Terminator(b)).Pos
		cloneOf := c.copyFor(pred, b)
		c.Br(to)
		for _, phi := range c.Phis(to) {
			edit.AddIncoming(c.Func, phi, cloneOf(c.Incoming(phi, b)), c.Block)
		}
		c.Succs(pred)[slices.Index(c.Succs(pred), b)] = c.Block
		edit.DropEdge(c.Func, pred, b)
	}
}

// copyFor emits what b does when entered from pred, and returns the map from b's values to the copies.
func (c *Cleaner) copyFor(pred, b ir.Block) func(ir.Value) ir.Value {
	c.clones = dense.Emptied(c.clones, c.NumValues())[:c.NumValues()] // each entry is written before it is read
	cloneOf := func(v ir.Value) ir.Value {
		if c.Inst(v).Block == b {
			return c.clones[v]
		}
		return v
	}
	insts := c.Blocks[b].Insts
	for _, v := range insts[:len(insts)-1] {
		if c.Op(v) == ir.OpPhi {
			c.clones[v] = c.Incoming(v, pred)
			continue
		}
		c.clones[v] = edit.Copy(c.Func, c.Func, v)
		for i, arg := range c.Args(v) {
			c.SetArg(c.clones[v], i, cloneOf(arg))
		}
		c.Keep(c.clones[v])
	}
	return cloneOf
}

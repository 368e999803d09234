package branches

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// The most that may run needlessly in place of a branch, in machine
// instructions. Parting and joining lanes takes about three for each arm.
const (
	armBudget  = 8
	testBudget = 6
)

// flatten turns a branch whose arms meet at once into selects.
func (c *Cleaner) flatten(b ir.Block) bool {
	if !c.endsIn(b, ir.OpCondBr) {
		return false
	}
	// Each side reaches the join from an arm, or straight from b.
	from, to := [2]ir.Block{b, b}, [2]ir.Block(c.Succs(b))
	cost, budget := 0, 0
	for side, arm := range to {
		if arm != b && c.entries[arm] == 1 && c.endsIn(arm, ir.OpBr) {
			from[side], to[side] = arm, c.Succs(arm)[0]
			cost, budget = cost+c.costOf(arm), budget+armBudget
		}
	}
	join := to[0]
	if join != to[1] || c.hasManyPreds(join) || cost > budget || cost+c.selectCost(join, from) > budget {
		return false
	}
	cond := c.reopen(b)
	for _, arm := range from {
		if arm != b {
			c.absorb(arm)
		}
	}
	c.mergeEdges(join, cond, from)
	c.Br(join)
	return true
}

// combine makes one branch of two that share a target, as && and || leave them.
func (c *Cleaner) combine(b ir.Block) bool {
	if !c.endsIn(b, ir.OpCondBr) {
		return false
	}
	for side, next := range c.Succs(b) {
		shared := c.Succs(b)[1-side]
		if next == b || c.entries[next] != 1 || !c.endsIn(next, ir.OpCondBr) {
			continue
		}
		from, targets := [2]ir.Block{b, b}, [2]ir.Block(c.Succs(next))
		from[side] = next
		towards := slices.Index(targets[:], shared)
		if towards < 0 || targets[0] == targets[1] || c.hasManyPreds(shared) ||
			c.costOf(next)+c.selectCost(shared, from) > testBudget {
			continue
		}
		second := c.Arg(c.Terminator(next), 0)
		first := c.reopen(b)
		c.absorb(next)
		c.mergeEdges(shared, first, from)
		conds := [2]ir.Value{c.Bool(towards == 0), c.Bool(towards == 0)}
		conds[side] = second // a select, since the second may be poison where the first decides
		c.CondBr(c.Select(first, conds[0], conds[1]), targets[0], targets[1])
		for _, phi := range c.Phis(targets[1-towards]) {
			c.Targets(phi)[slices.Index(c.Targets(phi), next)] = b
		}
		return true
	}
	return false
}

// mergeEdges replaces the two edges to join that cond chooses between by one
// from the builder's block.
func (c *Cleaner) mergeEdges(join ir.Block, cond ir.Value, from [2]ir.Block) {
	for _, phi := range c.Phis(join) {
		x, y := c.Resolve(c.Incoming(phi, from[0])), c.Resolve(c.Incoming(phi, from[1]))
		if x != y {
			x = c.Select(cond, x, y)
		}
		edit.AddIncoming(c.Func, phi, x, c.Block)
	}
	c.entries[join]++
	c.dropEdge(from[0], join)
	c.dropEdge(from[1], join)
}

func (c *Cleaner) selectCost(join ir.Block, from [2]ir.Block) (cost int) {
	for _, phi := range c.Phis(join) {
		if c.Incoming(phi, from[0]) != c.Incoming(phi, from[1]) {
			cost += edit.Words(c.Module, c.Type(phi))
		}
	}
	return cost
}

func (c *Cleaner) costOf(b ir.Block) (cost int) {
	insts := c.Blocks[b].Insts
	for _, v := range insts[:len(insts)-1] {
		if !edit.CanSpeculate(c.Func, v) || cost > 2*armBudget {
			return 1 << 20
		}
		cost += edit.Cost(c.Func, v)
	}
	return cost
}

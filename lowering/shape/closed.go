package shape

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// closer builds LCSSA form: it routes values out of loops through phis.
type closer struct {
	escapes  []use
	pastLoop []bool    // by block: one of its dominators lies in a loop that has ended
	phis     []carrier // by block
	added    []ir.Value
}

// use is argument index of user, which needs value at the end of block.
type use struct {
	value, user ir.Value
	index       int32
	block       ir.Block
}

// carrier is the phi that holds a value in one block.
type carrier struct{ value, phi ir.Value }

func (s *shaper) closeLoops() {
	g, c := s.graph(), &s.closer
	if g.Loops().Len() == 1 {
		return
	}
	c.findEscapes(s.Func, g)
	c.phis, c.added = dense.Zeroed(c.phis, len(s.Blocks)), c.added[:0]
	// A new phi adds uses of the same value on top, so that each value is
	// finished before the next starts.
	slices.SortStableFunc(c.escapes, func(a, b use) int { return cmp.Compare(b.value, a.value) })
	for len(c.escapes) > 0 {
		u := dense.Pop(&c.escapes)
		s.SetArg(u.user, int(u.index), c.valueIn(s.Func, g, u.value, u.block))
	}
	slices.SortStableFunc(c.added, func(a, b ir.Value) int { return cmp.Compare(s.Inst(a).Block, s.Inst(b).Block) })
	for first, i := 0, 1; i <= len(c.added); i++ {
		if b := s.Inst(c.added[first]).Block; i == len(c.added) || s.Inst(c.added[i]).Block != b {
			s.Blocks[b].Insts = slices.Insert(s.Blocks[b].Insts, 0, c.added[first:i]...)
			first = i
		}
	}
}

func (c *closer) findEscapes(f *ir.Func, g *cfg.Graph) {
	loops := g.Loops()
	c.pastLoop = dense.Zeroed(c.pastLoop, len(f.Blocks))
	for b := ir.Block(1); int(b) < len(f.Blocks); b++ {
		parent := g.Dom().Parent(b)
		c.pastLoop[b] = c.pastLoop[parent] || !loops.Contains(loops.Of(parent), b)
		if !c.pastLoop[b] && len(f.Phis(b)) == 0 {
			continue
		}
		for _, v := range f.Blocks[b].Insts {
			for i, arg := range f.Args(v) {
				at := useBlock(f, v, i)
				if def := f.Inst(arg).Block; def != ir.NoBlock && !loops.Contains(loops.Of(def), at) {
					c.escapes = append(c.escapes, use{arg, v, int32(i), at})
				}
			}
		}
	}
}

func useBlock(f *ir.Func, user ir.Value, i int) ir.Block {
	if f.Op(user) == ir.OpPhi {
		return f.Targets(user)[i]
	}
	return f.Inst(user).Block
}

// mostLevels bounds the loops that give a value a phi each, which in a deep nest would take quadratic time.
const mostLevels = 4

// valueIn returns what stands for v in block b. Outside v's loop that is a phi
// in b's first dominator past the loop: an exit, or a join of several exits.
func (c *closer) valueIn(f *ir.Func, g *cfg.Graph, v ir.Value, b ir.Block) ir.Value {
	dom, loops := g.Dom(), g.Loops()
	loop := loops.Of(f.Inst(v).Block)
	if loops.Contains(loop, b) || f.Inst(v).IsPerLane() {
		return v
	}
	// A mask of lanes has to be merged at every level.
	for n := 1; (n < mostLevels || f.Type(v) == ir.I1) && !loops.Contains(loops.Parent(loop), b); n++ {
		loop = loops.Parent(loop)
	}
	user := b
	b = dom.Highest(b, func(a ir.Block) bool { return !loops.Contains(loop, a) && dom.Dominates(loops.Header(loop), a) })
	if c.phis[b].value != v {
		preds := g.Preds(b)
		phi := f.New(ir.Inst{Op: ir.OpPhi, Type: f.Type(v), Pos: f.Inst(v).Pos}, make([]ir.Value, len(preds))...)
		f.SetTargets(phi, preds...)
		f.Inst(phi).Block = b
		c.phis[b], c.added = carrier{v, phi}, append(c.added, phi)
		for i, p := range preds {
			c.escapes = append(c.escapes, use{v, phi, int32(i), p})
		}
	}
	if !loops.Contains(loops.Of(b), user) {
		f.Inst(c.phis[b].phi).Sub = ir.PerLane
	}
	return c.phis[b].phi
}

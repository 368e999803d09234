package shape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Check reports the first way in which f lacks the form that Structure gives.
func Check(f *ir.Func) error {
	g := cfg.New(f)
	if len(g.RPO()) != g.Len() || g.Loops().Irreducible {
		return fmt.Errorf("@%s has an unreachable block or an irreducible loop", f.Name)
	}
	for _, check := range []func(*ir.Func, *cfg.Graph, ir.Block) error{checkEnd, checkLoop, checkPlace, checkValues} {
		for b := range ir.Block(g.Len()) {
			if err := check(f, g, b); err != nil {
				return fmt.Errorf("@%s, block %d: %w", f.Name, b, err)
			}
		}
	}
	return nil
}

func checkEnd(f *ir.Func, g *cfg.Graph, b ir.Block) error {
	end, succs := f.Terminator(b), g.Succs(b)
	switch op := f.Op(end); {
	case (op == ir.OpRet) != (int(b) == g.Len()-1):
		return errors.New("the last block, and no other, must return")
	case op == ir.OpSwitch, op == ir.OpUnreachable:
		return fmt.Errorf("ends in %v", op)
	case op == ir.OpBr && len(g.Preds(succs[0])) == 1:
		return errors.New("is not merged with its successor")
	case op == ir.OpCondBr && f.IsConstant(f.Arg(end, 0)):
		return errors.New("branches on a constant")
	case op == ir.OpCondBr && len(g.Preds(succs[0]))+len(g.Preds(succs[1])) != 2:
		return errors.New("branches to a join")
	case !g.PostDom().Dominates(ir.Block(g.Len()-1), b):
		return errors.New("does not reach the exit")
	}
	return nil
}

func checkLoop(_ *ir.Func, g *cfg.Graph, b ir.Block) error {
	loops := g.Loops()
	if !loops.IsHeader(b) {
		return nil
	}
	l := loops.Of(b)
	if !slices.Equal(g.Preds(b), []ir.Block{b - 1, loops.Last(l)}) {
		return errors.New("is not entered from just its preheader and its last block")
	}
	for inner := b; inner <= loops.Last(l); inner++ {
		if !loops.Contains(l, inner) {
			return fmt.Errorf("its loop has a gap at block %d", inner)
		}
	}
	return nil
}

func checkPlace(_ *ir.Func, g *cfg.Graph, b ir.Block) error {
	loops, dom := g.Loops(), g.Dom()
	if !loops.IsHeader(b) && slices.ContainsFunc(g.Preds(b), func(p ir.Block) bool { return p >= b }) {
		return errors.New("comes before a predecessor")
	}
	if b == ir.Entry {
		return nil
	}
	parent := dom.Parent(b)
	if l := loops.Left(parent, b); l != cfg.NoLoop {
		parent = loops.Header(l)
	}
	if !dom.Dominates(parent, b-1) {
		return errors.New("is apart from its dominator's subtree")
	}
	return nil
}

func checkValues(f *ir.Func, g *cfg.Graph, b ir.Block) error {
	loops, preds := g.Loops(), g.Preds(b)
	for _, phi := range f.Phis(b) {
		if !slices.Equal(f.Targets(phi), preds) {
			return fmt.Errorf("phi %d does not list the predecessors in order", phi)
		}
		if def := f.Inst(f.Arg(phi, 0)).Block; len(preds) == 1 && (def == ir.NoBlock || loops.Left(def, b) == cfg.NoLoop) {
			return fmt.Errorf("phi %d is needless", phi)
		}
	}
	for _, v := range f.Blocks[b].Insts {
		for i, arg := range f.Args(v) {
			def, at := f.Inst(arg).Block, useBlock(f, v, i)
			if def != ir.NoBlock && (!g.Dom().Dominates(def, at) || !loops.Contains(loops.Of(def), at) && !f.Inst(arg).IsPerLane()) {
				return fmt.Errorf("value %d uses %d outside its loop or dominance", v, arg)
			}
		}
	}
	return nil
}

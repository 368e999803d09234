package verify

import (
	"bytes"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// An edgeCount compares a phi with the edges from one predecessor.
type edgeCount struct {
	phi   ir.Value // that the rest is about
	left  int32
	value ir.Value
}

func (v *Verifier) checkStructure() {
	f := v.f
	for b := range f.Blocks {
		v.checkBlock(ir.Block(b))
	}
	v.graph.build(f)
	if preds := v.graph.preds(ir.Entry); len(preds) > 0 {
		v.at = f.Terminator(preds[0])
		v.fail("nothing may branch to the entry block")
	}
	v.edges = dense.Zeroed(v.edges, len(f.Blocks))
	for b := range f.Blocks {
		for _, v.at = range f.Blocks[b].Insts {
			if f.Op(v.at) == ir.OpPhi {
				v.checkPhi(v.at, ir.Block(b))
				continue
			}
			for _, arg := range f.Args(v.at) {
				v.checkUse(arg, ir.Block(b), v.place[v.at])
			}
		}
	}
}

func (v *Verifier) checkBlock(b ir.Block) {
	f, insts := v.f, v.f.Blocks[b].Insts
	v.require(len(insts) > 0, "a block is empty")
	for i, inst := range insts {
		in := f.Inst(inst)
		v.at = inst
		v.require(in.Op >= ir.OpAdd && in.Op < ir.OpReplaced, "a block lists what is not an instruction")
		v.require(in.Block == b && v.place[inst] == 0, "the instruction is listed in the wrong block, or twice")
		v.require(in.Op.IsTerminator() == (i == len(insts)-1), "a block ends with its only terminator")
		if v.place[inst] = int32(i + 1); in.Op != ir.OpPhi && !in.Op.IsTerminator() {
			continue
		}
		v.require(in.Op != ir.OpPhi || i == 0 || f.Op(insts[i-1]) == ir.OpPhi, "phis must come first in their block")
		for _, target := range f.Targets(inst) {
			v.require(target >= 0 && int(target) < len(f.Blocks), "the instruction names a block that does not exist")
		}
	}
}

func (v *Verifier) checkPhi(phi ir.Value, b ir.Block) {
	f, preds := v.f, v.graph.preds(b)
	for _, pred := range preds {
		if v.edges[pred].phi != phi {
			v.edges[pred] = edgeCount{phi: phi}
		}
		v.edges[pred].left++
	}
	for i, pred := range f.Targets(phi) {
		arg, edge := f.Arg(phi, i), &v.edges[pred]
		switch {
		case edge.phi != phi:
			v.fail("the phi names %v, which does not branch to its block", text.BlockString(f, pred))
		case edge.left == 0:
			v.fail("the phi names %v more often than that branches to its block", text.BlockString(f, pred))
		case edge.value != ir.None && edge.value != arg && !v.sameConstant(edge.value, arg):
			v.fail("the phi has different values for %v", text.BlockString(f, pred))
		}
		edge.left, edge.value = edge.left-1, arg
		v.checkUse(arg, pred, int32(len(f.Blocks[pred].Insts)+1))
	}
	for _, pred := range preds {
		if v.edges[pred].left != 0 {
			v.fail("the phi lacks a value for the edge from %v", text.BlockString(f, pred))
		}
	}
}

// sameConstant compares constants of the kinds that a pool does not intern.
func (v *Verifier) sameConstant(a, b ir.Value) bool {
	p := v.pool
	if a == b || !p.IsConstant(a) || !p.IsConstant(b) {
		return a == b
	}
	x, y := p.Inst(a), p.Inst(b)
	return x.Op == y.Op && x.Type == y.Type && x.Aux == y.Aux && x.Sub == y.Sub &&
		slices.EqualFunc(p.Args(a), p.Args(b), v.sameConstant) && (!x.HasData() || bytes.Equal(p.Data(a), p.Data(b)))
}

// checkUse checks that arg is defined on every path to a place in block b.
func (v *Verifier) checkUse(arg ir.Value, b ir.Block, place int32) {
	in := v.pool.Inst(arg)
	switch {
	case in.Block == b && v.place[arg] < place && v.place[arg] != 0:
	case in.Block == ir.NoBlock:
		v.require(in.Op.IsPure() && in.Op != ir.OpPhi || in.Op == ir.OpMachine, "an operand is an instruction that is in no block")
	case v.place[arg] == 0:
		v.fail("an operand is missing from the list of its block")
	case !v.graph.reachable(b):
	case in.Block == b || !v.graph.dominates(in.Block, b):
		ir.Refuse(v.fault("an operand is not defined on every path to this use").
			WithHint("its definition is: " + text.InstString(v.f, arg)))
	}
}

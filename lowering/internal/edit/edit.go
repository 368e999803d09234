// Package edit holds the steps that passes which copy or rewire blocks share.
package edit

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// AddIncoming gives a phi one more edge.
func AddIncoming(f *ir.Func, phi, v ir.Value, pred ir.Block) {
	var values [8]ir.Value
	var preds [8]ir.Block
	f.SetTargets(phi, append(append(preds[:0], f.Targets(phi)...), pred)...)
	f.SetArgs(phi, append(append(values[:0], f.Args(phi)...), v)...)
}

// DropIncoming takes one edge from pred out of a phi.
func DropIncoming(f *ir.Func, phi ir.Value, pred ir.Block) {
	args, preds := f.Args(phi), f.Targets(phi)
	i := slices.Index(preds, pred)
	copy(preds[i:], preds[i+1:])
	f.SetArgs(phi, append(args[:i], args[i+1:]...)...)
}

// DropEdge takes one edge from pred out of b's phis.
func DropEdge(f *ir.Func, pred, b ir.Block) {
	for _, phi := range f.Phis(b) {
		DropIncoming(f, phi, pred)
	}
}

// DropUnreachable removes the blocks that nothing leads to, and leaves g the graph of f.
func DropUnreachable(f *ir.Func, g *cfg.Graph) {
	if g.Build(f); len(g.RPO()) < len(f.Blocks) {
		f.Reorder(slices.Sorted(slices.Values(g.RPO())))
		g.Build(f)
	}
}

// LoopEdges returns the one block that enters l and the one that repeats it, or NoBlock.
func LoopEdges(g *cfg.Graph, l cfg.Loop) (preheader, latch ir.Block) {
	loops := g.Loops()
	preds := g.Preds(loops.Header(l))
	switch {
	case len(preds) != 2:
		return ir.NoBlock, ir.NoBlock
	case loops.Contains(l, preds[0]):
		return preds[1], preds[0]
	}
	return preds[0], preds[1]
}

// Slot returns a new alloca for a value of type t, which is in no block yet.
func Slot(f *ir.Func, t ir.Type) ir.Value {
	in := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(f.Module.Layout.AllocaSpace), Aux: uint64(t)}
	in.SetAlign(f.Module.AlignOf(t))
	slot := f.New(in, f.Const(ir.I32, 1))
	f.Inst(slot).Block = ir.Entry
	return slot
}

// PlaceSlots puts allocas at the start of the entry block.
func PlaceSlots(f *ir.Func, slots []ir.Value) {
	f.Blocks[ir.Entry].Insts = slices.Insert(f.Blocks[ir.Entry].Insts, 0, slots...)
}

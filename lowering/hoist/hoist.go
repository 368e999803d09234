// Package hoist is loop-invariant code motion (LICM), within a budget of
// registers. It visits blocks in reverse post-order, so an instruction's operands
// have moved before it is looked at. It makes no operation that was not there, so
// legal IR stays legal.
package hoist

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// Hoister holds buffers that are reused from function to function.
type Hoister struct {
	Spaces alias.Spaces
	// Registers is the most that hoisting may add to one loop.
	Registers int

	*ir.Func
	graph   *cfg.Graph
	aliases alias.Analysis
	loops   []loopInfo
	uses    []int32
	hoisted []bool
	moved   []ir.Value
}

type loopInfo struct {
	written alias.Regions
	// held counts the registers that hoisted values occupy all through the loop.
	held int
}

// maxLevels bounds the loops that one instruction leaves.
const maxLevels = 8

// Run hoists from the loops of f, and reports whether anything moved.
func (h *Hoister) Run(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	h.Func, h.graph, h.moved = f, cfg.Borrow(f), h.moved[:0]
	defer h.finish()
	loops := h.graph.Loops()
	if loops.Len() <= 1 {
		return false
	}
	h.aliases.Spaces = h.Spaces
	h.aliases.Run(f, h.graph)
	h.surveyLoops()
	for _, b := range h.graph.RPO() {
		if loops.Of(b) == cfg.NoLoop {
			continue
		}
		for _, v := range f.Blocks[b].Insts {
			h.reassociate(v)
			h.hoist(v)
		}
	}
	h.applyMoves()
	return len(h.moved) > 0
}

func (h *Hoister) finish() {
	h.Func = nil
	h.graph.Release()
	h.aliases.Release()
	dense.Recycle(&h.uses)
	dense.Recycle(&h.hoisted)
}

// applyMoves brings the blocks' lists up to date with the moves.
func (h *Hoister) applyMoves() {
	if len(h.moved) == 0 {
		return
	}
	for b := range ir.Block(len(h.Blocks)) {
		h.Blocks[b].Insts = slices.DeleteFunc(h.Blocks[b].Insts, func(v ir.Value) bool { return h.hoisted[v] })
	}
	for _, v := range h.moved {
		b := h.Inst(v).Block
		h.Insert(b, len(h.Blocks[b].Insts)-1, v)
	}
}

func (h *Hoister) surveyLoops() {
	loops := h.graph.Loops()
	h.loops = dense.Zeroed(h.loops, loops.Len())
	h.uses, h.hoisted = dense.Zeroed(h.uses, h.NumValues()), dense.Zeroed(h.hoisted, h.NumValues())
	for b := range ir.Block(len(h.Blocks)) {
		l := loops.Of(b)
		for _, v := range h.Blocks[b].Insts {
			for _, arg := range h.Args(v) {
				h.uses[arg]++
			}
			if l != cfg.NoLoop && !h.Op(v).IsPure() {
				h.loops[l].written |= h.aliases.Writes(v)
			}
		}
	}
	for l := cfg.Loop(loops.Len() - 1); l > cfg.NoLoop; l-- {
		h.loops[loops.Parent(l)].written |= h.loops[l].written
	}
}

func (h *Hoister) variesIn(l cfg.Loop, v ir.Value) bool {
	b := h.Inst(v).Block
	return b != ir.NoBlock && h.graph.Loops().Contains(l, b)
}

func (h *Hoister) hoist(v ir.Value) {
	in, loops := h.Inst(v), h.graph.Loops()
	isLoad := in.Op == ir.OpLoad && alias.IsPlain(in)
	if in.Op == ir.OpPhi || !isLoad && !edit.CanSpeculate(h.Func, v) {
		return
	}
	to := in.Block
	for n := 0; n < maxLevels && loops.Of(to) != cfg.NoLoop; n++ {
		l := loops.Of(to)
		before := h.graph.Dom().Parent(loops.Header(l))
		if loops.Of(before) != loops.Parent(l) || !h.isInvariant(l, v) || isLoad && !h.canLoadEarly(v, to, before) {
			break
		}
		held := h.loops[l].held + h.growth(v)
		if held > h.Registers {
			break
		}
		to, h.loops[l].held = before, held
	}
	if to != in.Block {
		in.Block, h.hoisted[v], h.moved = to, true, append(h.moved, v)
	}
}

func (h *Hoister) isInvariant(l cfg.Loop, v ir.Value) bool {
	for _, arg := range h.Args(v) {
		if h.variesIn(l, arg) {
			return false
		}
	}
	return true
}

// growth guesses how many more registers a loop needs once v is computed before it.
func (h *Hoister) growth(v ir.Value) int {
	if edit.Cost(h.Func, v) == 0 && h.Op(v) != ir.OpLoad {
		return 0
	}
	n := edit.Words(h.Module, h.Type(v))
	for _, arg := range h.Args(v) {
		for h.uses[arg] == 1 && h.hoisted[arg] && len(h.Args(arg)) > 0 && edit.Cost(h.Func, arg) == 0 {
			arg = h.Arg(arg, 0)
		}
		if h.uses[arg] == 1 && !h.IsConstant(arg) {
			n -= edit.Words(h.Module, h.Type(arg))
		}
	}
	return n
}

// canLoadEarly reports whether a load in block b gives the same before b's
// loop, and cannot fault there unless it would have anyway.
func (h *Hoister) canLoadEarly(load ir.Value, b, before ir.Block) bool {
	loops, place := h.graph.Loops(), h.aliases.PlaceOf(load)
	l := loops.Of(b)
	if place.Regions == 0 && h.Inst(place.Base).Intrinsic().Is(ir.Readable) {
		return true
	}
	header := loops.Header(l)
	preheader, _ := edit.LoopEdges(h.graph, l)
	// An effect of unknown kind may end the program first.
	return b == header && preheader == before && len(h.Succs(before)) == 1 &&
		h.loops[l].written&place.Regions == 0 && h.loops[l].written != alias.Everything
}

// reassociate turns (x op a) op b, where only x changes in the loop, into
// x op (a op b), and hoists the inner operation.
func (h *Hoister) reassociate(v ir.Value) {
	in := h.Inst(v)
	l := h.graph.Loops().Of(in.Block)
	if !in.Op.IsCommutative() || !in.Type.IsInt() || h.loops[l].held+edit.Words(h.Module, in.Type) > h.Registers {
		return
	}
	for side := range 4 {
		inner, b := h.Arg(v, side&1), h.Arg(v, 1-side&1)
		if h.Op(inner) != in.Op || h.Inst(inner).Block != in.Block || h.uses[inner] != 1 || h.variesIn(l, b) {
			continue
		}
		// A constant stays outermost, where addresses and literals take it for free.
		if x, a := h.Arg(inner, side>>1), h.Arg(inner, 1-side>>1); h.variesIn(l, x) && !h.variesIn(l, a) && !h.IsConstant(b) && !h.IsConstant(a) {
			h.SetArgs(inner, a, b)
			h.SetArgs(v, x, inner)
			in.Flags, h.Inst(inner).Flags = 0, 0
			h.hoist(inner)
			return
		}
	}
}

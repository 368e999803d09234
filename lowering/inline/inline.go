// Package inline is a bottom-up inliner over the strongly connected components of
// the call graph. A call is dear on a GPU, and keeps what its pointer arguments
// point to in memory, so only large functions with several callers stay.
package inline

import (
	"iter"
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// The limits, in instructions.
const (
	smallCallee = 400
	// allCopies bounds the copies of a larger callee together.
	allCopies = 8000
	// tinyCallee is about as large as its call.
	tinyCallee = 40
	// freeingCallee applies where inlining may take an alloca out of memory.
	freeingCallee = 6000
	// largeCaller stops all inlining, so that nested calls cannot explode.
	largeCaller = 200_000
)

// longChain is the depth at which a call is kept, as each level copies all those below it.
const longChain = 256

// A Plan orders the inlining of a module.
type Plan struct {
	// Levels lists the functions that have calls. Those of a level call only
	// functions of earlier levels, or recursive ones, and may be done in parallel.
	Levels [][]*ir.Func
	// OnlyDemanded keeps every call that alwaysinline does not mark.
	OnlyDemanded bool
	// IndirectCalls counts the calls through pointers.
	IndirectCalls int

	funcs    []callee   // by symbol
	deferred []*ir.Func // callees first
}

type callee struct {
	eligible bool
	always   bool
	// isLastCall says that inlining its one call does away with it.
	isLastCall bool
	// limit is the size up to which it is inlined anywhere, and freeingLimit where it is given an alloca.
	limit, freeingLimit int
	level               int
	// isDeferred says that it is in no level: it is called once, and its own calls are inlined
	// where it has been, so that it is copied and tidied once. isGone says that this has happened.
	isDeferred, isGone bool
}

// NewPlan looks at who calls whom.
func NewPlan(m *ir.Module) *Plan {
	p := &Plan{funcs: make([]callee, len(m.Globals))}
	if !slices.ContainsFunc(m.Funcs(), func(f *ir.Func) bool { return !f.IsKernel() }) {
		return p
	}
	graph, calls := cfg.Calls(m), p.countCalls(m)
	for _, group := range graph.BottomUp {
		for _, f := range group {
			info := &p.funcs[f.Symbol]
			for _, g := range graph.Callees(f) {
				if below := &p.funcs[g.Symbol]; below.isDeferred {
					info.level = max(info.level, below.level)
				} else if below.eligible {
					info.level = max(info.level, below.level+1)
				}
			}
			info.always = f.Attrs.Has("alwaysinline")
			info.eligible = !graph.IsRecursive(f) && canInline(f) && (info.always || info.level < longChain)
			info.isLastCall = calls[f.Symbol] == 1 && f.Linkage.IsLocal() && !graph.AddressTaken(f)
			info.limit, info.freeingLimit = max(smallCallee, allCopies/max(calls[f.Symbol], 1)), freeingCallee
			if info.isDeferred = info.eligible && info.isLastCall && info.level > 0; info.isDeferred {
				p.deferred = append(p.deferred, f)
				continue
			}
			for len(p.Levels) < info.level {
				p.Levels = append(p.Levels, nil)
			}
			if info.level > 0 {
				p.Levels[info.level-1] = append(p.Levels[info.level-1], f)
			}
		}
	}
	return p
}

// Left yields, callers first, the functions of no level whose call has stayed after all. Each needs a Run before the next.
func (p *Plan) Left() iter.Seq[*ir.Func] {
	return func(yield func(*ir.Func) bool) {
		for _, f := range slices.Backward(p.deferred) {
			if !p.funcs[f.Symbol].isGone && !yield(f) {
				return
			}
		}
	}
}

// Restrict inlines a function that wanted rejects only where that makes the code no
// larger, or where it is small and may take an alloca out of memory.
func (p *Plan) Restrict(m *ir.Module, wanted func(*ir.Func) bool) {
	for _, f := range m.Funcs() {
		if !wanted(f) {
			p.funcs[f.Symbol].limit, p.funcs[f.Symbol].freeingLimit = tinyCallee, smallCallee
		}
	}
}

func (p *Plan) countCalls(m *ir.Module) []int {
	calls := make([]int, len(m.Globals))
	for _, f := range m.Funcs() {
		for v := range f.Instructions {
			if g := f.Callee(v); g != nil {
				calls[g.Symbol]++
			} else if args := f.Args(v); f.Op(v) == ir.OpCall && f.Op(args[len(args)-1]) != ir.OpAsm {
				p.IndirectCalls++
			}
		}
	}
	return calls
}

// canInline reports whether f's body means the same in a caller.
func canInline(f *ir.Func) bool {
	replaceable := f.Linkage.IsReplaceable() && !f.Attrs.Has("alwaysinline")
	setsRounding := f.Attrs.Has("strictfp") // the caller's arithmetic must not move in among its own
	if f.IsKernel() || f.Signature().Variadic || replaceable || setsRounding || f.Attrs.Has("noinline") || f.Attrs.Has("naked") {
		return false
	}
	for b, block := range f.Blocks {
		for _, v := range block.Insts {
			in := f.Inst(v)
			if in.Intrinsic() == ir.Returnaddress || in.Op == ir.OpAlloca && (ir.Block(b) != ir.Entry || !f.IsConstant(f.Arg(v, 0))) {
				return false
			}
		}
	}
	return true
}

// Inliner holds buffers that are reused from function to function.
type Inliner struct {
	ir.Builder
	clones  []ir.Value // by the callee's value
	places  []ir.Pos   // by the callee's position
	slots   []ir.Value
	results []ir.Value
	returns []ir.Block
	pending []ir.Block // whose calls are yet to be looked at
}

// Run inlines calls in f, once the earlier levels are done, and reports whether it did any.
func (n *Inliner) Run(p *Plan, f *ir.Func) (changed bool) {
	n.Func, n.slots = f, n.slots[:0]
	defer func() { n.Func = nil }()
	room := largeCaller - f.Size()
	n.pending = n.pending[:0]
	for b := range ir.Block(len(f.Blocks)) {
		n.pending = append(n.pending, b)
	}
	for ; len(n.pending) > 0; n.pending = n.pending[1:] {
		b := n.pending[0]
		if !slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool { return f.Callee(v) != nil }) {
			continue
		}
		for _, v := range n.Reopen(b) {
			if g := f.Callee(v); g != nil && n.pays(p, v, g, room) {
				if info := &p.funcs[g.Symbol]; info.isDeferred {
					info.isGone = true
					n.expandApart(v, g)
				} else {
					n.expand(v, g)
				}
				room, changed = room-g.Size(), true
			} else {
				n.Keep(v)
			}
		}
		f.MoveEdges(b, n.Block)
	}
	if changed {
		edit.PlaceSlots(f, n.slots)
		f.Sweep()
		graph := cfg.Borrow(f)
		edit.DropUnreachable(f, graph) // after a callee that never returns
		graph.Release()
		dense.Recycle(&n.clones)
	}
	return changed
}

// sanitizerAttrs say whether a function's accesses are checked, which inlining must not change.
var sanitizerAttrs = [...]string{"sanitize_address", "no_sanitize_address", "disable_sanitizer_instrumentation"}

func (n *Inliner) pays(p *Plan, call ir.Value, g *ir.Func, room int) bool {
	info, site := p.funcs[g.Symbol], n.SiteOf(call)
	if !info.eligible || !n.fits(call, g) || site.Attrs.Has("noinline") {
		return false
	}
	if n.Attrs.Has("strictfp") && computesFloats(g) {
		return false // its arithmetic could move to where rounding or flushing is another
	}
	differs := func(key string) bool { return n.Attrs.Has(key) != g.Attrs.Has(key) }
	limit := info.limit
	switch {
	case info.always || site.Attrs.Has("alwaysinline"):
		limit = room
	case p.OnlyDemanded, slices.ContainsFunc(sanitizerAttrs[:], differs):
		return false
	case info.isLastCall:
		limit = room
	case slices.ContainsFunc(n.Args(call), n.isInAlloca):
		limit = max(limit, info.freeingLimit)
	}
	return g.Size() <= min(limit, room)
}

// fits reports whether a call has g's type, but for pointers that it passes as integers of their width.
// OpenMP's runtime calls every outlined region so.
func (n *Inliner) fits(call ir.Value, g *ir.Func) bool {
	t := n.Inst(call).AuxType()
	if t == g.ValueType {
		return true
	}
	passed, taken := n.Module.Types.Of(t), g.Signature()
	return passed.Elem == taken.Elem && !passed.Variadic && slices.EqualFunc(passed.Fields, taken.Fields, func(x, y ir.Type) bool {
		return x == y || x.IsPtr() && !x.IsVector() && y == ir.Int(n.Module.ScalarBits(x))
	})
}

// computesFloats reports whether f has an operation on floats that may move.
// A call may become one, if it names an instruction of the target.
func computesFloats(f *ir.Func) bool {
	isFloat := func(v ir.Value) bool { return f.Type(v).IsFloat() }
	computes := func(v ir.Value) bool {
		return (edit.CanSpeculate(f, v) || f.Op(v) == ir.OpCall) && (isFloat(v) || slices.ContainsFunc(f.Args(v), isFloat))
	}
	return slices.ContainsFunc(f.Blocks, func(b ir.BlockData) bool { return slices.ContainsFunc(b.Insts, computes) })
}

// isInAlloca reports whether p points into an alloca, of this function or perhaps of its caller.
func (n *Inliner) isInAlloca(p ir.Value) bool {
	for n.Op(p) == ir.OpGEP || n.Op(p) == ir.OpAddrSpaceCast {
		p = n.Arg(p, 0)
	}
	space := n.Module.Layout.AllocaSpace
	return n.Op(p) == ir.OpAlloca || space != 0 && n.Type(p) == ir.Ptr(space)
}

// expand emits g's body in place of a call, and goes on in the block where it returns.
func (n *Inliner) expand(call ir.Value, g *ir.Func) {
	n.Pos = n.Inst(call).Pos
	n.clones, n.places = dense.Zeroed(n.clones, g.NumValues()), dense.Zeroed(n.places, len(g.Positions)+1)
	for i, param := range g.Params {
		n.clones[param] = n.argument(call, i, g)
	}
	// The callee's entry goes on the end of the current block.
	entry, offset := n.Block, ir.Block(len(n.Blocks)-1)
	blockFor := func(b ir.Block) ir.Block {
		if b == ir.Entry {
			return entry
		}
		return b + offset
	}
	for range g.Blocks[1:] {
		n.NewBlock()
	}
	first := ir.Value(n.NumValues())
	n.results, n.returns = n.results[:0], n.returns[:0]
	for b, block := range g.Blocks {
		n.Block = blockFor(ir.Block(b))
		n.Blocks[n.Block].Insts = slices.Grow(n.Blocks[n.Block].Insts, len(block.Insts))
		for _, v := range block.Insts {
			n.copyInst(g, v)
		}
	}
	for clone, end := first, ir.Value(n.NumValues()); clone < end; clone++ {
		for i, arg := range n.Args(clone) {
			n.SetArg(clone, i, n.clone(g, arg))
		}
		for i, to := range n.Targets(clone) {
			n.Targets(clone)[i] = blockFor(to)
		}
	}
	n.Replace(call, n.joinReturns(g))
}

// expandApart is expand with g's body in blocks of its own, which are then pending.
func (n *Inliner) expandApart(call ir.Value, g *ir.Func) {
	split := func() ir.Block {
		next := n.NewBlock()
		n.Br(next)
		n.Block = next
		return next
	}
	first := split()
	n.expand(call, g)
	for last := split(); first < last; first++ {
		n.pending = append(n.pending, first)
	}
}

// argument returns what parameter i of g is in a call: for byval, a copy.
func (n *Inliner) argument(call ir.Value, i int, g *ir.Func) ir.Value {
	arg := n.Arg(call, i)
	if t := g.Type(g.Params[i]); t != n.Type(arg) {
		return n.Cast(ir.OpPtrToInt, arg, t)
	}
	attr, ok := g.AttrsOf(i).Get("byval")
	if !ok {
		if attr, ok = n.SiteOf(call).AttrsOf(i).Get("byval"); !ok {
			return arg
		}
	}
	slot := edit.Slot(n.Func, attr.Type)
	n.slots = append(n.slots, slot)
	align, _ := g.AttrsOf(i).Get("align")
	n.Inst(slot).SetAlign(max(align.Int, n.Inst(slot).Align()))
	aligned := func(to uint64) ir.Attrs { return ir.Attrs{{Key: "align", Int: max(to, 1)}} }
	site := n.Module.Sites.Add(ir.Site{ParamAttrs: []ir.Attrs{aligned(n.Inst(slot).Align()), aligned(align.Int)}})
	n.Emit(ir.Inst{Op: ir.OpIntrinsic, Aux: uint64(ir.Memcpy), Extra: site}, slot, arg, n.Const(ir.I64, n.Module.SizeOf(attr.Type)), n.Bool(false))
	if n.Type(slot) != n.Type(arg) {
		return n.Cast(ir.OpAddrSpaceCast, slot, n.Type(arg))
	}
	return slot
}

func (n *Inliner) copyInst(g *ir.Func, v ir.Value) {
	if g.Op(v) == ir.OpRet {
		n.results, n.returns = append(n.results, g.Args(v)...), append(n.returns, n.Block)
		return
	}
	clone := edit.Copy(n.Func, g, v)
	n.clones[v] = clone
	in := n.Inst(clone)
	if in.Pos != 0 || in.Op == ir.OpCall || in.Op == ir.OpIntrinsic { // a target may refuse these
		in.Pos = n.place(g, v)
	}
	if in.Op == ir.OpAlloca {
		in.Block, n.slots = ir.Entry, append(n.slots, clone)
	} else {
		n.Keep(clone)
	}
}

// place returns the position of the copy of g's instruction v.
func (n *Inliner) place(g *ir.Func, v ir.Value) ir.Pos {
	pos := g.Inst(v).Pos
	if n.places[pos] == 0 {
		var at ir.Position
		if pos != 0 {
			at = g.Positions[pos-1]
		}
		at.InlinedFrom = uint32(g.Origin(v).Symbol) + 1
		n.places[pos] = n.AddPosition(at)
	}
	return n.places[pos]
}

func (n *Inliner) clone(g *ir.Func, v ir.Value) ir.Value {
	if n.clones[v] == ir.None {
		n.clones[v] = n.Import(&g.Pool, v)
	}
	return n.clones[v]
}

// joinReturns leads the returns to one block, and returns the result.
func (n *Inliner) joinReturns(g *ir.Func) ir.Value {
	for i, result := range n.results {
		n.results[i] = n.clone(g, result)
	}
	if len(n.returns) == 1 {
		n.Block = n.returns[0]
	} else {
		join := n.NewBlock()
		for _, n.Block = range n.returns {
			n.Br(join)
		}
		n.Block = join
	}
	switch t := g.Signature().Elem; {
	case t == ir.Void:
		return ir.None
	case len(n.returns) == 0:
		return n.Poison(t)
	case len(n.returns) == 1:
		return n.results[0]
	default:
		return n.Phi(t, n.results, n.returns)
	}
}

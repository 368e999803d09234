package ir

import (
	"maps"
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
)

// Func is a function's signature and, once loaded, its body.
type Func struct {
	*Global
	Pool
	Module *Module
	Site   // calling convention and attributes

	Params []Value
	Blocks []BlockData // empty in a declaration and in a body not yet loaded

	Positions []Position      // indexed by Pos, less one
	Ranges    map[Value]Range // from !range and range attributes
	LoadScope string          // the name of the alias scope of a kernel's first load into LDS

	// Load reads a body that its reader left for later. See Materialize.
	Load func(*Func) error

	removed  int // values, since the last Compact
	lastEdge int // where MoveEdges looks first, since a pass takes a join's many edges in order
	targets  []Block
	names    []string
	nameOf   []uint32 // by value, up to the last that has a name: its index in names, plus one
}

// BlockData is a basic block: phis, other instructions, then one terminator.
type BlockData struct {
	Name  string
	Insts []Value
}

// Range is the half-open, possibly wrapping interval that a value lies in.
type Range struct{ Lo, Hi uint64 }

// Materialize loads the body, if that is still to do. Different functions may
// be loaded concurrently.
func (f *Func) Materialize() error {
	load := f.Load
	if load == nil {
		return nil
	}
	f.Load = nil
	return load(f)
}

// IsKernel reports whether the host can launch the function.
func (f *Func) IsKernel() bool { return f.Conv == ConvAMDGPUKernel || f.Conv == ConvSPIRKernel }

// Signature returns the function's result (Elem) and parameter (Fields) types.
func (f *Func) Signature() *Composite { return f.Module.Types.Of(f.ValueType) }

// AddParams creates Params from the signature; a body starts with it.
func (f *Func) AddParams() {
	for i, t := range f.Signature().Fields {
		f.Params = append(f.Params, f.New(Inst{Op: OpParam, Type: t, Aux: uint64(i)}))
	}
}

// NameOf returns the name that v has in the source, if any.
func (f *Func) NameOf(v Value) string {
	if int(v) >= len(f.nameOf) || f.nameOf[v] == 0 {
		return ""
	}
	return f.names[f.nameOf[v]-1]
}

// SetName names v.
func (f *Func) SetName(v Value, name string) {
	for int(v) >= len(f.nameOf) {
		f.nameOf = append(dense.Roomy(f.nameOf), 0)
	}
	f.names = append(dense.Roomy(f.names), name)
	f.nameOf[v] = uint32(len(f.names))
}

// NewBlock adds an empty block.
func (f *Func) NewBlock() Block {
	f.Blocks = append(dense.Roomy(f.Blocks), BlockData{})
	return Block(len(f.Blocks) - 1)
}

// Append puts v at the end of block b.
func (f *Func) Append(b Block, v Value) {
	f.insts[v].Block = b
	f.Blocks[b].Insts = append(dense.Roomy(f.Blocks[b].Insts), v)
}

// Insert puts v at index i of block b.
func (f *Func) Insert(b Block, i int, v Value) {
	f.insts[v].Block = b
	f.Blocks[b].Insts = slices.Insert(f.Blocks[b].Insts, i, v)
}

// Instructions yields those of each block in turn.
func (f *Func) Instructions(yield func(Value) bool) {
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if !yield(v) {
				return
			}
		}
	}
}

// Contains reports whether any instruction passes the test.
func (f *Func) Contains(test func(Value) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b BlockData) bool { return slices.ContainsFunc(b.Insts, test) })
}

// Terminator returns the last instruction of b.
func (f *Func) Terminator(b Block) Value {
	insts := f.Blocks[b].Insts
	return insts[len(insts)-1]
}

// Phis returns the phis that start b.
func (f *Func) Phis(b Block) []Value {
	insts := f.Blocks[b].Insts
	n := 0
	for n < len(insts) && f.insts[insts[n]].Op == OpPhi {
		n++
	}
	return insts[:n:n]
}

// Succs returns the successors of b, one for each edge.
func (f *Func) Succs(b Block) []Block { return f.Targets(f.Terminator(b)) }

// Targets returns the successors of a terminator or the predecessors that a
// phi names. They may be changed in place, until the next SetTargets.
func (f *Func) Targets(v Value) []Block {
	in := &f.insts[v]
	n := in.numArgs
	switch in.Op {
	case OpBr, OpCondBr:
		n++
	case OpPhi, OpSwitch:
	default:
		return nil
	}
	return f.targets[in.Extra : in.Extra+n : in.Extra+n]
}

// SetTargets gives a phi or terminator its blocks, as many as Op requires.
func (f *Func) SetTargets(v Value, blocks ...Block) {
	f.insts[v].Extra = uint32(len(f.targets))
	f.targets = dense.Append(f.targets, blocks...)
}

// Incoming returns the value that phi takes when control comes from pred.
func (f *Func) Incoming(phi Value, pred Block) Value {
	return f.Arg(phi, slices.Index(f.Targets(phi), pred))
}

// Callee returns the function that v calls directly, or nil.
func (f *Func) Callee(v Value) *Func {
	if f.Op(v) != OpCall {
		return nil
	}
	args := f.Args(v)
	if g := f.GlobalOf(args[len(args)-1]); g != nil {
		return g.Func
	}
	return nil
}

// GlobalOf returns the global whose address v is, or nil.
func (f *Func) GlobalOf(v Value) *Global {
	if in := &f.insts[v]; in.Op == OpGlobal {
		return f.Module.Globals[in.Aux]
	}
	return nil
}

// SiteOf returns the convention and attributes written at the call v.
func (f *Func) SiteOf(v Value) *Site { return f.Module.Sites.At(f.insts[v].Extra) }

// HasEffect reports whether v must run even if nothing uses its result.
func (f *Func) HasEffect(v Value) bool {
	in := &f.insts[v]
	switch in.Op {
	case OpLoad:
		return in.Flags&Volatile != 0 || in.Order > Unordered
	case OpIntrinsic:
		return in.Intrinsic().Is(Effect)
	}
	return !in.Op.IsPure() && in.Op != OpAlloca
}

// MoveEdges tells the successors of b that it has taken over old's terminator.
func (f *Func) MoveEdges(old, b Block) {
	if old == b {
		return
	}
	for _, to := range f.Succs(b) {
		for _, phi := range f.Phis(to) {
			preds := f.Targets(phi)
			from := min(f.lastEdge, len(preds))
			if f.lastEdge = from + slices.Index(preds[from:], old); f.lastEdge < from {
				f.lastEdge = slices.Index(preds, old)
			}
			preds[f.lastEdge] = b
		}
	}
}

// Replace removes the instruction old and lets with stand for it. Arguments
// still name old until Sweep; Resolve looks through it before then.
func (f *Func) Replace(old, with Value) {
	f.insts[old] = Inst{Op: OpReplaced, Type: f.insts[old].Type, Block: NoBlock, Aux: uint64(with)}
	f.removed++
}

// Remove deletes an instruction that nothing uses; Sweep takes it off its list.
func (f *Func) Remove(v Value) { f.Replace(v, None) }

// Resolve returns the value that stands for v.
func (f *Func) Resolve(v Value) Value {
	root := v
	for f.insts[root].Op == OpReplaced {
		root = Value(f.insts[root].Aux)
	}
	for v != root {
		next := Value(f.insts[v].Aux)
		f.insts[v].Aux, v = uint64(root), next
	}
	return root
}

// ResolveArgs brings v's arguments up to date and returns them.
func (f *Func) ResolveArgs(v Value) []Value {
	args := f.Args(v)
	for i, arg := range args {
		if f.insts[arg].Op == OpReplaced {
			args[i] = f.Resolve(arg)
		}
	}
	return args
}

// Sweep finishes every Replace and Remove.
func (f *Func) Sweep() {
	for b := range f.Blocks {
		kept := f.Blocks[b].Insts[:0]
		for _, v := range f.Blocks[b].Insts {
			if f.insts[v].Op != OpReplaced {
				f.ResolveArgs(v)
				kept = append(kept, v)
			}
		}
		f.Blocks[b].Insts = kept
	}
}

// Prune is Sweep with dead code elimination, by marking: it keeps only the roots and what they use.
func (f *Func) Prune(isRoot func(Value) bool) {
	live, stack := dense.Zeroed[bool](nil, f.NumValues()), dense.Emptied[Value](nil, f.NumValues())
	defer dense.Recycle(&live)
	defer dense.Recycle(&stack)
	for v := range f.Instructions {
		if f.Op(v) != OpReplaced && isRoot(v) {
			live[v], stack = true, append(stack, v)
		}
	}
	for len(stack) > 0 {
		for _, arg := range f.ResolveArgs(dense.Pop(&stack)) {
			if !live[arg] {
				live[arg], stack = true, append(stack, arg)
			}
		}
	}
	for b := range f.Blocks {
		f.Blocks[b].Insts = slices.DeleteFunc(f.Blocks[b].Insts, func(v Value) bool {
			if !live[v] && f.Op(v) != OpReplaced {
				f.Remove(v)
			}
			return !live[v]
		})
	}
}

// Reorder keeps the given blocks, the entry first, and numbers them in that
// order. Only phis may still name a dropped block; they lose that edge.
func (f *Func) Reorder(order []Block) {
	number := slices.Repeat([]Block{NoBlock}, len(f.Blocks))
	blocks := make([]BlockData, len(order))
	for i, b := range order {
		number[b], blocks[i] = Block(i), f.Blocks[b]
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if number[b] == NoBlock {
				f.Replace(v, f.Poison(f.Type(v)))
				continue
			}
			f.insts[v].Block = number[b]
			if op := f.insts[v].Op; op == OpPhi || op.IsTerminator() {
				f.renumberTargets(v, number)
			}
		}
	}
	f.Blocks = blocks
}

func (f *Func) renumberTargets(v Value, number []Block) {
	targets, args := f.Targets(v), f.Args(v)
	isPhi := f.insts[v].Op == OpPhi
	kept := 0
	for i, b := range targets {
		if number[b] == NoBlock {
			continue
		}
		targets[kept] = number[b]
		if isPhi {
			args[kept] = args[i]
		}
		kept++
	}
	if isPhi {
		f.insts[v].numArgs = uint32(kept)
	}
}

// CopyBody gives f, a function of the same module, a copy of from's loaded
// body in which every value and block keeps its number.
func (f *Func) CopyBody(from *Func) {
	f.Pool = Pool{
		insts: slices.Clone(from.insts), operands: slices.Clone(from.operands), data: slices.Clip(from.data),
		constants: slices.Clone(from.constants), interned: from.interned,
	}
	f.Params, f.targets, f.removed = slices.Clone(from.Params), slices.Clone(from.targets), from.removed
	f.Positions, f.names, f.nameOf, f.Ranges = slices.Clip(from.Positions), slices.Clip(from.names), slices.Clone(from.nameOf), maps.Clone(from.Ranges)
	f.Blocks = slices.Clone(from.Blocks)
	for b := range f.Blocks {
		f.Blocks[b].Insts = slices.Clone(f.Blocks[b].Insts)
	}
}

// An UnrollCount is how many copies of its body a loop asks for, by !llvm.loop. Zero leaves the choice open.
type UnrollCount = uint64

// The counts that are not plain numbers.
const (
	NoUnrolling   UnrollCount = 1
	FullUnrolling UnrollCount = 1 << 32
)

package swlds

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A translator rewrites one function.
type translator struct {
	*instrument.Editor
	*mover
	layout *layout    // nil unless it is a kernel with an allocation
	moved  []ir.Value // what stands for a variable's address or a parameter
	exit   ir.Block   // of a kernel, once it is needed

	// The allocation, and the bytes from its first variable on, once they are needed.
	loadedBase, span ir.Value
}

func (s *mover) translate(f *ir.Func) {
	t := &translator{mover: s, layout: s.layouts[f.Symbol], moved: make([]ir.Value, f.NumValues()), exit: ir.NoBlock}
	instrument.Each(f, func(v ir.Value) { checkMovable(f, v) })
	t.Editor = instrument.Open(f)
	if t.layout != nil {
		t.enter()
	}
	t.Rewrite(t.visit)
	if t.exit != ir.NoBlock {
		t.Block, t.Pos = t.exit, 0
		t.leave()
		t.Emit(ir.Inst{Op: ir.OpRet})
	}
}

func checkMovable(f *ir.Func, v ir.Value) {
	const hint = "compile the kernel with hardware LDS and without the sanitizer"
	if isOpaque(f, v) && hasLocal(f, f.Args(v)) {
		ir.Refuse(f.Errorf(v, "software LDS cannot translate what this call does with a pointer into LDS").WithHint(hint))
	}
	addresses, _ := analysis.Addresses(f, v)
	for _, p := range f.Args(v)[:addresses] {
		root := instrument.Root(f, p)
		if f.Type(root) == localPtr && (f.Op(root) == ir.OpZero || f.Op(root) == ir.OpIntToPtr && f.Op(f.Arg(root, 0)) == ir.OpInt) {
			ir.Refuse(f.Errorf(v, "software LDS cannot translate an absolute address").WithHint("use a variable, or " + hint))
		}
	}
}

func (t *translator) visit(v ir.Value) {
	b := &t.Builder
	if t.Op(v) == ir.OpPhi {
		b = &t.Head
	}
	for i := range t.Args(v) {
		t.SetArg(v, i, t.operand(b, t.Arg(v, i)))
	}
	switch id := t.Inst(v).Intrinsic(); {
	case crosses(&t.Pool, v):
		t.Replace(v, t.cast(b, t.Arg(v, 0), t.Type(v)))
	case id == ir.AMDIsShared:
		t.Replace(v, t.isShared(t.Arg(v, 0)))
	case id == ir.AMDGroupstaticsize && t.layout != nil:
		t.Replace(v, t.Const(ir.I32, t.layout.end))
	case id == ir.AMDEndpgm:
		t.leave()
		t.Keep(v)
	case t.Op(v) == ir.OpRet && t.layout != nil:
		if t.exit == ir.NoBlock {
			t.exit = t.NewBlock()
		}
		t.Br(t.exit)
		t.Remove(v)
	case t.Op(v) == ir.OpFence:
		t.Inst(v).Flags &^= ir.FenceLocal | ir.FenceGlobal
		t.Keep(v)
	case barrierSides(t.Func, v) != 0:
		t.keepBarrier(v)
	default:
		t.keepAccess(v)
	}
}

func (t *translator) keepAccess(v ir.Value) {
	addresses, _ := analysis.Addresses(t.Func, v)
	for i := range addresses {
		if p := t.Arg(v, i); t.Type(p) == localPtr {
			t.SetArg(v, i, t.address(&t.Builder, p))
			t.Inst(v).Flags &^= ir.Invariant | ir.NoClobber // or it might go through the scalar cache
		}
	}
	t.Keep(v)
}

// The halves of a barrier.
const (
	arrives = 1 << iota
	waits
)

func barrierSides(f *ir.Func, v ir.Value) int {
	switch f.Inst(v).Intrinsic() {
	case ir.AMDSBarrier:
		return arrives | waits
	case ir.AMDSBarrierSignal, ir.AMDSBarrierSignalIsfirst:
		return arrives
	case ir.AMDSBarrierWait:
		return waits
	}
	return 0
}

// keepBarrier adds fences, since programs that wait for LDS in ways of their
// own would not wait for global memory.
func (t *translator) keepBarrier(v ir.Value) {
	sides := barrierSides(t.Func, v)
	if sides&arrives != 0 {
		fence(&t.Builder, ir.Release)
	}
	if t.Keep(v); sides&waits != 0 {
		fence(&t.Builder, ir.Acquire)
	}
}

// operand returns what stands for v. A constant that depends on the
// allocation becomes instructions; the readers bound its depth.
func (t *translator) operand(b *ir.Builder, v ir.Value) ir.Value {
	in := *t.Inst(v)
	switch {
	case int(v) >= len(t.moved):
		return v
	case in.Op == ir.OpGlobal && in.Type == localPtr && t.moved[v] == ir.None:
		t.moved[v] = t.Head.Cast(ir.OpIntToPtr, t.offsetOf(t.GlobalOf(v)), localPtr)
	}
	if t.moved[v] != ir.None {
		return t.moved[v]
	}
	if !t.IsConstant(v) || len(t.Args(v)) == 0 {
		return v
	}
	args := slices.Clone(t.Args(v))
	for i := range args {
		args[i] = t.operand(b, args[i])
	}
	switch {
	case crosses(&t.Pool, v):
		return t.cast(b, args[0], in.Type)
	case slices.Equal(args, t.Args(v)):
		return v
	case in.Op != ir.OpAggregate:
		return b.Emit(in, args...)
	case in.Type.IsVector():
		return b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: in.Type}, args...)
	}
	whole := b.Poison(in.Type)
	for i, member := range args {
		whole = b.Emit(ir.Inst{Op: ir.OpInsertValue, Type: in.Type}, whole, member, b.Const(ir.I32, uint64(i)))
	}
	return whole
}

func (t *translator) offsetOf(g *ir.Global) ir.Value {
	if t.layout != nil {
		return t.Const(ir.I32, t.layout.offsetOf(g))
	}
	b := &t.Head
	kernel := own(b, b.LoadFrom(ir.I32, header(b, t.base(), headerKernel), 4))
	entry := b.Emit(ir.Inst{Op: ir.OpGEP, Type: ir.Ptr(target.Constant), Aux: uint64(t.offsets.ValueType)},
		b.Address(t.offsets), b.Zero(ir.I32), kernel, b.Const(ir.I32, uint64(t.columns[g.Symbol])))
	return own(b, b.LoadFrom(ir.I32, entry, 4))
}

func (t *translator) base() ir.Value {
	if t.loadedBase == ir.None {
		t.loadedBase = t.Head.LoadFrom(globalPtr, t.Address(t.cell), cellSize)
	}
	return t.loadedBase
}

// isShared tests whether the generic pointer p lies among the variables.
func (t *translator) isShared(p ir.Value) ir.Value {
	first := t.Const(ir.I64, t.firstOffset())
	if b := &t.Head; t.span == ir.None {
		size := own(b, b.LoadFrom(ir.I32, header(b, t.base(), headerSize), 4))
		t.span = b.Binary(ir.OpSub, b.Cast(ir.OpZExt, size, ir.I64), first)
	}
	return t.Compare(ir.ULT, t.Binary(ir.OpSub, t.distance(&t.Builder, p), first), t.span)
}

// address returns where the LDS pointer p points. Its sign is kept, so that a
// pointer below the allocation stays next to it.
func (t *translator) address(b *ir.Builder, p ir.Value) ir.Value {
	base := t.base()
	return b.PtrAdd(base, b.Cast(ir.OpSExt, b.Cast(ir.OpPtrToInt, p, ir.I32), ir.I64), 0)
}

// distance returns how far the generic pointer p is from the allocation's start.
func (t *translator) distance(b *ir.Builder, p ir.Value) ir.Value {
	base := t.base()
	return b.Binary(ir.OpSub, b.Cast(ir.OpPtrToInt, p, ir.I64), b.Cast(ir.OpPtrToInt, base, ir.I64))
}

const localNull = math.MaxUint32

func (t *translator) cast(b *ir.Builder, p ir.Value, to ir.Type) ir.Value {
	switch {
	case to.IsVector():
		elements := make([]ir.Value, to.Lanes())
		for i := range elements {
			element := b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: b.Type(p).Scalar()}, p, b.Const(ir.I32, uint64(i)))
			elements[i] = t.cast(b, element, to.Scalar())
		}
		return b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: to}, elements...)
	case to == localPtr:
		offset := b.Cast(ir.OpTrunc, t.distance(b, p), ir.I32)
		return b.Cast(ir.OpIntToPtr, b.Select(b.Compare(ir.EQ, p, b.Zero(genericPtr)), b.Const(ir.I32, localNull), offset), to)
	}
	isNull := b.Compare(ir.EQ, b.Cast(ir.OpPtrToInt, p, ir.I32), b.Const(ir.I32, localNull))
	return b.Select(isNull, b.Zero(to), b.Cast(ir.OpAddrSpaceCast, t.address(b, p), to))
}

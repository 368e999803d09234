package front

import "github.com/wavec-dev/wavec/internal/ir"

// Elementwise is the Aux with which a reader marks an elementwise atomicrmw.
const Elementwise = 1

// NeedsUpgrade reports whether the function that holds an instruction must go through UpgradeBody.
func NeedsUpgrade(m *ir.Module, in *ir.Inst) bool {
	return in.Op == ir.OpAlloca && in.Type == ir.Ptr(flatSpace) && m.Layout.AllocaSpace == privateSpace ||
		in.Op == ir.OpAtomicRMW && in.Aux == Elementwise
}

// UpgradeBody rewrites the instructions that take several of wavec's. It runs on a whole
// body, which is not yet verified, so that their metadata is attached.
func UpgradeBody(f *ir.Func) {
	b := ir.Builder{Func: f}
	b.Rewrite(func(v ir.Value) bool { return NeedsUpgrade(f.Module, f.Inst(v)) }, func(v ir.Value) (with ir.Value) {
		if in := *f.Inst(v); in.Op == ir.OpAlloca {
			in.Type = ir.Ptr(privateSpace)
			with = b.Cast(ir.OpAddrSpaceCast, b.Emit(in, f.Args(v)...), ir.Ptr(flatSpace))
		} else {
			in.Aux = 0
			with = updateElements(&b, in, f.Arg(v, 0), f.Arg(v, 1))
		}
		f.SetName(with, f.NameOf(v))
		return with
	})
	for v := range f.Instructions {
		id := f.Inst(v).Intrinsic()
		if (id == ir.LifetimeStart || id == ir.LifetimeEnd) && len(f.Args(v)) == 1 && f.Op(f.Arg(v, 0)) == ir.OpAddrSpaceCast {
			f.SetArg(v, 0, f.Arg(f.Arg(v, 0), 0)) // a marker names the alloca itself
		}
	}
}

// updateElements emits an atomicrmw for each element of x. A pair of 16-bit floats
// stays whole: that has instructions, and is atomic in each half too.
func updateElements(b *ir.Builder, in ir.Inst, address, x ir.Value) ir.Value {
	t, size := in.Type, b.Module.StoreSize(in.Type.Scalar())
	if !t.IsVector() || t.IsFloat() && t.Lanes() == 2 && size == 2 && in.Align() >= 4 {
		return b.Emit(in, address, x)
	}
	old := b.Poison(t)
	for i := range uint64(t.Lanes()) {
		one, index := in, b.Const(ir.I32, i)
		one.Type = t.Scalar()
		one.SetAlign(in.Align() | i*size)
		element := b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: one.Type}, x, index)
		element = b.Emit(one, b.PtrAdd(address, b.Const(ir.I32, i*size), ir.InBounds|ir.NUSW), element)
		old = b.Emit(ir.Inst{Op: ir.OpInsertElement, Type: t}, old, element, index)
	}
	return old
}

// ByteCast returns what stands for a bitcast in a file that uses byte types. Those are
// read as integers, so a cast between bytes and pointers needs a conversion. Values are
// made by emit, which also serves constant expressions.
func ByteCast(m *ir.Module, x ir.Value, from, to ir.Type, emit func(ir.Inst, ...ir.Value) ir.Value) ir.Value {
	cast := func(op ir.Op, x ir.Value, t ir.Type) ir.Value { return emit(ir.Inst{Op: op, Type: t}, x) }
	switch {
	case from.IsPtr() && to.IsInt():
		return cast(ir.OpBitcast, cast(ir.OpPtrToInt, x, from.WithScalar(ir.Int(m.ScalarBits(from)))), to)
	case from.IsInt() && to.IsPtr():
		return cast(ir.OpIntToPtr, cast(ir.OpBitcast, x, to.WithScalar(ir.Int(m.ScalarBits(to)))), to)
	}
	return cast(ir.OpBitcast, x, to)
}

package front

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// gfx1250's intrinsics changed while LLVM 22 was made, and again in 23. These give them 22's form.

// negateFactors turns the flag before each factor of a product into an fneg: the CDNA 5 manual (7.12)
// requires those modifiers to be zero. A call without the flags gets them.
func negateFactors(bi *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	switch len(bi.ID.Signature()) - 1 - len(args) {
	case 0:
		args = slices.Clone(args)
	case 2:
		call.Extra, args = 0, slices.Concat([]ir.Value{b.Bool(false), args[0], b.Bool(false)}, args[1:])
	default:
		return ir.None
	}
	for _, flag := range [...]int{0, 2} {
		if t := b.Type(args[flag+1]); args[flag] == b.Bool(true) && t.Scalar().IsFloat() {
			args[flag], args[flag+1] = b.Bool(false), b.Emit(ir.Inst{Op: ir.OpFNeg, Type: t}, args[flag+1])
		}
	}
	return b.Emit(call, args...)
}

func addClamp(bi *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args)+2 != len(bi.ID.Signature()) {
		return ir.None
	}
	return b.Emit(call, append(slices.Clip(args), b.Bool(false))...)
}

// toFourGroups pads a tensor's descriptor of two groups, and drops the fifth, which no processor reads.
func toFourGroups(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	call.Extra = 0
	switch zeros := b.Zero(ir.Vector(ir.I32, 4)); len(args) {
	case 3:
		return b.Emit(call, args[0], args[1], zeros, zeros, args[2])
	case 6:
		return b.Emit(call, args[0], args[1], args[2], args[3], args[5])
	}
	return ir.None
}

// toCachePolicy turns (address, C's memory order, scope) into a load with the scope's cache bits, and a fence.
func toCachePolicy(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 3 {
		return ir.None
	}
	order, isOrder := OrderArgument(b.Func, args[1])
	scope, isScope := ScopeArgument(b.Func, args[2])
	if !isOrder || !isScope {
		return ir.None
	}
	if call.Extra = 0; order == ir.SeqCst {
		b.Emit(ir.Inst{Op: ir.OpFence, Type: ir.Void, Order: order, Scope: scope})
	}
	bits := [...]uint64{ir.System: 3 << 3, ir.Agent: 2 << 3, ir.Cluster: 1 << 3, ir.Workgroup: 0, ir.Wavefront: 0, ir.SingleThread: 0}
	loaded := b.Emit(call, args[0], b.Const(ir.I32, bits[scope&^ir.OneAS]))
	if order.Acquires() {
		b.Emit(ir.Inst{Op: ir.OpFence, Type: ir.Void, Order: ir.Acquire, Scope: scope})
	}
	return loaded
}

// OrderArgument reads an intrinsic's memory order, which is numbered as in C.
func OrderArgument(f *ir.Func, number ir.Value) (ir.Ordering, bool) {
	orders := [...]ir.Ordering{ir.Monotonic, ir.Acquire, ir.Acquire, ir.Release, ir.AcqRel, ir.SeqCst}
	if n, isConstant := f.Uint(number); isConstant && n < uint64(len(orders)) {
		return orders[n], true
	}
	return ir.NotAtomic, false
}

// ScopeArgument reads an intrinsic's scope, which metadata names.
func ScopeArgument(f *ir.Func, name ir.Value) (ir.Scope, bool) {
	if f.Op(name) != ir.OpMetadata {
		return 0, false
	}
	scope, err := ScopeNamed(string(f.Data(name)))
	return scope, err == nil
}

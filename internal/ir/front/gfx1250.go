package front

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// gfx1250's intrinsics changed while LLVM 22 was made, and again in 23. These give them 22's form.

// addSigns gives each factor of a product the flag that would negate it.
func addSigns(_ *Builtin, b *ir.Builder, call ir.Inst, args []ir.Value) ir.Value {
	if len(args) != 6 {
		return ir.None
	}
	call.Extra = 0
	return b.Emit(call, slices.Concat([]ir.Value{b.Bool(false), args[0], b.Bool(false)}, args[1:])...)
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
	order, scope, ok := OrderAndScope(b.Func, args[1], args[2])
	if !ok {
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

// OrderAndScope reads two arguments of an intrinsic: a memory order as C numbers them, and the name of a scope.
func OrderAndScope(f *ir.Func, number, name ir.Value) (order ir.Ordering, scope ir.Scope, ok bool) {
	orders := [...]ir.Ordering{ir.Monotonic, ir.Acquire, ir.Acquire, ir.Release, ir.AcqRel, ir.SeqCst}
	n, isConstant := f.Uint(number)
	if !isConstant || n >= uint64(len(orders)) || f.Op(name) != ir.OpMetadata {
		return 0, 0, false
	}
	scope, err := ScopeNamed(string(f.Data(name)))
	return orders[n], scope, err == nil
}

package legalize

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var updates = [ir.NumRMWs]spec.Op{
	ir.RMWXchg: spec.OpAtomicExchange, ir.RMWAdd: spec.OpAtomicIAdd, ir.RMWSub: spec.OpAtomicISub,
	ir.RMWAnd: spec.OpAtomicAnd, ir.RMWOr: spec.OpAtomicOr, ir.RMWXor: spec.OpAtomicXor,
	ir.RMWMax: spec.OpAtomicSMax, ir.RMWMin: spec.OpAtomicSMin, ir.RMWUMax: spec.OpAtomicUMax, ir.RMWUMin: spec.OpAtomicUMin,
}

// updateSteps has the updates that are one operation.
var updateSteps = [ir.NumRMWs]step{
	ir.RMWAdd: {op: ir.OpAdd}, ir.RMWSub: {op: ir.OpSub}, ir.RMWFAdd: {op: ir.OpFAdd}, ir.RMWFSub: {op: ir.OpFSub},
	ir.RMWAnd: {op: ir.OpAnd}, ir.RMWOr: {op: ir.OpOr}, ir.RMWXor: {op: ir.OpXor}, ir.RMWUSubSat: {id: ir.USubSat},
	ir.RMWMax: {id: ir.SMax}, ir.RMWMin: {id: ir.SMin}, ir.RMWUMax: {id: ir.UMax}, ir.RMWUMin: {id: ir.UMin},
	ir.RMWFMax: {id: ir.MaxNum}, ir.RMWFMin: {id: ir.MinNum}, ir.RMWFMaximum: {id: ir.Maximum}, ir.RMWFMinimum: {id: ir.Minimum},
	ir.RMWFMaximumNum: {id: ir.MaximumNum}, ir.RMWFMinimumNum: {id: ir.MinimumNum},
}

// isUnshared reports whether only one work-item sees an address. OpenCL leaves
// atomics there undefined, and plain accesses do as well.
func (l *Legalizer) isUnshared(address ir.Value) bool {
	return l.typeOf(address).Space() == machine.Private
}

// plainAccess returns an access without its atomicity.
func plainAccess(in ir.Inst) ir.Inst {
	return ir.Inst{AlignLog: in.AlignLog, Flags: in.Flags & ir.Volatile}
}

func (l *Legalizer) fence(scope, semantics ir.Value) ir.Value {
	return l.b.Do(spec.OpMemoryBarrier, ir.Void, scope, semantics)
}

// atomic appends an operation on the integer that has t's bits.
func (l *Legalizer) atomic(op spec.Op, in ir.Inst, t ir.Type, address ir.Value, rest ...ir.Value) ir.Value {
	word := ir.Int(l.m.BitsOf(t))
	if word != ir.I32 && word != ir.I64 {
		l.b.Refuse("OpenCL's SPIR-V has atomics of 32 and 64 bits, not of %d", l.m.BitsOf(t))
	}
	if size := l.m.StoreSize(word); in.Align() < size {
		l.b.Refuse("an atomic access of %d bytes must be aligned to its size, not to %d", size, in.Align())
	}
	result := word
	if op == spec.OpAtomicStore {
		result = ir.Void
	}
	return l.b.Access(op, result, word, append([]ir.Value{address, l.b.Scope(in.Scope), l.b.Semantics(in.Order)}, rest...)...)
}

// word returns x as one integer.
func (l *Legalizer) word(x ir.Value) ir.Value {
	return l.cast(ir.OpBitcast, l.bitsOf(x), ir.Int(min(l.m.BitsOf(l.typeOf(x)), ir.MaxIntBits)))
}

func (l *Legalizer) compareExchange(in ir.Inst, address, expected, desired ir.Value) ir.Value {
	if l.isUnshared(address) {
		old := l.read(plainAccess(in), l.typeOf(expected), address, 0)
		isExpected := l.compare(ir.EQ, old, expected)
		l.write(plainAccess(in), l.choose(isExpected, desired, old), address, 0)
		return l.compose(in.Type, old, isExpected)
	}
	// SPIR-V does not let failure be ordered more strongly than success.
	failure := ir.Ordering(in.Aux)
	in.Order = in.Order.Join(failure)
	t, want := l.typeOf(expected), l.word(expected)
	found := l.atomic(spec.OpAtomicCompareExchange, in, t, address, l.b.Semantics(failure), l.word(desired), want)
	return l.compose(in.Type, l.fromBits(found, t), l.compare(ir.EQ, found, want))
}

// update legalises atomicrmw: what core SPIR-V lacks is a loop, and needs no extension.
func (l *Legalizer) update(in ir.Inst, address, x ir.Value) ir.Value {
	t := in.Type
	if l.isUnshared(address) {
		old := l.read(plainAccess(in), t, address, 0)
		l.write(plainAccess(in), l.updated(in.RMW(), old, x), address, 0)
		return old
	}
	if op := updates[in.RMW()]; op != 0 && (!t.IsVector() || in.RMW() == ir.RMWXchg) {
		return l.fromBits(l.atomic(op, in, t, address, l.word(x)), t)
	}
	var old ir.Value
	l.loop(l.atomic(spec.OpAtomicLoad, ir.Inst{Scope: in.Scope, AlignLog: in.AlignLog}, t, address), func(seen ir.Value) (next, again ir.Value) {
		old = l.fromBits(seen, t)
		next = l.atomic(spec.OpAtomicCompareExchange, in, t, address, l.b.Word(0), l.word(l.updated(in.RMW(), old, x)), seen)
		return next, l.compare(ir.NE, next, seen)
	})
	return old
}

func (l *Legalizer) updated(rmw ir.RMW, old, x ir.Value) ir.Value {
	switch rmw {
	case ir.RMWNand:
		return l.not(l.and(old, x))
	case ir.RMWXchg:
		return x
	case ir.RMWUIncWrap:
		return l.choose(l.compare(ir.UGE, old, x), l.like(x, 0), l.add(old, l.like(x, 1)))
	case ir.RMWUDecWrap:
		less := l.sub(old, l.like(x, 1))
		return l.choose(l.compare(ir.UGE, less, x), x, less)
	case ir.RMWUSubCond:
		return l.choose(l.compare(ir.UGE, old, x), l.sub(old, x), old)
	}
	return l.apply(updateSteps[rmw], old, x)
}

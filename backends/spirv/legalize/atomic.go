package legalize

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/arith"
)

// isUnshared reports whether only one work-item sees an address. OpenCL leaves
// atomics there undefined, and plain accesses do as well.
func (l *Legalizer) isUnshared(address ir.Value) bool {
	return l.typeOf(address).Space() == machine.Private
}

// plainAccess returns an access without its atomicity.
func plainAccess(in ir.Inst) ir.Inst {
	return ir.Inst{AlignLog: in.AlignLog, Flags: in.Flags & ir.Volatile}
}

// atomic appends an operation on the integer that has t's bits.
func (l *Legalizer) atomic(op spec.Op, in ir.Inst, t ir.Type, address ir.Value, rest ...ir.Value) ir.Value {
	word := ir.Int(l.m.BitsOf(t))
	if word != ir.I32 && word != ir.I64 {
		l.b.Refuse("OpenCL's SPIR-V has atomics of at most 64 bits, not of %d", l.m.BitsOf(t))
	}
	l.checkAtomicAlignment(in, t)
	result := word
	if op == spec.OpAtomicStore {
		result = ir.Void
	}
	return l.b.Access(op, result, word, append([]ir.Value{address, l.b.Scope(in.Scope), l.b.Semantics(in.Order)}, rest...)...)
}

func (l *Legalizer) checkAtomicAlignment(in ir.Inst, t ir.Type) {
	if size := l.m.StoreSize(t); in.Align() < size {
		l.b.Refuse("an atomic access of %d bytes must be aligned to its size, not to %d", size, in.Align())
	}
}

// isNarrow reports whether t is smaller than any atomic of core SPIR-V.
func (l *Legalizer) isNarrow(t ir.Type) bool { return l.m.BitsOf(t) < 32 }

// A field is where a value lies in the word of 32 or 64 bits that atomics work on.
type field struct {
	access         ir.Inst
	word           ir.Type
	address, shift ir.Value
}

func (l *Legalizer) fieldOf(in ir.Inst, t ir.Type, address ir.Value) field {
	if !l.isNarrow(t) {
		word := ir.Int(min(l.m.BitsOf(t), ir.MaxIntBits))
		return field{in, word, address, l.b.Zero(word)}
	}
	if l.checkAtomicAlignment(in, t); in.Align() >= 4 {
		return field{in, ir.I32, address, l.b.Word(0)}
	}
	in.SetAlign(4)
	within := l.and(l.bitsOf(address), l.b.Const(l.size, 3))
	return field{in, ir.I32, l.b.PtrAdd(address, l.sub(l.like(within, 0), within), 0), l.shift(ir.OpShl, l.resize(within, 32, false), 3)}
}

func (l *Legalizer) extract(f field, word ir.Value, t ir.Type) ir.Value {
	return l.resize(l.binary(ir.OpLShr, word, f.shift), l.m.BitsOf(t), false)
}

func (l *Legalizer) atomicLoad(in ir.Inst, address ir.Value) ir.Value {
	f := l.fieldOf(in, in.Type, address)
	return l.fromBits(l.extract(f, l.atomic(spec.OpAtomicLoad, f.access, f.word, f.address), in.Type), in.Type)
}

func (l *Legalizer) atomicStore(in ir.Inst, address, x ir.Value) {
	if t := l.typeOf(x); l.isNarrow(t) {
		l.swapLoop(in, t, address, func(ir.Value) ir.Value { return x })
	} else {
		l.atomic(spec.OpAtomicStore, in, t, address, l.word(x))
	}
}

// swapLoop updates a value by compare-and-swap, and returns what it was.
func (l *Legalizer) swapLoop(in ir.Inst, t ir.Type, address ir.Value, update func(old ir.Value) ir.Value) (old ir.Value) {
	f := l.fieldOf(in, t, address)
	relaxed := ir.Inst{Scope: in.Scope, AlignLog: f.access.AlignLog}
	l.loop(l.atomic(spec.OpAtomicLoad, relaxed, f.word, f.address), func(seen ir.Value) (next, again ir.Value) {
		bits := l.extract(f, seen, t)
		old = l.fromBits(bits, t)
		desired := l.word(update(old))
		if l.isNarrow(t) {
			desired = l.xor(seen, l.binary(ir.OpShl, l.resize(l.xor(bits, desired), 32, false), f.shift))
		}
		next = l.atomic(spec.OpAtomicCompareExchange, f.access, f.word, f.address, l.b.Word(0), desired, seen)
		return next, l.compare(ir.NE, next, seen)
	})
	return old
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
	var found ir.Value
	if l.isNarrow(t) {
		found = l.swapLoop(in, t, address, func(old ir.Value) ir.Value { return l.choose(l.compare(ir.EQ, old, want), desired, old) })
	} else {
		found = l.atomic(spec.OpAtomicCompareExchange, in, t, address, l.b.Semantics(failure), l.word(desired), want)
	}
	return l.compose(in.Type, l.fromBits(found, t), l.compare(ir.EQ, found, want))
}

// legaliseAtomicRMW legalises atomicrmw: what neither core SPIR-V nor an extension that is on has is a loop.
func (l *Legalizer) legaliseAtomicRMW(in ir.Inst, address, x ir.Value) ir.Value {
	t := in.Type
	if l.isUnshared(address) {
		old := l.read(plainAccess(in), t, address, 0)
		l.write(plainAccess(in), l.applyRMW(in.RMW(), old, x), address, 0)
		return old
	}
	if op := machine.Updates[in.RMW()]; op != 0 && !l.isNarrow(t) && (!t.IsVector() || in.RMW() == ir.RMWXchg) {
		return l.fromBits(l.atomic(op, in, t, address, l.word(x)), t)
	}
	if op, _ := machine.FloatAtomic(in.RMW(), t); l.Environment.AllowsFloatAtomic(in.RMW(), t) {
		if l.checkAtomicAlignment(in, t); in.RMW() == ir.RMWFSub {
			x = l.emit(ir.Inst{Op: ir.OpFNeg, Type: t}, x)
		}
		return l.b.Access(op, t, t, address, l.b.Scope(in.Scope), l.b.Semantics(in.Order), x)
	}
	return l.swapLoop(in, t, address, func(old ir.Value) ir.Value { return l.applyRMW(in.RMW(), old, x) })
}

func (l *Legalizer) applyRMW(rmw ir.RMW, old, x ir.Value) ir.Value {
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
	return l.apply(arith.Updates[rmw], old, x)
}

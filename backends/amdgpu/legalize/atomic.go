package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/lowering/arith"
)

// partialAtomics lists the operations that only some processors have.
var partialAtomics = [...]struct {
	op                   ir.RMW
	t                    ir.Type
	global, generic, lds isa.Op
}{
	{ir.RMWFAdd, ir.F32, isa.GLOBAL_ATOMIC_ADD_F32, isa.FLAT_ATOMIC_ADD_F32, isa.DS_ADD_F32},
	{ir.RMWFAdd, ir.F64, isa.GLOBAL_ATOMIC_ADD_F64, isa.FLAT_ATOMIC_ADD_F64, isa.DS_ADD_F64},
	{ir.RMWFAdd, ir.Vector(ir.F16, 2), isa.GLOBAL_ATOMIC_PK_ADD_F16, isa.FLAT_ATOMIC_PK_ADD_F16, isa.DS_PK_ADD_F16},
	{ir.RMWFAdd, ir.Vector(ir.BF16, 2), isa.GLOBAL_ATOMIC_PK_ADD_BF16, isa.FLAT_ATOMIC_PK_ADD_BF16, isa.DS_PK_ADD_BF16},
	{ir.RMWFMin, ir.F32, isa.GLOBAL_ATOMIC_MIN_F32, isa.FLAT_ATOMIC_MIN_F32, isa.DS_MIN_F32},
	{ir.RMWFMax, ir.F32, isa.GLOBAL_ATOMIC_MAX_F32, isa.FLAT_ATOMIC_MAX_F32, isa.DS_MAX_F32},
	{ir.RMWFMin, ir.F64, isa.GLOBAL_ATOMIC_MIN_F64, isa.FLAT_ATOMIC_MIN_F64, isa.DS_MIN_F64},
	{ir.RMWFMax, ir.F64, isa.GLOBAL_ATOMIC_MAX_F64, isa.FLAT_ATOMIC_MAX_F64, isa.DS_MAX_F64},
	{ir.RMWUSubCond, ir.I32, isa.GLOBAL_ATOMIC_COND_SUB_U32, isa.FLAT_ATOMIC_COND_SUB_U32, isa.DS_COND_SUB_U32},
	{ir.RMWUSubSat, ir.I32, isa.GLOBAL_ATOMIC_CSUB_U32, isa.FLAT_ATOMIC_SUB_CLAMP_U32, isa.DS_SUB_CLAMP_U32},
}

// isNative reports whether an atomicrmw is one instruction. Across PCIe
// only add, exchange and compare-and-swap work, so the others need a promise
// about where the memory is.
func (a *atomic) isNative(in *ir.Inst, space ir.Space) bool {
	l, op, t := a.lowerer, in.RMW(), in.Type
	hasRemote := l.target.Has(feature.RemoteAtomics)
	isNear := in.Flags&(ir.NoFineGrainedMemory|ir.NoRemoteMemory) != 0 || hasRemote && in.Scope&^ir.OneAS != ir.System ||
		l.target.Has(feature.SystemAtomics)
	if op <= ir.RMWUMin && op != ir.RMWNand || op == ir.RMWUIncWrap || op == ir.RMWUDecWrap {
		return isWord(t) && (space == target.Local || op == ir.RMWAdd || op == ir.RMWXchg || isNear)
	}
	isReachable := pick(hasRemote || t.IsInt(), isNear, in.Has(ir.NoFineGrainedMemory))
	if op == ir.RMWFAdd && t == ir.F32 && l.target.Has(feature.FlushingAtomicAdd) && !l.flushF32 && !in.Has(ir.IgnoreDenormalMode) {
		isReachable = false
	}
	for _, row := range partialAtomics {
		if row.op == op && row.t == t {
			inMemory := pick(space == target.Global, row.global, row.generic)
			return pick(space == target.Local, l.target.Supports(row.lds), a.canBe(inMemory) && isReachable)
		}
	}
	return false
}

// canBe reports whether the target has the instruction, in a form that returns the old value if that is used.
func (a *atomic) canBe(op isa.Op) bool {
	return a.target.Supports(op) && (!a.isUsed || op.FlagsOn(a.target.Gen)&isa.NoReturn == 0)
}

// An atomic is an atomicrmw or cmpxchg. It works on the bits of its operands.
type atomic struct {
	*lowerer
	in       ir.Inst
	t        ir.Type // of the value in memory
	width    int
	isUsed   bool
	operands []value // an atomicrmw's scalars; the bits that a cmpxchg expects and stores
}

func (l *lowerer) lowerAtomic(v value) {
	args := l.Args(v)
	a := atomic{lowerer: l, t: l.Type(args[1]), isUsed: l.uses[v] > 0, operands: slices.Clone(l.scalars(args[1]))}
	in, address := l.checkAccess(v, a.t)
	a.in, a.width = in, l.Module.BitsOf(a.t)
	if in.Op == ir.OpCmpXchg {
		a.operands = []value{l.zeroExtend(l.toInt(l.defined(a.operands[0])), a.width), l.toInt(l.one(args[2]))}
	}
	var old value
	switch space := l.Type(address).Space(); {
	case space == target.Private:
		old = a.unshared(address)
	case space == target.Generic && a.width == 64 && !in.Has(ir.NotPrivate):
		// The hardware drops a 64-bit atomic that lands in private memory, or faults.
		a.in.Flags |= ir.NotPrivate
		old = l.branch(l.isIn(target.Private, address),
			func() []value { return []value{a.unshared(l.castSpace(address, target.Private, true))} },
			func() []value { return []value{a.shared(address)} })[0]
	default:
		old = a.shared(address)
	}
	out := l.define(v)
	a.split(old, out[:a.t.Lanes()])
	if in.Op == ir.OpCmpXchg {
		out[1] = a.isExpected(old)
	}
}

func (a *atomic) isExpected(old value) value {
	return a.icmp(ir.EQ, a.zeroExtend(old, a.width), a.operands[0])
}

// split and combine convert between a value's bits and its scalars.
func (a *atomic) split(bits value, out []value) {
	if len(out) == 1 {
		out[0] = a.fromInt(bits, a.t.Scalar())
		return
	}
	a.pack(a.bits.reset(), ir.Int(a.width), bits)
	a.unpack(&a.bits, 0, a.t, out)
}

func (a *atomic) combine(scalars []value) value {
	if len(scalars) == 1 {
		return a.toInt(scalars[0])
	}
	var bits [1]value
	a.pack(a.bits.reset(), a.t, scalars...)
	a.unpack(&a.bits, 0, ir.Int(a.width), bits[:])
	return bits[0]
}

// update returns the bits that replace old.
func (a *atomic) update(old value) value {
	if a.in.Op == ir.OpCmpXchg {
		return a.choose(a.isExpected(old), a.operands[1], old)
	}
	scalars := make([]value, len(a.operands))
	a.split(old, scalars)
	for i, x := range scalars {
		scalars[i] = a.modify(a.in.RMW(), a.t.Scalar(), x, a.operands[i])
	}
	return a.combine(scalars)
}

// unshared is the plain code for private memory.
func (a *atomic) unshared(address value) value {
	var old [1]value
	access, t := ir.Inst{Op: ir.OpLoad, AlignLog: a.in.AlignLog, Flags: a.in.Flags & ir.Volatile}, ir.Int(a.width)
	a.loadValue(access, t, address, old[:])
	access.Op = ir.OpStore
	a.storeValue(access, t, address, []value{a.update(old[0])})
	return old[0]
}

func (a *atomic) shared(address value) value {
	in := a.in
	in.Flags &^= ir.Weak
	if in.Type = a.t; in.Op == ir.OpCmpXchg || in.RMW() == ir.RMWXchg {
		in.Type = ir.Int(a.width)
	}
	switch {
	case in.Op == ir.OpCmpXchg && a.width >= 32:
		return a.Emit(in, address, a.operands[0], a.operands[1])
	case in.Op == ir.OpAtomicRMW && a.isNative(&in, a.Type(address).Space()):
		if in.Type.IsVector() {
			in.Type, in.Aux = ir.I32, uint64(a.t.Scalar())
		}
		return a.toInt(a.Emit(in, address, a.fromInt(a.combine(a.operands), in.Type)))
	}
	return a.swapUntilDone(address)
}

// swapUntilDone is a compare-and-swap loop on the dword or two that hold the value.
func (a *atomic) swapUntilDone(address value) value {
	t, shift := ir.Int(max(a.width, 32)), a.i32(0)
	if a.in.Align() < 4 {
		within := a.and(a.zext(a.toInt(address), ir.I32), a.i32(3))
		address, shift = a.movePtr(address, a.resize(a.neg(within), indexType(a.Type(address)), true), 0), a.shl(within, 3)
	}
	shift = a.zext(shift, t)
	swap := ir.Inst{Op: ir.OpCmpXchg, Type: t, Order: a.in.Order, Scope: a.in.Scope, Flags: a.in.Flags &^ ir.Weak, Extra: a.in.Extra, Aux: a.in.Aux}
	swap.Order = max(swap.Order, ir.Monotonic)
	if a.in.Op == ir.OpAtomicRMW {
		swap.Aux = uint64(failureOrdering(swap.Order))
	}
	swap.SetAlign(uint64(t.Bits() / 8))
	// The first guess races with others' swaps, so it is atomic. It may be stale.
	load := ir.Inst{Op: ir.OpLoad, Type: t, Order: ir.Monotonic, Scope: ir.SingleThread, AlignLog: swap.AlignLog}
	return a.swapLoop(a.Emit(load, address), shift, func(updated, guess value) value { return a.Emit(swap, address, guess, updated) })
}

// swapLoop updates the bits from shift on, until swap finds what it guessed. It returns what those bits were.
func (a *atomic) swapLoop(firstGuess, shift value, swap func(updated, guess value) value) value {
	others := a.not(a.binary(ir.OpShl, a.lowBits(a.Type(firstGuess), a.width), shift))
	last := a.repeat([]value{firstGuess}, func(state []value) value {
		guess := state[0]
		updated := a.zeroExtend(a.update(a.binary(ir.OpLShr, guess, shift)), a.width)
		state[0] = swap(a.or(a.and(guess, others), a.binary(ir.OpShl, updated, shift)), guess)
		return a.icmp(ir.NE, state[0], guess)
	})[0]
	return a.binary(ir.OpLShr, last, shift)
}

// failureOrdering returns what is left of an ordering when nothing is stored.
func failureOrdering(order ir.Ordering) ir.Ordering {
	switch order {
	case ir.Release:
		return ir.Monotonic
	case ir.AcqRel:
		return ir.Acquire
	}
	return order
}

// reduce applies r to two lowered scalars of type t.
func (l *lowerer) reduce(r arith.Reducer, flags ir.Flags, t ir.Type, x, y value) value {
	in := ir.Inst{Op: pick(r.ID != ir.NotIntrinsic, ir.OpIntrinsic, r.Op), Type: t, Flags: flags, Aux: uint64(r.ID)}
	l.op = operation{Inst: in, v: l.New(in, l.Poison(t), l.Poison(t)), to: t, from: t, x: x, y: y}
	return l.compute(&l.op)
}

// modify returns what an atomicrmw makes of the value old.
func (l *lowerer) modify(op ir.RMW, t ir.Type, old, x value) value {
	switch op {
	case ir.RMWXchg:
		return x
	case ir.RMWNand:
		return l.not(l.and(old, x))
	case ir.RMWUIncWrap, ir.RMWUDecWrap, ir.RMWUSubCond:
		old, x = l.zeroExtend(old, t.Bits()), l.zeroExtend(x, t.Bits())
	}
	switch op {
	case ir.RMWUIncWrap:
		return l.choose(l.icmp(ir.UGE, old, x), l.like(x, 0), l.add(old, l.like(x, 1)))
	case ir.RMWUDecWrap:
		return l.choose(l.or(l.isZero(old), l.icmp(ir.UGT, old, x)), x, l.sub(old, l.like(x, 1)))
	case ir.RMWUSubCond:
		return l.choose(l.icmp(ir.UGE, old, x), l.sub(old, x), old)
	}
	return l.reduce(arith.Updates[op], 0, t, old, x)
}

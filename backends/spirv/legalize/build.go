package legalize

import (
	"github.com/wavec-dev/wavec/internal/ir"
)

// These append the legal form of an operation on any types.

func (l *Legalizer) typeOf(v ir.Value) ir.Type { return l.b.Type(v) }

// like returns a constant of x's type.
func (l *Legalizer) like(x ir.Value, n uint64) ir.Value { return l.b.Const(l.typeOf(x), n) }

// number returns n, which is -1 or more, in the integer type t.
func (l *Legalizer) number(t ir.Type, n int64) ir.Value {
	if n < 0 {
		return l.ones(t)
	}
	return l.b.Const(t, uint64(n))
}

func (l *Legalizer) binary(op ir.Op, x, y ir.Value) ir.Value {
	switch {
	case l.b.IsUint(y, 0) && (op == ir.OpAdd || op == ir.OpOr || op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr),
		l.b.IsUint(x, 0) && (op == ir.OpShl || op == ir.OpLShr):
		return x
	case l.b.IsUint(x, 0) && (op == ir.OpAdd || op == ir.OpOr):
		return y
	}
	return l.emit(ir.Inst{Op: op, Type: l.typeOf(x)}, x, y)
}

func (l *Legalizer) add(x, y ir.Value) ir.Value { return l.binary(ir.OpAdd, x, y) }
func (l *Legalizer) sub(x, y ir.Value) ir.Value { return l.binary(ir.OpSub, x, y) }
func (l *Legalizer) and(x, y ir.Value) ir.Value { return l.binary(ir.OpAnd, x, y) }
func (l *Legalizer) or(x, y ir.Value) ir.Value  { return l.binary(ir.OpOr, x, y) }
func (l *Legalizer) xor(x, y ir.Value) ir.Value { return l.binary(ir.OpXor, x, y) }
func (l *Legalizer) not(x ir.Value) ir.Value    { return l.xor(x, l.ones(l.typeOf(x))) }

func (l *Legalizer) shift(op ir.Op, x ir.Value, n int) ir.Value {
	if n == 0 {
		return x
	}
	return l.binary(op, x, l.like(x, uint64(n)))
}

func (l *Legalizer) ones(t ir.Type) ir.Value {
	if t.Bits() <= 64 {
		return l.b.Const(t, ^uint64(0))
	}
	return l.cast(ir.OpSExt, l.b.Const(t.WithScalar(ir.I1), 1), t)
}

// signBit returns the least signed integer of type t.
func (l *Legalizer) signBit(t ir.Type) ir.Value {
	if t.Bits() <= 64 {
		return l.b.Const(t, 1<<(t.Bits()-1))
	}
	return l.shift(ir.OpShl, l.b.Const(t, 1), t.Bits()-1)
}

func (l *Legalizer) cast(op ir.Op, x ir.Value, t ir.Type) ir.Value {
	if l.typeOf(x) == t {
		return x
	}
	return l.emit(ir.Inst{Op: op, Type: t}, x)
}

// resize converts integers to another width.
func (l *Legalizer) resize(x ir.Value, bits int, signed bool) ir.Value {
	from := l.typeOf(x)
	t := from.WithScalar(ir.Int(bits))
	if n, ok := l.b.Uint(x); ok && bits <= 64 {
		if signed {
			n = uint64(ir.SignExtend(n, from.Bits()))
		}
		return l.b.Const(t, n)
	}
	switch {
	case bits < from.Bits():
		return l.cast(ir.OpTrunc, x, t)
	case signed:
		return l.cast(ir.OpSExt, x, t)
	}
	return l.cast(ir.OpZExt, x, t)
}

// bitsOf returns floats or pointers as integers.
func (l *Legalizer) bitsOf(x ir.Value) ir.Value {
	t := l.typeOf(x)
	if t.IsPtr() {
		return l.cast(ir.OpPtrToInt, x, t.WithScalar(l.size))
	}
	return l.cast(ir.OpBitcast, x, t.WithScalar(ir.Int(t.Bits())))
}

// fromBits undoes bitsOf.
func (l *Legalizer) fromBits(x ir.Value, t ir.Type) ir.Value {
	if t.IsPtr() {
		return l.cast(ir.OpIntToPtr, x, t)
	}
	return l.cast(ir.OpBitcast, x, t)
}

func (l *Legalizer) compare(pred ir.Pred, x, y ir.Value) ir.Value {
	op := ir.OpICmp
	if pred <= ir.FTrue {
		op = ir.OpFCmp
	}
	return l.emit(ir.Inst{Op: op, Sub: uint8(pred), Type: l.typeOf(x).WithScalar(ir.I1)}, x, y)
}

func (l *Legalizer) isNegative(x ir.Value) ir.Value { return l.compare(ir.SLT, x, l.like(x, 0)) }

func (l *Legalizer) choose(cond, x, y ir.Value) ir.Value {
	return l.emit(ir.Inst{Op: ir.OpSelect, Type: l.typeOf(x)}, cond, x, y)
}

func (l *Legalizer) call(id ir.Intrinsic, args ...ir.Value) ir.Value {
	return l.emit(ir.Inst{Op: ir.OpIntrinsic, Aux: uint64(id), Type: l.typeOf(args[0])}, args...)
}

// compose makes a vector, an aggregate or a wide integer of its parts.
func (l *Legalizer) compose(t ir.Type, parts ...ir.Value) ir.Value {
	if len(parts) == 0 {
		return l.b.Zero(t)
	}
	return l.b.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, parts...)
}

// member returns lane or member i of x.
func (l *Legalizer) member(x ir.Value, i int) ir.Value {
	op, t := ir.OpExtractElement, l.m.Types.Member(l.typeOf(x), uint64(i))
	switch l.b.Op(x) {
	case ir.OpAggregate, ir.OpBuildVector:
		return l.expand(l.b.Arg(x, i), l.emit)
	case ir.OpZero:
		return l.b.Zero(t)
	case ir.OpUndef, ir.OpPoison:
		return l.b.Undef(t)
	}
	if l.typeOf(x).IsAggregate() {
		op = ir.OpExtractValue
	}
	return l.b.Emit(ir.Inst{Op: op, Type: t}, x, l.b.Word(uint64(i)))
}

// maxMembers bounds the aggregates that are taken apart.
const maxMembers = 1 << 15

// gather makes a value of type t from each of its members.
func (l *Legalizer) gather(t ir.Type, member func(i int) ir.Value) ir.Value {
	parts := make([]ir.Value, l.numMembers(t))
	for i := range parts {
		parts[i] = member(i)
	}
	return l.compose(t, parts...)
}

func (l *Legalizer) numMembers(t ir.Type) int {
	if t.IsAggregate() && (l.m.SizeOf(t) > maxMembers || l.m.Types.NumMembers(t) > maxMembers) {
		l.b.Refuse("a value of more than %d bytes cannot be taken apart", maxMembers)
	}
	return int(l.m.Types.NumMembers(t))
}

// loop runs body, on the state that it last returned, until it says to stop.
func (l *Legalizer) loop(first ir.Value, body func(state ir.Value) (next, again ir.Value)) {
	before, head := l.b.Block, l.b.NewBlock()
	l.b.Br(head)
	l.b.Block = head
	state := l.b.Phi(l.typeOf(first), []ir.Value{first, first}, []ir.Block{before, head})
	next, again := body(state)
	l.b.SetArg(state, 1, next)
	l.b.Targets(state)[1] = l.b.Block
	after := l.b.NewBlock()
	l.b.CondBr(again, head, after)
	l.b.Block = after
}

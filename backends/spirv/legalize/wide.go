package legalize

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// limbs returns the words of any integer, least first, extended to a whole number of them.
func (l *Legalizer) limbs(x ir.Value, signed bool) []ir.Value {
	t := l.typeOf(x)
	if !machine.IsWide(t) {
		return []ir.Value{l.resize(x, 64, signed)}
	}
	limbs := make([]ir.Value, machine.Limbs(t))
	for i := range limbs {
		switch l.b.Op(x) {
		case ir.OpInt:
			limbs[i] = l.b.Const(ir.I64, binary.LittleEndian.Uint64(l.b.Data(x)[8*i:]))
		case ir.OpBuildVector:
			limbs[i] = l.b.Arg(x, i)
		case ir.OpUndef, ir.OpPoison:
			limbs[i] = l.b.Zero(ir.I64)
		default:
			limbs[i] = l.b.Emit(ir.Inst{Op: ir.OpExtractElement, Type: ir.I64}, x, l.b.Word(uint64(i)))
		}
	}
	if top, gap := &limbs[len(limbs)-1], 64*len(limbs)-t.Bits(); signed {
		*top = l.shift(ir.OpAShr, l.shift(ir.OpShl, *top, gap), gap)
	}
	return limbs
}

// join undoes limbs.
func (l *Legalizer) join(t ir.Type, limbs []ir.Value) ir.Value {
	if !machine.IsWide(t) {
		return l.resize(limbs[0], t.Bits(), false)
	}
	limbs = limbs[:machine.Limbs(t)]
	if top := &limbs[len(limbs)-1]; t.Bits()%64 != 0 && !l.isZero(*top) {
		*top = l.and(*top, l.like(*top, ir.Mask(t.Bits()%64)))
	}
	return l.compose(t, limbs...)
}

func (l *Legalizer) zip(x, y ir.Value, combine func(a, b ir.Value) ir.Value) ir.Value {
	xs, ys := l.limbs(x, false), l.limbs(y, false)
	for i := range xs {
		xs[i] = combine(xs[i], ys[i])
	}
	return l.join(l.typeOf(x), xs)
}

// beyond returns the word that extends limbs.
func (l *Legalizer) beyond(limbs []ir.Value, signed bool) ir.Value {
	if signed {
		return l.shift(ir.OpAShr, limbs[len(limbs)-1], 63)
	}
	return l.b.Zero(ir.I64)
}

func (l *Legalizer) wideResize(x ir.Value, to ir.Type, signed bool) ir.Value {
	limbs := l.limbs(x, signed)
	if missing := machine.Limbs(to) - len(limbs); missing > 0 {
		limbs = append(limbs, slices.Repeat([]ir.Value{l.beyond(limbs, signed)}, missing)...)
	}
	return l.join(to, limbs)
}

func (l *Legalizer) wideBinary(op ir.Op, x, y ir.Value) ir.Value {
	t := l.typeOf(x)
	switch op {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return l.zip(x, y, func(a, b ir.Value) ir.Value { return l.binary(op, a, b) })
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return l.join(t, l.wideShift(op, l.limbs(x, op == ir.OpAShr), l.limbs(y, false)[0]))
	case ir.OpAdd:
		return l.join(t, l.accumulate(l.limbs(x, false), l.limbs(y, false), l.b.Zero(ir.I64)))
	case ir.OpSub:
		return l.join(t, l.accumulate(l.limbs(x, false), l.limbs(l.not(y), false), l.b.Const(ir.I64, 1)))
	case ir.OpMul:
		return l.join(t, l.wideMultiply(l.limbs(x, false), l.limbs(y, false)))
	case ir.OpUDiv, ir.OpURem:
		return l.wideDivide(x, y, op == ir.OpURem)
	}
	result := l.wideDivide(l.magnitude(x), l.magnitude(y), op == ir.OpSRem)
	if op == ir.OpSDiv {
		x = l.xor(x, y)
	}
	return l.choose(l.isNegative(x), l.sub(l.b.Zero(t), result), result)
}

func (l *Legalizer) magnitude(x ir.Value) ir.Value {
	return l.choose(l.isNegative(x), l.sub(l.like(x, 0), x), x)
}

// accumulate adds ys and a carry into xs.
func (l *Legalizer) accumulate(xs, ys []ir.Value, carry ir.Value) []ir.Value {
	for i, x := range xs {
		sum := l.add(x, ys[i])
		xs[i] = l.add(sum, carry)
		carry = l.resize(l.or(l.compare(ir.ULT, sum, x), l.compare(ir.ULT, xs[i], sum)), 64, false)
	}
	return xs
}

func (l *Legalizer) wideMultiply(xs, ys []ir.Value) []ir.Value {
	zero := l.b.Zero(ir.I64)
	product := slices.Repeat([]ir.Value{zero}, len(xs))
	for i, x := range xs {
		var lows, highs []ir.Value
		for _, y := range ys[:len(ys)-i] {
			lows, highs = append(lows, l.binary(ir.OpMul, x, y)), append(highs, l.b.Std(spec.StdUMulHi, ir.I64, ir.Void, x, y))
		}
		l.accumulate(product[i:], lows, zero)
		l.accumulate(product[i+1:], highs, zero)
	}
	return product
}

// wideDivide finds a bit of the quotient at a time, which it shifts in behind the dividend.
func (l *Legalizer) wideDivide(x, y ir.Value, wantsRest bool) ir.Value {
	t := l.typeOf(x)
	state := l.m.Types.Struct(t, t, ir.I32)
	var quotient, rest ir.Value
	l.loop(l.compose(state, x, l.b.Zero(t), l.b.Word(0)), func(s ir.Value) (next, again ir.Value) {
		quotient, rest = l.member(s, 0), l.member(s, 1)
		overflows := l.isNegative(rest)
		rest = l.or(l.shift(ir.OpShl, rest, 1), l.shift(ir.OpLShr, quotient, t.Bits()-1))
		fits := l.or(overflows, l.compare(ir.UGE, rest, y))
		rest = l.choose(fits, l.sub(rest, y), rest)
		quotient = l.or(l.shift(ir.OpShl, quotient, 1), l.resize(fits, t.Bits(), false))
		count := l.add(l.member(s, 2), l.b.Word(1))
		return l.compose(state, quotient, rest, count), l.compare(ir.ULT, count, l.b.Word(uint64(t.Bits())))
	})
	if wantsRest {
		return rest
	}
	return quotient
}

// wideShift moves whole limbs, then bits between neighbours.
func (l *Legalizer) wideShift(op ir.Op, limbs []ir.Value, amount ir.Value) []ir.Value {
	fill, towards := l.beyond(limbs, op == ir.OpAShr), 1
	if op == ir.OpShl {
		towards = -1
	}
	step := func(limbs []ir.Value, distance int, combine func(own, other ir.Value) ir.Value) []ir.Value {
		moved := make([]ir.Value, len(limbs))
		for i := range limbs {
			other := fill
			if from := i + distance*towards; 0 <= from && from < len(limbs) {
				other = limbs[from]
			}
			moved[i] = combine(limbs[i], other)
		}
		return moved
	}
	if n, ok := l.b.Uint(amount); ok {
		limbs = step(limbs, int(min(n/64, uint64(len(limbs)))), func(_, other ir.Value) ir.Value { return other })
	} else {
		for distance := 1; distance < len(limbs); distance *= 2 {
			moves := l.compare(ir.NE, l.and(amount, l.like(amount, uint64(64*distance))), l.like(amount, 0))
			limbs = step(limbs, distance, func(own, other ir.Value) ir.Value { return l.choose(moves, other, own) })
		}
	}
	return step(limbs, 1, func(own, other ir.Value) ir.Value {
		if op == ir.OpShl {
			return l.funnel(true, own, other, amount)
		}
		return l.funnel(false, other, own, amount)
	})
}

func (l *Legalizer) wideCompare(pred ir.Pred, x, y ir.Value) ir.Value {
	xs, ys := l.limbs(x, pred.IsSigned()), l.limbs(y, pred.IsSigned())
	unsigned := pred
	if pred.IsSigned() {
		unsigned -= ir.SGT - ir.UGT
	}
	result := l.compare(unsigned, xs[0], ys[0])
	for i := 1; i < len(xs); i++ {
		if i == len(xs)-1 {
			unsigned = pred
		}
		result = l.choose(l.compare(ir.EQ, xs[i], ys[i]), result, l.compare(unsigned, xs[i], ys[i]))
	}
	return result
}

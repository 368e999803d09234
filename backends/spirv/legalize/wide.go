package legalize

import (
	"encoding/binary"
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/arith"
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
	if top := &limbs[len(limbs)-1]; t.Bits()%64 != 0 && !l.b.IsUint(*top, 0) {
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
		return l.join(t, l.arith().Shift(op, l.limbs(x, op == ir.OpAShr), l.resize(l.limbs(y, false)[0], 32, false)))
	case ir.OpAdd, ir.OpSub:
		return l.join(t, l.arith().Sum(op, l.limbs(x, false), l.limbs(y, false)))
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

func (l *Legalizer) wideMultiply(xs, ys []ir.Value) []ir.Value {
	zero := l.b.Zero(ir.I64)
	product := slices.Repeat([]ir.Value{zero}, len(xs))
	for i, x := range xs {
		var lows, highs []ir.Value
		for _, y := range ys[:len(ys)-i] {
			lows, highs = append(lows, l.binary(ir.OpMul, x, y)), append(highs, l.b.Std(spec.StdUMulHi, ir.I64, ir.Void, x, y))
		}
		copy(product[i:], l.arith().Sum(ir.OpAdd, product[i:], lows))
		copy(product[i+1:], l.arith().Sum(ir.OpAdd, product[i+1:], highs))
	}
	return product
}

// wideDivide finds a bit of the quotient at a time, which it shifts in behind the dividend.
func (l *Legalizer) wideDivide(x, y ir.Value, wantsRest bool) ir.Value {
	t := l.typeOf(x)
	state := l.m.Types.Struct(t, t, ir.I32)
	var quotient, rest ir.Value
	l.loop(l.compose(state, x, l.b.Zero(t), l.b.Word(0)), func(s ir.Value) (next, again ir.Value) {
		quotient, rest = l.arith().DivideStep(l.member(s, 0), l.member(s, 1), y)
		count := l.add(l.member(s, 2), l.b.Word(1))
		return l.compose(state, quotient, rest, count), l.compare(ir.ULT, count, l.b.Word(uint64(t.Bits())))
	})
	if wantsRest {
		return rest
	}
	return quotient
}

// arith gives the expansions that the back ends share.
func (l *Legalizer) arith() arith.Emitter {
	resize := func(x ir.Value, t ir.Type, signed bool) ir.Value { return l.resize(x, t.Bits(), signed) }
	return arith.Emitter{Func: l.b.Func, Binary: l.binary, Compare: l.compare, Select: l.choose, Resize: resize, Number: l.number}
}

package legalize

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/arith"
)

// A wide integer is a bundle of i64 limbs, lowest first. The bundle is a value
// in no block, which only the builder ever takes as an operand, so expansions
// are written once for every width.

// maxIntBits is the width of the widest integer that is expanded.
const maxIntBits = 1024

func isWide(t ir.Type) bool { return t.IsInt() && t.Bits() > 64 }

func limbsOf(t ir.Type) int { return t.Bits() / 64 }

// fromLimbs bundles what limb returns, calling it for each limb in turn.
func (b *builder) fromLimbs(t ir.Type, limb func(i int) value) value {
	limbs := make([]value, 0, 4)
	for i := range limbsOf(t) {
		limbs = append(limbs, limb(i))
	}
	return b.bundle(t, limbs)
}

func (b *builder) bundle(t ir.Type, limbs []value) value {
	return b.New(ir.Inst{Op: ir.OpAggregate, Type: t}, limbs...)
}

// arith gives the expansions that the back ends share.
func (b *builder) arith() arith.Emitter {
	return arith.Emitter{Func: b.Func, Binary: b.binary, Compare: b.icmp, Select: b.choose, Resize: b.resize, Number: b.number}
}

func (b *builder) eachLimb(x, y value, combine func(x, y value) value) value {
	return b.fromLimbs(b.Type(x), func(i int) value { return combine(b.Arg(x, i), b.Arg(y, i)) })
}

func (b *builder) wideResize(x value, t ir.Type, signed bool) value {
	if !isWide(t) {
		return b.zext(b.Arg(x, 0), t)
	}
	limbs := b.Args(x)
	if !isWide(b.Type(x)) {
		limbs = []value{b.resize(x, ir.I64, signed)}
	}
	return b.fromLimbs(t, func(i int) value {
		switch {
		case i < len(limbs):
			return limbs[i]
		case signed:
			return b.signMask(limbs[len(limbs)-1])
		}
		return b.Const(ir.I64, 0)
	})
}

func (b *builder) wideBinary(op ir.Op, x, y value) value {
	switch op {
	case ir.OpAdd, ir.OpSub:
		return b.bundle(b.Type(x), b.arith().Sum(op, b.Args(x), b.Args(y)))
	case ir.OpMul:
		return b.wideProduct(x, y)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return b.bundle(b.Type(x), b.arith().Shift(op, b.Args(x), b.zext(y, ir.I32)))
	}
	return b.eachLimb(x, y, func(x, y value) value { return b.binary(op, x, y) })
}

// wideProduct multiplies dword by dword: each step fits in an i64.
func (b *builder) wideProduct(x, y value) value {
	n := b.width(x) / 32
	sum := make([]value, n)
	for i := range sum {
		sum[i] = b.i32(0)
	}
	for i := range n {
		carry := b.i32(0)
		for j := range n - i {
			product := b.mul(b.zext(b.word(x, i), ir.I64), b.zext(b.word(y, j), ir.I64))
			step := b.add(b.add(product, b.zext(sum[i+j], ir.I64)), b.zext(carry, ir.I64))
			sum[i+j], carry = b.low(step), b.high(step)
		}
	}
	return b.fromWords(b.Type(x), func(i int) value { return sum[i] })
}

// wideDivide is long division, a bit of the quotient each time round.
func (b *builder) wideDivide(x, y value) (quotient, remainder value) {
	state := b.repeat([]value{x, b.like(x, 0), b.i32(b.width(x))}, func(state []value) value {
		state[0], state[1] = b.arith().DivideStep(state[0], state[1], y)
		state[2] = b.sub(state[2], b.i32(1))
		return b.isNonZero(state[2])
	})
	return state[0], state[1]
}

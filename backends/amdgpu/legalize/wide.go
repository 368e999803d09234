package legalize

import "github.com/wavec-dev/wavec/internal/ir"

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
	return b.New(ir.Inst{Op: ir.OpAggregate, Type: t}, limbs...)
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
		return b.wideSum(op, x, y)
	case ir.OpMul:
		return b.wideProduct(x, y)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return b.wideShift(op, x, b.zext(y, ir.I32))
	}
	return b.eachLimb(x, y, func(x, y value) value { return b.binary(op, x, y) })
}

func (b *builder) wideSum(op ir.Op, x, y value) value {
	// step returns x op y, and whether that wrapped.
	step := func(x, y value) (value, value) {
		result := b.binary(op, x, y)
		if op == ir.OpAdd {
			return result, b.icmp(ir.ULT, result, pick(b.is(y, 0), y, x))
		}
		return result, b.icmp(ir.ULT, x, y)
	}
	carry := b.Bool(false)
	return b.eachLimb(x, y, func(x, y value) value {
		partial, first := step(x, y)
		result, second := step(partial, b.zext(carry, ir.I64))
		carry = b.or(first, second)
		return result
	})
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

// wideShift shifts by whole limbs, a bit of the amount at a time, and then within them.
func (b *builder) wideShift(op ir.Op, x, amount value) value {
	t, zero := b.Type(x), b.Const(ir.I64, 0)
	fill, direction := zero, pick(op == ir.OpShl, -1, 1)
	if op == ir.OpAShr {
		fill = b.signMask(b.Arg(x, limbsOf(t)-1))
	}
	limb := func(x value, i int) value {
		if i < 0 || i >= limbsOf(t) {
			return fill
		}
		return b.Arg(x, i)
	}
	for step := 1; step < limbsOf(t); step *= 2 {
		moves, old := b.isNonZero(b.and(amount, b.i32(64*step))), x
		x = b.fromLimbs(t, func(i int) value { return b.choose(moves, limb(old, i+direction*step), limb(old, i)) })
	}
	forth, back := pick(op == ir.OpShl, ir.OpShl, ir.OpLShr), pick(op == ir.OpShl, ir.OpLShr, ir.OpShl)
	within := b.and(amount, b.i32(63))
	by, rest := b.zext(within, ir.I64), b.zext(b.xor(within, b.i32(63)), ir.I64)
	return b.fromLimbs(t, func(i int) value {
		if b.is(by, 0) {
			return limb(x, i)
		}
		entering := b.binary(back, b.binary(back, limb(x, i+direction), b.Const(ir.I64, 1)), rest)
		return b.or(b.binary(forth, limb(x, i), by), entering)
	})
}

func (b *builder) wideCompare(pred ir.Pred, x, y value) value {
	result := b.icmp(unsigned(pred), b.Arg(x, 0), b.Arg(y, 0))
	for i, n := 1, limbsOf(b.Type(x)); i < n; i++ {
		xi, yi := b.Arg(x, i), b.Arg(y, i)
		here := b.icmp(pick(i == n-1, pred, unsigned(pred)), xi, yi)
		switch pred {
		case ir.EQ:
			result = b.and(result, here)
		case ir.NE:
			result = b.or(result, here)
		default:
			result = b.choose(b.icmp(ir.EQ, xi, yi), result, here)
		}
	}
	return result
}

// wideDivide is long division, a bit of the quotient each time round.
func (b *builder) wideDivide(x, y value) (quotient, remainder value) {
	state := b.repeat([]value{x, b.like(x, 0), b.i32(b.width(x))}, func(state []value) value {
		bits, rest, steps := state[0], state[1], state[2]
		overflows := b.isNegative(rest)
		rest = b.or(b.shl(rest, 1), b.lshr(bits, b.width(x)-1))
		fits := b.or(overflows, b.icmp(ir.UGE, rest, y))
		state[0] = b.or(b.shl(bits, 1), b.zext(fits, b.Type(x)))
		state[1] = b.choose(fits, b.sub(rest, y), rest)
		state[2] = b.sub(steps, b.i32(1))
		return b.isNonZero(state[2])
	})
	return state[0], state[1]
}

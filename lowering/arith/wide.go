package arith

import "github.com/wavec-dev/wavec/internal/ir"

// Limbs are the i64 parts of a wide integer, lowest first.
type Limbs = []ir.Value

// Sum adds or subtracts, with a ripple carry.
func (e Emitter) Sum(op ir.Op, xs, ys Limbs) (sum Limbs) {
	step := func(x, y ir.Value) (result, wrapped ir.Value) {
		result = e.Binary(op, x, y)
		if n, isConstant := e.Uint(y); op == ir.OpAdd {
			return result, e.Compare(ir.ULT, result, pick(isConstant && n == 0, y, x))
		}
		return result, e.Compare(ir.ULT, x, y)
	}
	carry := e.Bool(false)
	for i, x := range xs {
		partial, first := step(x, ys[i])
		result, second := step(partial, e.Resize(carry, ir.I64, false))
		sum, carry = append(sum, result), e.or(first, second)
	}
	return sum
}

// Shift is a barrel shifter over whole limbs, and then a funnel shift between neighbours. The amount is an i32.
func (e Emitter) Shift(op ir.Op, limbs Limbs, amount ir.Value) Limbs {
	fill, left := e.Const(ir.I64, 0), op == ir.OpShl
	if op == ir.OpAShr {
		fill = e.with(ir.OpAShr, limbs[len(limbs)-1], 63)
	}
	// move combines each limb with the one that is so far behind it.
	move := func(distance int, combine func(own, other ir.Value) ir.Value) {
		moved := make(Limbs, len(limbs))
		for i, own := range limbs {
			other := fill
			if from := i + pick(left, -distance, distance); from >= 0 && from < len(limbs) {
				other = limbs[from]
			}
			moved[i] = combine(own, other)
		}
		limbs = moved
	}
	forth, back := pick(left, ir.OpShl, ir.OpLShr), pick(left, ir.OpLShr, ir.OpShl)
	if n, ok := e.Uint(amount); ok {
		if move(int(n/64), func(_, other ir.Value) ir.Value { return other }); n%64 != 0 {
			move(1, func(own, other ir.Value) ir.Value {
				entering := e.with(back, other, int(64-n%64))
				return e.or(e.with(forth, own, int(n%64)), entering)
			})
		}
		return limbs
	}
	for distance := 1; distance < len(limbs); distance *= 2 {
		moves := e.Compare(ir.NE, e.with(ir.OpAnd, amount, 64*distance), e.like(amount, 0))
		move(distance, func(own, other ir.Value) ir.Value { return e.Select(moves, other, own) })
	}
	within := e.Resize(e.with(ir.OpAnd, amount, 63), ir.I64, false)
	move(1, func(own, other ir.Value) ir.Value {
		return e.Funnel(left, pick(left, own, other), pick(left, other, own), within, 64)
	})
	return limbs
}

// CompareLimbs lets the highest limb that differs decide. Only the top one has a sign.
func (e Emitter) CompareLimbs(pred ir.Pred, xs, ys Limbs) ir.Value {
	unsigned := pick(pred.IsSigned(), pred-(ir.SGT-ir.UGT), pred)
	result := e.Compare(unsigned, xs[0], ys[0])
	for i := 1; i < len(xs); i++ {
		here := e.Compare(pick(i == len(xs)-1, pred, unsigned), xs[i], ys[i])
		if pred <= ir.NE {
			result = e.Binary(pick(pred == ir.EQ, ir.OpAnd, ir.OpOr), result, here)
		} else {
			result = e.Select(e.Compare(ir.EQ, xs[i], ys[i]), result, here)
		}
	}
	return result
}

// DivideStep is one round of restoring division, on whole integers. It moves the
// top bit of bits into the remainder, and a bit of the quotient in at the bottom.
func (e Emitter) DivideStep(bits, rest, divisor ir.Value) (newBits, newRest ir.Value) {
	t := e.Type(bits)
	overflows := e.Compare(ir.SLT, rest, e.like(rest, 0))
	rest = e.or(e.with(ir.OpShl, rest, 1), e.with(ir.OpLShr, bits, t.Bits()-1))
	fits := e.or(overflows, e.Compare(ir.UGE, rest, divisor))
	return e.or(e.with(ir.OpShl, bits, 1), e.Resize(fits, t, false)), e.Select(fits, e.Binary(ir.OpSub, rest, divisor), rest)
}

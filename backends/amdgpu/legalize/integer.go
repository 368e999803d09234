package legalize

import "github.com/wavec-dev/wavec/internal/ir"

// computeInt lowers arithmetic, a comparison or an intrinsic on integers.
func (l *lowerer) computeInt(o *operation) value {
	if o.from == ir.I1 {
		if op := booleanOps[o.Op]; op != ir.OpInvalid {
			return l.binary(op, o.x, o.y)
		}
		if o.Op == ir.OpICmp && o.Pred() <= ir.NE {
			return l.xor(l.xor(o.x, o.y), l.Bool(o.Pred() == ir.EQ))
		}
		for _, arg := range []*value{&o.x, &o.y, &o.z} {
			if *arg != ir.None {
				*arg = l.toInt(*arg)
			}
		}
	}
	return l.zext(l.intResult(o), container(o.to))
}

var booleanOps = [ir.NumOps]ir.Op{
	ir.OpAnd: ir.OpAnd, ir.OpMul: ir.OpAnd, ir.OpOr: ir.OpOr,
	ir.OpXor: ir.OpXor, ir.OpAdd: ir.OpXor, ir.OpSub: ir.OpXor,
}

func (l *lowerer) intResult(o *operation) value {
	n, x, y := o.from.Bits(), o.x, o.y
	switch o.Op {
	case ir.OpIntrinsic:
		return laneExpansionOf(o.Intrinsic())(&l.builder, o)
	case ir.OpICmp:
		signed := o.Pred().IsSigned() || l.prefersSign(x, y, n)
		return l.icmp(o.Pred(), l.extend(x, n, signed), l.extend(y, n, signed))
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		return l.lowerDivision(o)
	case ir.OpShl:
		y = l.zeroExtend(y, n)
	case ir.OpLShr, ir.OpAShr:
		x, y = l.extend(x, n, o.Op == ir.OpAShr), l.zeroExtend(y, n)
	case ir.OpAdd, ir.OpMul:
		if l.Op(y) == ir.OpInt {
			y = l.signExtend(y, n) // small negative numbers need no literal
		}
	}
	if isWord(o.from) && o.Flags != 0 && !l.IsConstant(x) && !l.IsConstant(y) {
		return l.pure(ir.Inst{Op: o.Op, Type: o.from, Flags: o.Flags}, x, y)
	}
	return l.binary(o.Op, x, y)
}

// prefersSign reports whether the n-bit x and y are cheaper to compare sign-extended.
func (b *builder) prefersSign(x, y value, n int) bool {
	isExtended := func(x value) bool { return b.signBits(x) > b.width(x)-n }
	return n < b.width(x) && b.activeBits(x) > n && isExtended(x) && (b.Op(y) == ir.OpInt || isExtended(y))
}

// extended returns the first two arguments of an intrinsic, filling their containers.
func (b *builder) extended(o *operation) (x, y value) {
	signed := o.Intrinsic().Is(ir.Signed)
	return b.extend(b.defined(o.x), o.from.Bits(), signed), b.extend(b.defined(o.y), o.from.Bits(), signed)
}

// spareBits returns by how much the arguments' container is wider than they are.
func (b *builder) spareBits(o *operation) int { return b.width(o.x) - o.from.Bits() }

func expandAbs(b *builder, o *operation) value { return b.abs(b.signExtend(o.x, o.from.Bits())) }

func (b *builder) abs(x value) value {
	switch {
	case b.leadingZeros(x) > 0:
		return x
	case b.Type(x) == ir.I32 && !b.IsConstant(x):
		return b.apply(ir.Abs, x, b.Bool(false))
	}
	return b.negateIf(x, b.signMask(x))
}

// negateIf returns -x if mask is all ones, and x if it is zero.
func (b *builder) negateIf(x, mask value) value { return b.sub(b.xor(x, mask), mask) }

func (b *builder) minMax(id ir.Intrinsic, x, y value) value {
	if b.Type(x) == ir.I32 && (!b.IsConstant(x) || !b.IsConstant(y)) {
		return b.apply(id, x, y)
	}
	return b.choose(b.icmp(id.Prefers(), x, y), x, y)
}

func expandMinMax(b *builder, o *operation) value {
	x, y := b.extended(o)
	return b.minMax(o.Intrinsic(), x, y)
}

func expandThreeWay(b *builder, o *operation) value {
	x, y := b.extended(o)
	less, t := pick(o.Intrinsic() == ir.SCmp, ir.SLT, ir.ULT), container(o.to)
	return b.choose(b.icmp(less, x, y), b.number(t, -1), b.zext(b.icmp(less, y, x), t))
}

func expandPopCount(b *builder, o *operation) value {
	x, count := b.zeroExtend(o.x, o.from.Bits()), b.i32(0)
	for i := range b.width(x) / 32 {
		count = b.add(count, b.apply(ir.Ctpop, b.word(x, i)))
	}
	return count
}

// countZeros counts the leading or trailing zeros of x, as an i32. It is -1 for zero.
func (b *builder) countZeros(x value, leading bool) value {
	words := b.width(x) / 32
	var count value
	for i := range words {
		here := b.apply(pick(leading, ir.AMDFfbh, ir.AMDFfbl), b.word(x, pick(leading, words-1-i, i)))
		if i > 0 {
			// The count within a word is below 32, or all ones.
			here = b.apply(ir.UMin, count, b.or(here, b.i32(32*i)))
		}
		count = here
	}
	return count
}

func expandCountZeros(b *builder, o *operation) value {
	x, leading := o.x, o.Intrinsic() == ir.Ctlz
	if leading {
		x = b.shl(x, b.spareBits(o))
	}
	count := b.countZeros(x, leading)
	if zeroIsPoison := b.is(o.y, 1); zeroIsPoison {
		return count
	}
	return b.apply(ir.UMin, count, b.i32(o.from.Bits()))
}

func expandReverse(b *builder, o *operation) value {
	const reverseBytes, reverseLowBytes = 0x00010203, 0x0c0c0001 // selectors of v_perm_b32
	permute := func(word value, selector int) value { return b.apply(ir.AMDPerm, b.i32(0), word, b.i32(selector)) }
	if o.from == ir.I16 && o.Intrinsic() == ir.ByteSwap {
		return permute(o.x, reverseLowBytes)
	}
	last := b.width(o.x)/32 - 1
	reversed := b.fromWords(b.Type(o.x), func(i int) value {
		if o.Intrinsic() == ir.ByteSwap {
			return permute(b.word(o.x, last-i), reverseBytes)
		}
		return b.apply(ir.BitReverse, b.word(o.x, last-i))
	})
	return b.lshr(reversed, b.spareBits(o))
}

func expandFunnel(b *builder, o *operation) value {
	n, left := o.from.Bits(), o.Intrinsic() == ir.FShl
	x, y := b.defined(o.x), b.defined(o.y)
	if n == 32 && b.Op(o.z) != ir.OpInt {
		switch {
		case !left:
			return b.apply(ir.FShr, x, y, o.z)
		case x == y:
			return b.apply(ir.FShr, x, y, b.neg(o.z))
		}
		return b.apply(ir.FShr, b.lshr(x, 1), b.apply(ir.FShr, x, y, b.i32(1)), b.not(o.z))
	}
	amount := b.and(o.z, b.like(x, n-1))
	if n&(n-1) != 0 {
		_, amount = b.divide(b.zeroExtend(o.z, n), b.like(x, n))
	}
	if c, ok := b.Uint(amount); ok && isWord(o.from) {
		return b.funnelWords(x, y, pick(left, n-int(c), int(c)))
	}
	if n <= 16 {
		both := b.or(b.shl(x, n), b.zeroExtend(y, n))
		if left {
			return b.lshr(b.binary(ir.OpShl, both, amount), n)
		}
		return b.binary(ir.OpLShr, both, amount)
	}
	return b.arith().Funnel(left, x, b.zeroExtend(y, n), amount, n)
}

// funnelWords returns the low half of high:low shifted right by at most its width.
func (b *builder) funnelWords(high, low value, shift int) value {
	words := b.width(low) / 32
	word := func(i int) value { return b.word(pick(i < words, low, high), i%words) }
	return b.fromWords(b.Type(low), func(i int) value {
		if i += shift / 32; shift%32 == 0 {
			return word(i)
		}
		return b.apply(ir.FShr, word(i+1), word(i), b.i32(shift%32))
	})
}

func expandCheckedSum(b *builder, o *operation) value {
	spare := b.spareBits(o)
	result, overflows := b.arith().CheckedSum(o.Intrinsic(), b.shl(o.x, spare), b.shl(o.y, spare))
	o.second = overflows
	return b.lshr(result, spare)
}

func expandCheckedProduct(b *builder, o *operation) value {
	x, y := b.extended(o)
	n, signed := o.from.Bits(), o.Intrinsic().Is(ir.Signed)
	t := container(ir.Int(2 * n))
	product := b.mul(b.resize(x, t, signed), b.resize(y, t, signed))
	o.second = b.icmp(ir.NE, product, b.extend(product, n, signed))
	return product
}

// expandSaturating works at the top of the container, where that saturates too.
func expandSaturating(b *builder, o *operation) value {
	id, spare := o.Intrinsic(), b.spareBits(o)
	x, y := b.shl(o.x, spare), b.shl(o.y, spare)
	if b.Type(x) == ir.I32 {
		return b.binary(rightShift(id.Is(ir.Signed)), b.apply(id, x, y), b.i32(spare))
	}
	return b.lshr(b.arith().Saturate(id, x, y), spare)
}

func expandSaturatingShift(b *builder, o *operation) value {
	spare := b.spareBits(o)
	return b.lshr(b.arith().Saturate(o.Intrinsic(), b.shl(o.x, spare), b.zeroExtend(o.y, o.from.Bits())), spare)
}

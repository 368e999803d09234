package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

// A division is remembered, as the remainder often follows the quotient.
type division struct {
	x, y                value
	signed              bool
	quotient, remainder value
}

func (l *lowerer) lowerDivision(o *operation) value {
	signed := o.Op == ir.OpSDiv || o.Op == ir.OpSRem
	x, y := l.extend(l.defined(o.x), o.from.Bits(), signed), l.extend(l.defined(o.y), o.from.Bits(), signed)
	d := &l.lastDivision
	if d.x != x || d.y != y || d.signed != signed || l.IsConstant(o.v) {
		*d = division{x: x, y: y, signed: signed}
		d.quotient, d.remainder = pick(signed, (*builder).divideSigned, (*builder).divide)(&l.builder, x, y)
	}
	return pick(o.Op == ir.OpUDiv || o.Op == ir.OpSDiv, d.quotient, d.remainder)
}

// floatDivisionBits is the width up to which a quotient estimated in single
// precision is never too large, and at most one too small.
const floatDivisionBits = 22

// divide is unsigned division.
func (b *builder) divide(x, y value) (quotient, remainder value) {
	t := b.Type(x)
	if isWide(t) {
		return b.wideDivide(x, y)
	}
	active := max(b.activeBits(x), b.activeBits(y))
	c, isConstant := b.Uint(y)
	switch {
	case isConstant && c&(c-1) == 0:
		return b.lshr(x, bits.TrailingZeros64(c)), b.and(x, b.Const(t, c-1))
	case t == ir.I64 && active <= 32:
		return b.divideLowHalves(x, y)
	case isConstant:
		quotient = b.divideByConstant(x, c)
	case active <= floatDivisionBits:
		quotient = b.divideAsFloats(x, y)
	case t == ir.I32:
		return b.correct(x, y, b.mulHigh(x, b.refineReciprocal(y, b.reciprocal32(y)), false))
	default:
		return b.divide64(x, y)
	}
	return quotient, b.sub(x, b.mul(quotient, y))
}

func (b *builder) divideLowHalves(x, y value) (quotient, remainder value) {
	quotient, remainder = b.divide(b.low(x), b.low(y))
	return b.zext(quotient, ir.I64), b.zext(remainder, ir.I64)
}

func (b *builder) divideSigned(x, y value) (quotient, remainder value) {
	if b.leadingZeros(x) > 0 && b.leadingZeros(y) > 0 {
		return b.divide(x, y)
	}
	if c, ok := b.Int(y); ok && c != 0 {
		quotient = b.divideBySignedConstant(x, c)
		return quotient, b.sub(x, b.mul(quotient, y))
	}
	quotient, remainder = b.divide(b.magnitude(x), b.magnitude(y))
	return b.negateIf(quotient, b.signMask(b.xor(x, y))), b.negateIf(remainder, b.signMask(x))
}

// magnitude returns |x|, in a form that shows if a shorter division will do.
func (b *builder) magnitude(x value) value {
	needed := b.width(x) + 1 - b.signBits(x)
	switch {
	case b.Type(x) == ir.I64 && needed <= 32:
		return b.zext(b.magnitude(b.low(x)), ir.I64)
	case needed <= floatDivisionBits:
		return b.zeroExtend(b.abs(x), needed)
	}
	return b.abs(x)
}

// mulHigh returns the high half of a product.
func (b *builder) mulHigh(x, y value, signed bool) value {
	if b.Type(x) == ir.I32 {
		return b.apply(pick(signed, ir.SMulHi, ir.UMulHi), x, y)
	}
	high := b.Arg(b.mul(b.zext(x, ir.I128), b.zext(y, ir.I128)), 1)
	if signed {
		high = b.sub(b.sub(high, b.and(b.signMask(x), y)), b.and(b.signMask(y), x))
	}
	return high
}

// roundedUpInverse returns 2^p / d rounded up and cut to 64 bits, and by how
// much its product with d exceeds 2^p. d is not a power of two.
func roundedUpInverse(d uint64, p int) (multiplier, excess uint64) {
	var high, low uint64 = 0, 1 << p
	if p >= 64 {
		high = uint64(1) << (p - 64) % d
	}
	quotient, remainder := bits.Div64(high, low, d)
	return quotient + 1, d - remainder
}

// divideByConstant multiplies by a rounded-up inverse, after Granlund and
// Montgomery: with 2^p / d, an excess of at most 2^(p-n) is harmless to n bits.
func (b *builder) divideByConstant(x value, d uint64) value {
	t, width, active := b.Type(x), b.width(x), b.activeBits(x)
	if d>>(width-1) != 0 {
		return b.zext(b.icmp(ir.UGE, x, b.Const(t, d)), t)
	}
	length := bits.Len64(d)
	for shift := range length {
		if multiplier, excess := roundedUpInverse(d, width+shift); bits.Len64(excess-1) <= width+shift-active {
			return b.lshr(b.mulHigh(x, b.Const(t, multiplier), false), shift)
		}
	}
	// The multiplier needs one more bit than there is; adding x stands for it.
	multiplier, _ := roundedUpInverse(d, width+length)
	high := b.mulHigh(x, b.Const(t, multiplier), false)
	return b.lshr(b.add(b.lshr(b.sub(x, high), 1), high), length-1)
}

func (b *builder) divideBySignedConstant(x value, divisor int64) value {
	t, width, d := b.Type(x), b.width(x), uint64(pick(divisor < 0, -divisor, divisor))
	var quotient value
	if d&(d-1) == 0 {
		shift := bits.TrailingZeros64(d)
		quotient = b.ashr(b.add(x, b.lshr(b.signMask(x), width-shift)), shift)
	} else {
		shift := 0
		multiplier, excess := roundedUpInverse(d, width)
		for bits.Len64(excess-1) > shift+1 {
			shift++
			multiplier, excess = roundedUpInverse(d, width+shift)
		}
		high := b.mulHigh(x, b.Const(t, multiplier), true)
		if multiplier>>(width-1) != 0 {
			high = b.add(high, x)
		}
		quotient = b.add(b.ashr(high, shift), b.lshr(x, width-1))
	}
	if divisor < 0 {
		return b.neg(quotient)
	}
	return quotient
}

func (b *builder) divideAsFloats(x, y value) value {
	fx, fy := b.cast(ir.OpUIToFP, x, ir.F32), b.cast(ir.OpUIToFP, y, ir.F32)
	estimate := b.apply(ir.FTrunc, b.fmul(fx, b.apply(ir.AMDRcpIFlag, fy)))
	isShort := b.fcmp(ir.FOGE, b.fma(b.fneg(estimate), fy, fx), fy)
	return b.add(b.cast(ir.OpFPToUI, estimate, ir.I32), b.zext(isShort, ir.I32))
}

// reciprocal32 returns a little less than 2^32 / y.
func (b *builder) reciprocal32(y value) value {
	inverse := b.apply(ir.AMDRcpIFlag, b.cast(ir.OpUIToFP, y, ir.F32))
	return b.cast(ir.OpFPToUI, b.fmul(inverse, b.f32(0x1p32-512)), ir.I32)
}

// reciprocal64 returns a little less than 2^64 / y.
func (b *builder) reciprocal64(y value) value {
	fy := b.fma(b.cast(ir.OpUIToFP, b.high(y), ir.F32), b.f32(0x1p32), b.cast(ir.OpUIToFP, b.low(y), ir.F32))
	inverse := b.fmul(b.apply(ir.AMDRcp, fy), b.f32(0x1p64-0x1p42))
	high := b.apply(ir.FTrunc, b.fmul(inverse, b.f32(0x1p-32)))
	return b.join(b.cast(ir.OpFPToUI, b.fma(high, b.f32(-0x1p32), inverse), ir.I32), b.cast(ir.OpFPToUI, high, ir.I32))
}

// refineReciprocal takes a Newton step, which doubles the good bits.
func (b *builder) refineReciprocal(y, estimate value) value {
	return b.add(estimate, b.mulHigh(estimate, b.mul(b.neg(y), estimate), false))
}

// correct finishes a division whose quotient is at most two too small.
func (b *builder) correct(x, y, estimate value) (quotient, remainder value) {
	quotient, remainder = estimate, b.sub(x, b.mul(estimate, y))
	for range 2 {
		isShort := b.icmp(ir.UGE, remainder, y)
		quotient = b.choose(isShort, b.add(quotient, b.like(x, 1)), quotient)
		remainder = b.choose(isShort, b.sub(remainder, y), remainder)
	}
	return quotient, remainder
}

// divide64 takes the long way only if an operand needs more than 32 bits.
func (b *builder) divide64(x, y value) (quotient, remainder value) {
	both := func(quotient, remainder value) []value { return []value{quotient, remainder} }
	results := b.branch(b.isNonZero(b.or(b.high(x), b.high(y))), func() []value {
		inverse := b.refineReciprocal(y, b.refineReciprocal(y, b.reciprocal64(y)))
		return both(b.correct(x, y, b.mulHigh(x, inverse, false)))
	}, func() []value {
		return both(b.divideLowHalves(x, y))
	})
	return results[0], results[1]
}

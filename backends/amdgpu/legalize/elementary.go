package legalize

import (
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Exponentials, logarithms and sines, on half and float. None is correctly
// rounded, so the steps and constants are those that LLVM's code uses.

// single is the bits of a float.
type single uint32

func (b *builder) single(bits single) value { return b.Const(ir.F32, uint64(bits)) }

// A base describes e or ten.
type base struct {
	log2High, log2Low   single // their sum is its binary logarithm
	underflow, overflow single // exponents past which the power is zero or infinite
	// Below denormal, an approximate power adds shift to its exponent and
	// multiplies by unshift.
	denormal, shift, unshift single

	logOf2                float64
	logOf2High, logOf2Low single
}

var (
	baseE = base{
		log2High: 0x3fb8aa3b, log2Low: 0x32a5705f, underflow: 0xc2ce8ed0, overflow: 0x42b17218,
		denormal: 0xc2aeac50, shift: 0x42800000, unshift: 0x114b4ea4,
		logOf2: math.Ln2, logOf2High: 0x3f317217, logOf2Low: 0x3377d1cf,
	}
	base10 = base{
		log2High: 0x40549a78, log2Low: 0x33979a37, underflow: 0xc23369f4, overflow: 0x421a209b,
		denormal: 0xc217b818, shift: 0x42000000, unshift: 0x0a4fb11f,
		logOf2: math.Ln2 / math.Ln10, logOf2High: 0x3e9a209a, logOf2Low: 0x3284fbcf,
	}
)

// preciseProduct returns x * (high + low) as a rounded product and its error.
func (b *builder) preciseProduct(x value, high, low single) (product, err value) {
	product = b.fmul(x, b.single(high))
	return product, b.fma(x, b.single(low), b.fma(x, b.single(high), b.fneg(product)))
}

func expandExp(b *builder, o *operation) value {
	x, base := o.x, pick(o.Intrinsic() == ir.Exp, &baseE, &base10)
	switch {
	case o.Intrinsic() == ir.Exp2:
		return b.exp2(x)
	case o.Has(ir.ApproxFunc):
		return b.approximateExp(x, base)
	case o.from == ir.F16:
		return b.inSingle(x, ir.None, func(x, _ value) value { return b.apply(ir.AMDExp2, b.fmul(x, b.single(base.log2High))) })
	}
	product, err := b.preciseProduct(x, base.log2High, base.log2Low)
	whole := b.apply(ir.Rint, product)
	power := b.apply(ir.AMDExp2, b.fadd(b.fsub(product, whole), err))
	power = b.apply(ir.Ldexp, power, b.cast(ir.OpFPToSI, whole, ir.I32))
	power = b.choose(b.fcmp(ir.FOLT, x, b.single(base.underflow)), b.f32(0), power)
	if o.Has(ir.NoInfs) {
		return power
	}
	return b.choose(b.fcmp(ir.FOGT, x, b.single(base.overflow)), b.f32(math.Inf(1)), power)
}

func (b *builder) exp2(x value) value {
	if b.Type(x) == ir.F16 || b.flushF32 {
		return b.apply(ir.AMDExp2, x)
	}
	isTiny := b.compareWith(ir.FOLT, x, -126)
	return b.scaleIf(isTiny, b.apply(ir.AMDExp2, b.fadd(x, b.choose(isTiny, b.f32(64), b.f32(0)))), -64)
}

func (b *builder) approximateExp(x value, base *base) value {
	power := func(x value) value {
		times := func(factor single) value {
			return b.apply(ir.AMDExp2, b.fmul(x, b.floatLike(x, float64(math.Float32frombits(uint32(factor))))))
		}
		if base == &base10 {
			const log2High, log2Low = 0x40549000, 0x3a2784bc
			return b.fmul(times(log2High), times(log2Low))
		}
		return times(base.log2High)
	}
	if b.flushF32 || b.Type(x) == ir.F16 {
		return power(x)
	}
	isTiny := b.fcmp(ir.FOLT, x, b.single(base.denormal))
	result := power(b.choose(isTiny, b.fadd(x, b.single(base.shift)), x))
	return b.choose(isTiny, b.fmul(result, b.single(base.unshift)), result)
}

func expandLog(b *builder, o *operation) value {
	const scale = 32
	isTiny := b.Bool(false)
	if o.from == ir.F32 {
		isTiny = b.isBelowNormal(o.x)
	}
	log, logOf2 := b.apply(ir.AMDLog, b.scaleIf(isTiny, o.x, scale)), 1.0
	if o.Intrinsic() != ir.Log2 {
		base := pick(o.Intrinsic() == ir.Log, &baseE, &base10)
		logOf2 = base.logOf2
		switch isApproximate := o.from == ir.F16 || o.Has(ir.ApproxFunc); {
		case isApproximate && b.is(isTiny, 0):
			return b.fmul(log, b.floatLike(log, logOf2))
		case isApproximate:
			return b.fma(log, b.f32(logOf2), b.choose(isTiny, b.f32(-scale*logOf2), b.f32(0)))
		}
		scaled := b.fadd(b.preciseProduct(log, base.logOf2High, base.logOf2Low))
		log = b.choose(b.compareWith(ir.FOLT, b.fabs(log), math.Inf(1)), scaled, log)
	}
	if b.is(isTiny, 0) {
		return log
	}
	return b.fsub(log, b.choose(isTiny, b.f32(scale*logOf2), b.f32(0)))
}

// expandTrig converts to turns, which is what the instructions take.
func expandTrig(b *builder, o *operation) value {
	return b.apply(pick(o.Intrinsic() == ir.Sin, ir.AMDSin, ir.AMDCos), b.fmul(o.x, b.floatLike(o.x, 0.5/math.Pi)))
}

// expandPow has the hardware's power of |x|, and adds the cases that it lacks.
func expandPow(b *builder, o *operation) value {
	return b.inSingle(o.x, o.y, func(x, y value) value {
		size := b.fabs(x)
		isTiny := b.isBelowNormal(size)
		log := b.fsub(b.apply(ir.AMDLog, b.scaleIf(isTiny, size, 32)), b.choose(isTiny, b.f32(32), b.f32(0)))
		power := b.exp2(b.apply(ir.AMDFMulLegacy, y, log))
		isWhole := func(y value) value { return b.fcmp(ir.FOEQ, b.apply(ir.FTrunc, y), y) }
		isOdd := b.and(isWhole(y), b.not(isWhole(b.fmul(y, b.f32(0.5)))))
		const negativeFinite = 0x18 // classes
		isComplex := b.and(b.call(ir.AMDClass, ir.I1, x, b.i32(negativeFinite)), b.not(isWhole(y)))
		return b.choose(isComplex, b.quietNaN(ir.F32), b.choose(isOdd, b.apply(ir.CopySign, power, x), power))
	})
}

// expandPowi squares and multiplies.
func expandPowi(b *builder, o *operation) value {
	n := b.resize(b.signExtend(b.toInt(o.y), b.width(b.Arg(o.v, 1))), ir.I32, true)
	return b.inSingle(o.x, ir.None, func(x, _ value) value {
		one := b.floatLike(x, 1)
		step := func(state []value) value {
			power, square, bits := state[0], state[1], state[2]
			if isOdd := b.zext(bits, ir.I1); !b.is(isOdd, 0) {
				state[0] = b.choose(isOdd, pick(power == one, square, b.fmul(power, square)), power)
			}
			state[1], state[2] = b.fmul(square, square), b.lshr(bits, 1)
			return b.isNonZero(state[2])
		}
		state := []value{one, x, b.abs(b.defined(n))}
		if b.Op(state[2]) == ir.OpInt {
			for !b.is(state[2], 0) {
				step(state)
			}
		} else {
			state = b.repeat(state, step)
		}
		return b.choose(b.isNegative(n), b.divideFloats(one, state[0]), state[0])
	})
}

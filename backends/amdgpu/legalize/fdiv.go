package legalize

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// Division, remainder and square root. Where a result need not be correctly
// rounded, the steps are those that LLVM takes, so that the bits agree.

// oneULP is an error of one unit in the last place, in Inst.ULPs.
const oneULP = 4

func (l *lowerer) lowerFDiv(o *operation) value {
	x, y := o.x, o.y
	c, _ := l.knownFloat(x)
	isUnit := math.Abs(c) == 1
	// quotient makes x / y of the reciprocal of y.
	quotient := func(reciprocal func(value) value) value {
		switch c {
		case 1:
			return reciprocal(y)
		case -1:
			return reciprocal(l.fneg(y))
		}
		return l.arithmetic(ir.OpFMul, o.Flags, x, reciprocal(y))
	}
	if root := l.fusedRoot(o); root != ir.None && isUnit {
		if root = l.reciprocalRoot(root, o.Has(ir.ApproxFunc)); c < 0 {
			return l.fneg(root)
		}
		return root
	}
	mayBeOff := o.from == ir.F32 && o.ULPs >= oneULP && !o.Has(ir.ApproxFunc)
	// A product can double the error of a reciprocal, and is itself rounded.
	mayMultiply := mayBeOff && o.ULPs >= 5*oneULP/2
	switch inverse, isExact := l.knownInverse(y); {
	case inverse != ir.None && (isExact || o.Has(ir.AllowReciprocal)):
		return l.arithmetic(ir.OpFMul, o.Flags, x, inverse)
	case mayBeOff && (isUnit || o.Has(ir.AllowReciprocal)):
		return quotient(l.scaledReciprocal)
	case mayMultiply && l.flushF32:
		return l.fastDivide(x, y)
	case mayMultiply:
		scaled := l.fmul(l.mantissa(x), l.reciprocal(l.mantissa(y)))
		return l.apply(ir.Ldexp, scaled, l.sub(l.exponent(x), l.exponent(y)))
	case o.from == ir.F64 && o.Has(ir.ApproxFunc):
		return l.approximateDivide(x, y)
	case o.Has(ir.ApproxFunc), o.from == ir.F16 && (isUnit || o.Has(ir.AllowReciprocal)):
		return quotient(l.reciprocal)
	case o.from == ir.F16:
		return l.divideHalves(x, y)
	}
	return l.divideFloats(x, y)
}

// divideFloats rounds the quotient of floats or doubles correctly.
func (b *builder) divideFloats(x, y value) value {
	switch {
	case b.Type(x) == ir.F32 && b.flushF32:
		return b.divideMantissas(x, y)
	case b.Type(x) == ir.F32 && b.dynamicF32: // the conversions follow the mode, and rounding twice does no harm
		return b.resizeFloat(b.divideExactly(b.resizeFloat(x, ir.F64), b.resizeFloat(y, ir.F64)), ir.F32)
	}
	return b.divideExactly(x, y)
}

// knownInverse returns 1/y if y is constant and both are normal.
func (b *builder) knownInverse(y value) (inverse value, isExact bool) {
	c, ok := b.knownNormal(y)
	if !ok {
		return ir.None, false
	}
	inverse = b.floatLike(y, 1/c)
	if _, ok := b.knownNormal(inverse); !ok {
		return ir.None, false
	}
	mantissa, _ := math.Frexp(math.Abs(c))
	return inverse, mantissa == 0.5
}

func (b *builder) reciprocal(y value) value {
	if inverse, _ := b.knownInverse(y); inverse != ir.None {
		return inverse
	}
	return b.apply(ir.AMDRcp, y)
}

// scaledReciprocal is good to one ulp even for denormals, which the instruction flushes.
func (b *builder) scaledReciprocal(y value) value {
	if b.flushF32 {
		return b.reciprocal(y)
	}
	return b.apply(ir.Ldexp, b.reciprocal(b.mantissa(y)), b.neg(b.exponent(y)))
}

// fastDivide is good to 2.5 ulps without denormals. It scales a divisor whose
// reciprocal would be one.
func (b *builder) fastDivide(x, y value) value {
	if c, ok := b.knownNormal(y); ok && math.Abs(c) <= 0x1p96 {
		return b.fmul(x, b.reciprocal(y))
	}
	scale := b.choose(b.compareWith(ir.FOGT, b.fabs(y), 0x1p96), b.f32(0x1p-32), b.f32(1))
	return b.fmul(scale, b.fmul(x, b.reciprocal(b.fmul(y, scale))))
}

// refinedReciprocal improves the hardware's estimate by Newton steps.
func (b *builder) refinedReciprocal(y value) value {
	r := b.apply(ir.AMDRcp, y)
	for range pick(b.Type(y) == ir.F64, 2, 1) {
		r = b.fma(b.fma(b.fneg(y), r, b.floatLike(y, 1)), r, r)
	}
	return r
}

// estimateQuotient returns the terms of the last step of a division: x / y
// is residual*reciprocal + quotient, correctly rounded.
func (b *builder) estimateQuotient(x, y value) (residual, reciprocal, quotient value) {
	reciprocal = b.refinedReciprocal(y)
	quotient = b.fmul(x, reciprocal)
	if b.Type(x) == ir.F32 {
		quotient = b.fma(b.fma(b.fneg(y), quotient, x), reciprocal, quotient)
	}
	return b.fma(b.fneg(y), quotient, x), reciprocal, quotient
}

func (b *builder) approximateDivide(x, y value) value { return b.fma(b.estimateQuotient(x, y)) }

func (b *builder) divideExactly(x, y value) value {
	denominator := b.apply(ir.AMDDivScaled, x, y, b.Bool(false))
	numerator := b.apply(ir.AMDDivScaled, x, y, b.Bool(true))
	needsScaling := b.call(ir.AMDDivScaleFlag, ir.I1, numerator)
	residual, reciprocal, quotient := b.estimateQuotient(numerator, denominator)
	return b.apply(ir.AMDDivFixup, b.apply(ir.AMDDivFmas, residual, reciprocal, quotient, needsScaling), y, x)
}

// divideMantissas is exact where denormals are flushed: divideExactly would
// need them for its residuals, and these are never so small.
func (b *builder) divideMantissas(x, y value) value {
	quotient := b.approximateDivide(b.mantissa(x), b.mantissa(y))
	return b.apply(ir.AMDDivFixup, b.apply(ir.Ldexp, quotient, b.sub(b.exponent(x), b.exponent(y))), y, x)
}

func (b *builder) divideHalves(x, y value) value {
	const signAndExponent = -1 << 23
	quotient := b.inSingle(x, y, func(x, y value) value {
		r := b.apply(ir.AMDRcp, y)
		q := b.fmul(x, r)
		q = b.fma(b.fma(b.fneg(y), q, x), r, q)
		nudge := b.and(b.toInt(b.fmul(b.fma(b.fneg(y), q, x), r)), b.i32(signAndExponent))
		return b.fadd(b.bitcast(nudge, ir.F32), q)
	})
	return b.apply(ir.AMDDivFixup, quotient, y, x)
}

// frem takes off the greatest y * 2^n that fits, which is exact, until y does not.
func (b *builder) frem(x, y value) value {
	if pick(b.Type(x) == ir.F64, b.flushF64 || b.dynamicF64, b.flushF32 || b.dynamicF32) {
		x = b.apply(ir.Canonicalize, x)
	}
	size, step := b.fabs(x), b.fabs(y)
	isValid := b.and(b.compareWith(ir.FOLT, size, math.Inf(1)), b.compareWith(ir.FOGT, step, 0))
	rest := b.repeatIf(b.and(isValid, b.fcmp(ir.FOGE, size, step)), []value{size}, func(state []value) value {
		rest := state[0]
		n := b.sub(b.exponent(rest), b.exponent(step))
		n = b.sub(n, b.zext(b.fcmp(ir.FOLT, b.mantissa(rest), b.mantissa(step)), ir.I32))
		state[0] = b.fsub(rest, b.apply(ir.Ldexp, step, n))
		return b.fcmp(ir.FOGE, state[0], step)
	})[0]
	return b.choose(isValid, b.apply(ir.CopySign, rest, x), b.quietNaN(b.Type(x)))
}

// fusedRoot returns z if o divides by sqrt(z) and may use the reciprocal root.
func (l *lowerer) fusedRoot(o *operation) value {
	divisor := l.Arg(o.v, 1)
	mayFuse := func(in *ir.Inst) bool {
		return in.Has(ir.AllowContract) && (o.from != ir.F32 || in.Has(ir.ApproxFunc) || in.ULPs >= oneULP)
	}
	if root := l.Inst(divisor); root.Intrinsic() != ir.Sqrt || root.Type.Scalar() != o.from ||
		!mayFuse(root) || !mayFuse(&o.Inst) || l.uses[divisor] > 1 {
		return ir.None
	}
	return l.scalars(l.Arg(divisor, 0))[slices.Index(l.scalars(divisor), o.y)]
}

func (b *builder) reciprocalRoot(x value, approximate bool) value {
	switch t := b.Type(x); {
	case t == ir.F64:
		// One step of third order corrects the estimate, and leaves infinity and zero alone.
		root := b.apply(ir.AMDRsq, x)
		err := b.fma(b.fmul(b.choose(b.isZeroOrInfinity(x), root, x), b.fneg(root)), root, b.float(t, 1))
		return b.fma(b.fmul(err, root), b.fma(err, b.float(t, 0.375), b.float(t, 0.5)), root)
	case t == ir.F16 || approximate:
		return b.apply(ir.AMDRsq, x)
	}
	isTiny := b.isBelowNormal(x)
	return b.scaleIf(isTiny, b.apply(ir.AMDRsq, b.scaleIf(isTiny, x, 24)), 12)
}

// isZeroOrInfinity tests for the numbers that are their own roots.
func (b *builder) isZeroOrInfinity(x value) value {
	const classes = 0x260
	return b.call(ir.AMDClass, ir.I1, x, b.i32(classes))
}

// mayBeDenormal reports whether the float x can be a denormal that counts.
func (b *builder) mayBeDenormal(x value) bool {
	in := b.Inst(x)
	return !b.flushF32 && in.Op != ir.OpFPExt && in.Intrinsic() != ir.AMDFrexpMant
}

// isBelowNormal tests for the floats that must be scaled for instructions that flush.
func (b *builder) isBelowNormal(x value) value {
	if !b.mayBeDenormal(x) {
		return b.Bool(false)
	}
	return b.compareWith(ir.FOLT, x, 0x1p-126)
}

func expandSqrt(b *builder, o *operation) value {
	x := o.x
	switch {
	case o.from == ir.F64:
		return b.exactRoot(x, 0x1p-767, 128, b.newtonRoot)
	case o.from == ir.F16, o.Has(ir.ApproxFunc), o.ULPs >= oneULP && !b.mayBeDenormal(x):
		return b.apply(ir.AMDSqrt, x)
	case o.ULPs >= 2*oneULP:
		isTiny := b.isBelowNormal(x)
		return b.scaleIf(isTiny, b.apply(ir.AMDSqrt, b.scaleIf(isTiny, x, 32)), -16)
	}
	return b.exactRoot(x, 0x1p-96, 16, pick(b.flushF32 || b.dynamicF32, b.newtonRoot, b.nearestRoot))
}

// exactRoot scales a tiny x by 4^n for root, and lets zeros and infinity by.
func (b *builder) exactRoot(x value, tiny float64, n int, root func(value) value) value {
	isTiny := b.compareWith(ir.FOLT, x, tiny)
	x = b.scaleIf(isTiny, x, 2*n)
	return b.choose(b.isZeroOrInfinity(x), x, b.scaleIf(isTiny, root(x), -n))
}

// newtonRoot refines the root and half its reciprocal together.
func (b *builder) newtonRoot(x value) value {
	half, estimate := b.floatLike(x, 0.5), b.apply(ir.AMDRsq, x)
	root, slope := b.fmul(x, estimate), b.fmul(estimate, half)
	err := b.fma(b.fneg(slope), root, half)
	root, slope = b.fma(root, err, root), b.fma(slope, err, slope)
	for range pick(b.Type(x) == ir.F64, 2, 1) {
		root = b.fma(b.fma(b.fneg(root), root, x), slope, root)
	}
	return root
}

// nearestRoot picks the best of the hardware's root and its two neighbours.
func (b *builder) nearestRoot(x value) value {
	root := b.apply(ir.AMDSqrt, x)
	neighbour := func(step int) (candidate, residual value) {
		candidate = b.bitcast(b.add(b.toInt(root), b.i32(step)), ir.F32)
		return candidate, b.fma(b.fneg(candidate), root, x)
	}
	below, belowResidual := neighbour(-1)
	above, aboveResidual := neighbour(1)
	best := b.choose(b.compareWith(ir.FOLE, belowResidual, 0), below, root)
	return b.choose(b.compareWith(ir.FOGT, aboveResidual, 0), above, best)
}

func expandFastDivide(b *builder, o *operation) value { return b.fastDivide(o.x, o.y) }

func expandDivScale(b *builder, o *operation) value {
	scaled := b.apply(ir.AMDDivScaled, o.x, o.y, o.z)
	o.second = b.call(ir.AMDDivScaleFlag, ir.I1, scaled)
	return scaled
}

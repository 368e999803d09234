package legalize

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// The IR's division and square root are correctly rounded, unless a flag or !fpmath
// relaxes them. OpenCL's may be off by 2.5 and 3 ulps in single precision, and by more
// than half an ulp in half precision. Its fma and ldexp are exact, so those two can
// correct a result: one Newton-Raphson step brings it within an ulp, and the remainders
// then choose between it and its neighbours.

// The errors that OpenCL allows, in the quarters of an ulp of ir.Inst.ULPs.
const divisionULPs, rootULPs = 10, 12

// needsCorrecting reports whether the driver's result could be worse than in allows.
func needsCorrecting(in *ir.Inst, driverULPs uint8) bool {
	t := in.Type.Scalar()
	return (t == ir.F32 || t == ir.F16) && in.ULPs < driverULPs && in.Flags&(ir.ApproxFunc|ir.AllowReciprocal) == 0
}

func (l *Legalizer) std(std spec.Std, args ...ir.Value) ir.Value {
	return l.b.Std(std, l.typeOf(args[0]), ir.Void, args...)
}

func (l *Legalizer) driverDivide(x, y ir.Value) ir.Value {
	return l.b.Emit(ir.Inst{Op: ir.OpFDiv, Type: l.typeOf(x), ULPs: divisionULPs}, x, y)
}

// remainder returns x - y*z, rounded once.
func (l *Legalizer) remainder(x, y, z ir.Value) ir.Value {
	return l.std(spec.StdFma, l.b.Emit(ir.Inst{Op: ir.OpFNeg, Type: l.typeOf(y)}, y), z, x)
}

func (l *Legalizer) logb(x ir.Value) ir.Value {
	return l.b.Std(spec.StdIlogb, l.typeOf(x).WithScalar(ir.I32), ir.Void, x)
}

// unscale returns x / 2^n.
func (l *Legalizer) unscale(x, n ir.Value) ir.Value {
	return l.std(spec.StdLdexp, x, l.sub(l.like(n, 0), n))
}

// neighbour returns the float that lies some steps above the positive x.
func (l *Legalizer) neighbour(x, steps ir.Value) ir.Value {
	return l.fromBits(l.add(l.bitsOf(x), steps), l.typeOf(x))
}

func (l *Legalizer) isBelowInfinity(x ir.Value) ir.Value {
	return l.compare(ir.FOLT, x, l.like(x, l.formatOf(x).infinity))
}

func (l *Legalizer) isPositiveFinite(x ir.Value) ir.Value {
	return l.and(l.compare(ir.FOGT, x, l.like(x, 0)), l.isBelowInfinity(x))
}

// asSingle converts halves to floats, which have enough bits that rounding twice does no harm.
func (l *Legalizer) asSingle(x ir.Value) ir.Value {
	return l.cast(ir.OpFPExt, x, l.typeOf(x).WithScalar(ir.F32))
}

func (l *Legalizer) correctedQuotient(dividend, divisor ir.Value) ir.Value {
	x, y := l.asSingle(dividend), l.asSingle(divisor)
	absX, absY := l.std(spec.StdFabs, x), l.std(spec.StdFabs, y)
	logX, logY := l.logb(absX), l.logb(absY)
	a, b, scale := l.unscale(absX, logX), l.unscale(absY, logY), l.sub(logX, logY) // a and b lie in [1, 2)

	reciprocal := l.driverDivide(l.like(b, l.formatOf(b).power(0)), b)
	q := l.binary(ir.OpFMul, a, reciprocal)
	q = l.std(spec.StdLdexp, l.std(spec.StdFma, l.remainder(a, q, b), reciprocal, q), scale)

	// The choice is made after scaling, so that a subnormal is not rounded twice.
	rest := l.remainder(a, l.unscale(q, scale), b)
	other := l.neighbour(q, l.choose(l.compare(ir.FOGT, rest, l.like(rest, 0)), l.like(scale, 1), l.ones(l.typeOf(scale))))
	otherRest := l.remainder(a, l.unscale(other, scale), b)
	isCloser := l.compare(ir.FOLT, l.std(spec.StdFabs, otherRest), l.std(spec.StdFabs, rest))
	q = l.choose(l.and(isCloser, l.isBelowInfinity(q)), other, q)

	signs := l.fromBits(l.xor(l.bitsOf(x), l.bitsOf(y)), l.typeOf(x))
	q = l.choose(l.and(l.isPositiveFinite(absX), l.isPositiveFinite(absY)), l.std(spec.StdCopysign, q, signs), l.driverDivide(x, y))
	return l.cast(ir.OpFPTrunc, q, l.typeOf(dividend))
}

// correctedRoot ends with Tuckerman's test: s is the nearest root of a if s*below < a <= s*above.
func (l *Legalizer) correctedRoot(square ir.Value) ir.Value {
	x := l.asSingle(square)
	scale := l.shift(ir.OpAShr, l.logb(x), 1)
	a, zero := l.unscale(x, l.add(scale, scale)), l.like(x, 0) // a lies in [1, 4)

	s := l.std(spec.StdSqrt, a)
	s = l.binary(ir.OpFAdd, s, l.driverDivide(l.remainder(a, s, s), l.binary(ir.OpFAdd, s, s)))

	below, above := l.neighbour(s, l.ones(l.typeOf(scale))), l.neighbour(s, l.like(scale, 1))
	root := l.choose(l.compare(ir.FOLE, l.remainder(a, below, s), zero), below, s)
	root = l.choose(l.compare(ir.FOGT, l.remainder(a, above, s), zero), above, root)

	root = l.choose(l.isPositiveFinite(x), l.std(spec.StdLdexp, root, scale), l.std(spec.StdSqrt, x))
	return l.cast(ir.OpFPTrunc, root, l.typeOf(square))
}

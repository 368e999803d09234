package legalize

import (
	"cmp"
	"math"

	"github.com/x448/float16"

	"github.com/wavec-dev/wavec/internal/ir"
)

// float returns x, rounded to the type t.
func (b *builder) float(t ir.Type, x float64) value {
	switch t {
	case ir.F16:
		return b.Const(t, uint64(float16.Fromfloat32(float32(x))))
	case ir.F32:
		return b.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return b.Const(t, math.Float64bits(x))
}

func (b *builder) f32(x float64) value { return b.float(ir.F32, x) }

// floatLike returns x in the type of y.
func (b *builder) floatLike(y value, x float64) value { return b.float(b.Type(y), x) }

// knownFloat returns the value of a constant.
func (b *builder) knownFloat(x value) (float64, bool) {
	switch in := b.Inst(x); {
	case in.Op != ir.OpFloat:
		return 0, false
	case in.Type == ir.F16:
		return float64(float16.Frombits(uint16(in.Aux)).Float32()), true
	case in.Type == ir.F32:
		return float64(math.Float32frombits(uint32(in.Aux))), true
	default:
		return math.Float64frombits(in.Aux), true
	}
}

// quietNaN returns the NaN that the hardware makes.
func (b *builder) quietNaN(t ir.Type) value {
	return b.Const(t, pick[uint64](t == ir.F16, 0x7e00, pick[uint64](t == ir.F32, 0x7fc00000, 0x7ff8<<48)))
}

func (b *builder) arithmetic(op ir.Op, flags ir.Flags, x, y value) value {
	return b.pure(ir.Inst{Op: op, Type: b.Type(x), Flags: flags}, x, y)
}

func (b *builder) fadd(x, y value) value   { return b.arithmetic(ir.OpFAdd, 0, x, y) }
func (b *builder) fsub(x, y value) value   { return b.arithmetic(ir.OpFSub, 0, x, y) }
func (b *builder) fmul(x, y value) value   { return b.arithmetic(ir.OpFMul, 0, x, y) }
func (b *builder) fma(x, y, z value) value { return b.apply(ir.FMA, x, y, z) }
func (b *builder) fabs(x value) value      { return b.apply(ir.FAbs, x) }

func (b *builder) fneg(x value) value {
	switch in := b.Inst(x); in.Op {
	case ir.OpFloat:
		return b.Const(in.Type, in.Aux^1<<(in.Type.Bits()-1))
	case ir.OpFNeg:
		return b.Arg(x, 0)
	default:
		return b.pure(ir.Inst{Op: ir.OpFNeg, Type: in.Type}, x)
	}
}

func (b *builder) fcmp(pred ir.Pred, x, y value) value {
	if pred == ir.FFalse || pred == ir.FTrue {
		return b.Bool(pred == ir.FTrue)
	}
	return b.pure(ir.Inst{Op: ir.OpFCmp, Sub: uint8(pred), Type: ir.I1}, x, y)
}

// compareWith compares x with a constant.
func (b *builder) compareWith(pred ir.Pred, x value, y float64) value {
	return b.fcmp(pred, x, b.floatLike(x, y))
}

// scaleIf multiplies x by 2^n if cond holds.
func (b *builder) scaleIf(cond, x value, n int) value {
	if b.is(cond, 0) {
		return x
	}
	return b.apply(ir.Ldexp, x, b.choose(cond, b.i32(n), b.i32(0)))
}

// computeFloat lowers arithmetic, a comparison or an intrinsic on floats.
func (l *lowerer) computeFloat(o *operation) value {
	if o.from != ir.BF16 {
		return l.floatResult(o)
	}
	const sign = 0x8000
	switch id := o.Intrinsic(); {
	case o.Op == ir.OpFNeg:
		return l.xor(o.x, l.i32(sign))
	case id == ir.FAbs:
		return l.and(o.x, l.i32(sign-1))
	case id == ir.CopySign:
		return l.or(l.and(o.x, l.i32(sign-1)), l.and(o.y, l.i32(sign)))
	}
	if packed := l.packedBFloat(cmp.Or(packedOps[o.Op], packedFormOf(o.Intrinsic()))); packed != ir.NotIntrinsic {
		return l.computeBFloats(packed, o.Op, []value{o.x, o.y, o.z}[:len(l.Args(o.v))])
	}
	for i, arg := range l.Args(o.v) {
		if operand := [...]*value{&o.x, &o.y, &o.z}[i]; l.Type(arg).Scalar() == ir.BF16 {
			*operand = l.fromBFloat(*operand)
		}
	}
	o.from, o.ULPs = ir.F32, 0
	result := l.floatResult(o)
	if o.Intrinsic() == ir.FMA && !o.Has(ir.ApproxFunc) {
		result = l.breakFalseTie(result, o.x, o.y, o.z)
	}
	if o.to == ir.BF16 {
		return l.toBFloat(result)
	}
	return result
}

// breakFalseTie takes the float sum = x*y + z of bfloats. If rounding put it
// halfway between two bfloats, it moves one step towards the exact value.
func (b *builder) breakFalseTie(sum, x, y, z value) value {
	const halfway = 0x8000
	product, bits := b.fsub(sum, z), b.toInt(sum)
	err := b.fadd(b.fma(x, y, b.fneg(product)), b.fsub(z, b.fsub(sum, product)))
	isFalseTie := b.and(b.icmp(ir.EQ, b.zeroExtend(bits, 16), b.i32(halfway)), b.compareWith(ir.FONE, err, 0))
	step := b.or(b.signMask(b.xor(bits, b.toInt(err))), b.i32(1))
	return b.bitcast(b.choose(isFalseTie, b.add(bits, step), bits), ir.F32)
}

func (l *lowerer) floatResult(o *operation) value {
	switch o.Op {
	case ir.OpIntrinsic:
		return laneExpansionOf(o.Intrinsic())(&l.builder, o)
	case ir.OpFNeg:
		return l.fneg(o.x)
	case ir.OpFCmp:
		return l.fcmp(o.Pred(), o.x, o.y)
	case ir.OpFDiv:
		return l.lowerFDiv(o)
	case ir.OpFRem:
		return l.inSingle(o.x, o.y, l.frem)
	case ir.OpFAdd, ir.OpFSub:
		if fused := l.fuse(o); fused != ir.None {
			return fused
		}
	}
	return l.arithmetic(o.Op, o.Flags, o.x, o.y)
}

// fuse turns a sum with a product of its block into an fma, if both allow it.
// Like LLVM, it takes the product with fewer uses where there are two. The
// terms are floats, or pairs of halves in an i32.
func (l *lowerer) fuse(o *operation) value {
	if !o.Has(ir.AllowContract) || l.IsConstant(o.v) {
		return ir.None
	}
	t := l.Type(o.x)
	fma := ir.Inst{Op: ir.OpIntrinsic, Type: t, Flags: o.Flags, Aux: uint64(pick(t == ir.I32, ir.PackedFMA, ir.FMA))}
	x1, x2, first := l.factors(o.x)
	y1, y2, second := l.factors(o.y)
	switch {
	case first && (!second || l.uses[l.Arg(o.v, 0)] <= l.uses[l.Arg(o.v, 1)]):
		return l.pure(fma, x1, x2, l.negatedIf(o.Op == ir.OpFSub, o.y))
	case second:
		return l.pure(fma, l.negatedIf(o.Op == ir.OpFSub, y1), y2, o.x)
	}
	return ir.None
}

// factors matches a product of this block that may be fused, or its negation.
func (b *builder) factors(term value) (x, y value, ok bool) {
	negated := b.Op(term) == ir.OpFNeg || b.negatedPair(term) != ir.None
	if negated {
		term = b.Arg(term, 0)
	}
	in := b.Inst(term)
	if in.Op != ir.OpFMul && in.Intrinsic() != ir.PackedFMul || !in.Has(ir.AllowContract) || in.Block != b.Block {
		return ir.None, ir.None, false
	}
	return b.negatedIf(negated, b.Arg(term, 0)), b.Arg(term, 1), true
}

func (b *builder) negatedIf(negate bool, x value) value {
	switch {
	case !negate:
		return x
	case b.Type(x) == ir.I32:
		return b.negatePair(x)
	}
	return b.fneg(x)
}

// inSingle computes with halves as floats, and with other types as they are.
func (b *builder) inSingle(x, y value, compute func(x, y value) value) value {
	if b.Type(x) != ir.F16 {
		return compute(x, y)
	}
	if y != ir.None && b.Type(y) == ir.F16 {
		y = b.widenHalf(y)
	}
	return b.cast(ir.OpFPTrunc, compute(b.widenHalf(x), y), ir.F16)
}

func (b *builder) widenHalf(x value) value {
	if b.Type(x) != ir.F16 {
		return x
	}
	if c, ok := b.knownFloat(x); ok && !math.IsNaN(c) && (c == 0 || math.Abs(c) >= 0x1p-14) {
		return b.f32(c)
	}
	return b.cast(ir.OpFPExt, x, ir.F32)
}

func keepFloat(b *builder, o *operation) value {
	id, args := o.Intrinsic(), []value{o.x, o.y, o.z}[:len(b.Args(o.v))]
	t := pick(o.to == ir.I1, ir.I1, o.from)
	return b.pure(ir.Inst{Op: ir.OpIntrinsic, Type: t, Flags: o.Flags, Aux: uint64(cmp.Or(synonymOf(id), id))}, args...)
}

func expandFloatMinMax(b *builder, o *operation) value {
	id := o.Intrinsic()
	switch {
	case o.Has(ir.NoNaNs):
	case id == ir.Minimum || id == ir.Maximum:
		return b.choose(b.fcmp(ir.FORD, o.x, o.y), keepFloat(b, o), b.quietNaN(o.from))
	default:
		o.x, o.y = b.quiet(o.x), b.quiet(o.y)
	}
	return keepFloat(b, o)
}

// quiet makes sure that x is no signalling NaN, for which the minimum and
// maximum instructions would give NaN.
func (b *builder) quiet(x value) value {
	if b.isQuiet(x, knownDepth) {
		return x
	}
	return b.apply(ir.Canonicalize, x)
}

func (b *builder) isQuiet(x value, depth int) bool {
	if c, ok := b.knownFloat(x); ok {
		return !math.IsNaN(c)
	}
	in := b.Inst(x)
	switch id := in.Intrinsic(); {
	case in.Has(ir.NoNaNs):
		return true
	case depth == 0:
		return false
	case in.Op == ir.OpFNeg, id == ir.FAbs, id == ir.CopySign:
		return b.isQuiet(b.Arg(x, 0), depth-1)
	case in.Op == ir.OpSelect:
		return b.isQuiet(b.Arg(x, 1), depth-1) && b.isQuiet(b.Arg(x, 2), depth-1)
	}
	return in.Op.IsBinary() || in.Op == ir.OpIntrinsic || in.Op.IsCast() && in.Op != ir.OpBitcast
}

// round rounds halfway cases away from zero.
func (b *builder) round(x value) value {
	whole := b.apply(ir.FTrunc, x)
	step := b.choose(b.compareWith(ir.FOGE, b.fabs(b.fsub(x, whole)), 0.5), b.floatLike(x, 1), b.floatLike(x, 0))
	return b.fadd(whole, b.apply(ir.CopySign, step, x))
}

func expandRound(b *builder, o *operation) value { return b.round(o.x) }

func expandRoundToInt(b *builder, o *operation) value {
	if id := o.Intrinsic(); id == ir.Lround || id == ir.Llround {
		return b.floatToInt(b.round(o.x), o.to, true)
	}
	return b.floatToInt(b.apply(ir.Rint, o.x), o.to, true)
}

func expandLdexp(b *builder, o *operation) value {
	n := b.signExtend(b.toInt(o.y), b.width(b.Arg(o.v, 1)))
	if b.Type(n) != ir.I32 {
		n = b.zext(b.minMax(ir.SMax, b.minMax(ir.SMin, n, b.like(n, math.MaxInt32)), b.like(n, math.MinInt32)), ir.I32)
	}
	return b.inSingle(o.x, n, func(x, n value) value { return b.apply(ir.Ldexp, x, n) })
}

func expandExponent(b *builder, o *operation) value { return b.exponent(b.widenHalf(o.x)) }

func expandFrexp(b *builder, o *operation) value {
	t := container(b.Module.Types.Member(o.Type, 1).Scalar())
	o.second = b.resize(b.exponent(b.widenHalf(o.x)), t, true)
	return b.mantissa(o.x)
}

// knownNormal returns the value of a constant that no denormal mode changes.
func (b *builder) knownNormal(x value) (float64, bool) {
	c, ok := b.knownFloat(x)
	return c, ok && math.Abs(c) >= pick(b.Type(x) == ir.F16, 0x1p-14, 0x1p-126) && !math.IsInf(c, 0)
}

// mantissa returns x scaled into [0.5, 1).
func (b *builder) mantissa(x value) value {
	if c, ok := b.knownNormal(x); ok {
		c, _ = math.Frexp(c)
		return b.floatLike(x, c)
	}
	return b.apply(ir.AMDFrexpMant, x)
}

func (b *builder) exponent(x value) value {
	if c, ok := b.knownNormal(x); ok {
		_, n := math.Frexp(c)
		return b.i32(n)
	}
	return b.call(ir.AMDFrexpExp, ir.I32, x)
}

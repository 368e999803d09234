package legalize

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// format describes the bits of an IEEE float.
type format struct {
	fraction int
	infinity uint64
}

func (l *Legalizer) formatOf(x ir.Value) format {
	switch l.typeOf(x).Scalar() {
	case ir.F16:
		return format{10, 0x7c00}
	case ir.BF16:
		return format{7, 0xff << 7}
	case ir.F32:
		return format{23, 0xff << 23}
	case ir.F64:
		return format{52, 0x7ff << 52}
	}
	l.b.Refuse("OpenCL's SPIR-V has no floats but half, float and double")
	return format{}
}

// power returns the bits of two to the n, or of infinity if that is too large.
func (f format) power(n int) uint64 {
	bias := f.infinity >> f.fraction / 2
	return min(bias+uint64(n), f.infinity>>f.fraction) << f.fraction
}

func (l *Legalizer) floatIntrinsic(in ir.Inst, args []ir.Value) ir.Value {
	id, t, x := in.Intrinsic(), in.Type, args[0]
	switch id {
	case ir.Lround, ir.Llround:
		return l.cast(ir.OpFPToSI, l.call(ir.Round, x), t)
	case ir.Lrint, ir.Llrint:
		return l.cast(ir.OpFPToSI, l.call(ir.Rint, x), t)
	case ir.MinNum, ir.MaxNum, ir.Minimum, ir.Maximum, ir.MinimumNum, ir.MaximumNum:
		return l.extremum(in, x, args[1])
	case ir.Canonicalize:
		return l.binary(ir.OpFMul, x, l.like(x, l.formatOf(x).power(0)))
	case ir.Ldexp:
		return l.b.Std(spec.StdLdexp, t, ir.Void, x, l.exponent(args[1], t))
	case ir.Powi:
		if l.typeOf(args[1]).Bits() > 32 {
			l.b.Refuse("the exponent of @llvm.powi can have at most 32 bits")
		}
		return l.b.Std(spec.StdPown, t, ir.Void, x, l.exponent(args[1], t))
	case ir.Frexp:
		fraction, exponent := l.frexp(x)
		return l.compose(t, fraction, l.resize(exponent, l.m.Types.Member(t, 1).Bits(), true))
	case ir.IsFPClass:
		mask, _ := l.b.Uint(args[1])
		return l.classify(x, mask)
	}
	return l.saturatedInteger(x, t, id == ir.FPToSISat)
}

// exponent returns n as an i32 for each lane of t.
func (l *Legalizer) exponent(n ir.Value, t ir.Type) ir.Value {
	if l.typeOf(n).Bits() > 32 {
		const limit = 1 << 16 // past any float's range
		n = l.call(ir.SMax, l.call(ir.SMin, n, l.like(n, limit)), l.not(l.like(n, limit)))
	}
	return l.b.Broadcast(l.resize(n, 32, true), t)
}

func (l *Legalizer) frexp(x ir.Value) (fraction, exponent ir.Value) {
	t := l.typeOf(x)
	ints := t.WithScalar(ir.I32)
	if isIllegalVector(t) {
		exponents := make([]ir.Value, t.Lanes())
		fraction = l.gather(t, func(i int) (lane ir.Value) {
			lane, exponents[i] = l.frexp(l.member(x, i))
			return lane
		})
		return fraction, l.compose(ints, exponents...)
	}
	access := ir.Inst{Op: ir.OpAlloca, Type: ir.Ptr(machine.Private), Aux: uint64(ints)}
	access.SetAlign(l.m.AlignOf(ints))
	slot := l.emit(access, l.b.Word(1))
	return l.b.Std(spec.StdFrexp, t, ints, x, slot), l.read(access, ints, slot, 0)
}

// extremum orders the zeros, which fmin and fmax need not.
func (l *Legalizer) extremum(in ir.Inst, x, y ir.Value) ir.Value {
	id, plain, merge := in.Intrinsic(), spec.StdFmin, ir.OpOr
	if id == ir.MaxNum || id == ir.Maximum || id == ir.MaximumNum {
		plain, merge = spec.StdFmax, ir.OpAnd
	}
	if (id == ir.MinimumNum || id == ir.MaximumNum) && !in.Has(ir.NoNaNs) { // fmin and fmax need not pass over a signalling NaN
		x = l.choose(l.compare(ir.FUNO, x, x), y, x)
		y = l.choose(l.compare(ir.FUNO, y, y), x, y)
	}
	result := l.b.Std(plain, in.Type, ir.Void, x, y)
	if !in.Has(ir.NoSignedZeros) {
		equals := l.fromBits(l.binary(merge, l.bitsOf(x), l.bitsOf(y)), in.Type)
		result = l.choose(l.compare(ir.FOEQ, x, y), equals, result)
	}
	if id != ir.Minimum && id != ir.Maximum {
		return result
	}
	return l.choose(l.compare(ir.FUNO, x, y), l.binary(ir.OpFAdd, x, y), result)
}

// classify tests the bits of x: each class of is.fpclass is a range of them.
func (l *Legalizer) classify(x ir.Value, mask uint64) ir.Value {
	f, bits := l.formatOf(x), l.bitsOf(x)
	sign, normal := uint64(1)<<(l.typeOf(x).Bits()-1), uint64(1)<<f.fraction
	quiet := f.infinity | normal>>1
	result := l.b.Zero(l.typeOf(x).WithScalar(ir.I1))
	test := func(class int, from, below uint64) {
		if mask>>class&1 != 0 {
			result = l.or(result, l.compare(ir.ULT, l.sub(bits, l.like(bits, from)), l.like(bits, below-from)))
		}
	}
	starts := [...]uint64{0, 1, normal, f.infinity, f.infinity + 1} // of zero, subnormals, normals, infinity, NaNs
	for i := range 4 {
		test(6+i, starts[i], starts[i+1])
		test(5-i, sign+starts[i], sign+starts[i+1])
	}
	for _, side := range [...]uint64{0, sign} {
		test(0, side+f.infinity+1, side+quiet)
		test(1, side+quiet, side+sign)
	}
	return result
}

func (l *Legalizer) saturatedInteger(x ir.Value, t ir.Type, signed bool) ir.Value {
	f, zero := l.formatOf(x), l.like(x, 0)
	op, least, limit, low := ir.OpFPToUI, l.b.Zero(t), f.power(t.Bits()), zero
	if signed {
		op, least, limit = ir.OpFPToSI, l.signBit(t), f.power(t.Bits()-1)
		low = l.like(x, limit|1<<(l.typeOf(x).Bits()-1))
	}
	above, below := l.compare(ir.FOGE, x, l.like(x, limit)), l.compare(ir.FOLE, x, low)
	inside := l.choose(l.or(l.or(above, below), l.compare(ir.FUNO, x, x)), zero, x)
	return l.choose(above, l.not(least), l.choose(below, least, l.cast(op, inside, t)))
}

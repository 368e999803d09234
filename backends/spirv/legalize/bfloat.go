package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// SPV_KHR_bfloat16 moves and converts such numbers, but does no arithmetic on them.

func (l *Legalizer) isBFloat(v ir.Value) bool { return l.typeOf(v).Scalar() == ir.BF16 }

func (l *Legalizer) computesOnBFloat(in *ir.Inst, args []ir.Value) bool {
	isArithmetic := ir.OpFAdd <= in.Op && in.Op <= ir.OpFNeg || in.Op == ir.OpFCmp ||
		in.Intrinsic().Is(ir.Lanewise) && in.Intrinsic() != ir.IsFPClass && !in.Type.IsAggregate()
	return isArithmetic && slices.ContainsFunc(args, l.isBFloat)
}

// promoteBFloat computes on floats, but changes a sign in the bits, as a NaN's payload requires.
func (l *Legalizer) promoteBFloat(in ir.Inst, args []ir.Value) ir.Value {
	const sign = 1 << 15
	t := in.Type
	masked := func(x ir.Value, mask uint64) ir.Value {
		return l.and(l.bitsOf(x), l.b.Const(t.WithScalar(ir.I16), mask))
	}
	switch {
	case in.Op == ir.OpFNeg:
		return l.fromBits(l.xor(l.bitsOf(args[0]), l.b.Const(t.WithScalar(ir.I16), sign)), t)
	case in.Intrinsic() == ir.FAbs:
		return l.fromBits(masked(args[0], sign-1), t)
	case in.Intrinsic() == ir.CopySign:
		return l.fromBits(l.or(masked(args[0], sign-1), masked(args[1], sign)), t)
	}
	promoted := slices.Clone(args)
	for i, arg := range promoted {
		if l.isBFloat(arg) {
			promoted[i] = l.asSingle(arg)
		}
	}
	if t.Scalar() == ir.BF16 {
		in.Type = t.WithScalar(ir.F32)
	}
	return l.cast(ir.OpFPTrunc, l.emit(in, promoted...), t)
}

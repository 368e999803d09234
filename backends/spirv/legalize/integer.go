package legalize

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
)

// isIllegalInt reports whether SPIR-V has no integers of t's width. It has no arithmetic on i1.
func isIllegalInt(t ir.Type) bool { return t.IsInt() && t.Bits() != machine.Container(t.Bits()) }

// promote extends illegal integers to the next width that SPIR-V has.
func (l *Legalizer) promote(x ir.Value, signed bool) ir.Value {
	return l.resize(x, machine.Container(l.typeOf(x).Bits()), signed)
}

func (l *Legalizer) integer(v ir.Value, op ir.Op, x, y ir.Value) ir.Value {
	t := l.typeOf(x)
	switch {
	case !isIllegalInt(t):
		return v
	case machine.IsWide(t):
		return l.wideBinary(op, x, y)
	case op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor:
		return v
	}
	signed := op == ir.OpSDiv || op == ir.OpSRem || op == ir.OpAShr
	return l.resize(l.binary(op, l.promote(x, signed), l.promote(y, signed)), t.Bits(), false)
}

func (l *Legalizer) comparison(v ir.Value, pred ir.Pred, x, y ir.Value) ir.Value {
	switch t := l.typeOf(x); {
	case t.IsPtr(): // OpPtrEqual needs 1.4, and has no order
		return l.compare(pred, l.bitsOf(x), l.bitsOf(y))
	case machine.IsWide(t):
		return l.arith().CompareLimbs(pred, l.limbs(x, pred.IsSigned()), l.limbs(y, pred.IsSigned()))
	case isIllegalInt(t) && (pred.IsSigned() || t.Bits() == 1 && pred != ir.EQ && pred != ir.NE):
		return l.compare(pred, l.promote(x, pred.IsSigned()), l.promote(y, pred.IsSigned()))
	}
	return v
}

func (l *Legalizer) conversion(v ir.Value, op ir.Op, x ir.Value, to ir.Type) ir.Value {
	from := l.typeOf(x)
	switch op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return l.changeWidth(v, op, x, to)
	case ir.OpBitcast:
		return l.legaliseBitcast(v, x, to)
	case ir.OpAddrSpaceCast:
		return l.legaliseAddrSpaceCast(v, x, to)
	case ir.OpPtrToInt:
		if to != l.size { // null is converted too: a device chooses its bits
			return l.resize(l.bitsOf(x), to.Bits(), false)
		}
		return v
	case ir.OpIntToPtr:
		if from != l.size {
			return l.fromBits(l.resize(x, l.size.Bits(), false), to)
		}
	}
	switch {
	case machine.IsWide(from) || machine.IsWide(to):
		l.b.Refuse("SPIR-V cannot convert between floats and integers of more than 64 bits")
	case isIllegalInt(from):
		return l.cast(op, l.promote(x, op == ir.OpSIToFP), to)
	case isIllegalInt(to):
		return l.resize(l.cast(op, x, to.WithScalar(ir.Int(machine.Container(to.Bits())))), to.Bits(), false)
	}
	return v
}

func (l *Legalizer) changeWidth(v ir.Value, op ir.Op, x ir.Value, to ir.Type) ir.Value {
	from := l.typeOf(x)
	switch {
	case machine.IsWide(from) || machine.IsWide(to):
		return l.wideResize(x, to, op == ir.OpSExt)
	case from.Bits() == 1 && op == ir.OpSExt:
		return l.choose(x, l.ones(to), l.b.Zero(to))
	case from.Bits() == 1:
		return l.choose(x, l.b.Const(to, 1), l.b.Zero(to))
	case to.Bits() == 1:
		return l.compare(ir.NE, l.and(x, l.like(x, 1)), l.like(x, 0))
	case op == ir.OpSExt && (isIllegalInt(from) || isIllegalInt(to)):
		width := machine.Container(to.Bits())
		gap := width - from.Bits()
		return l.resize(l.shift(ir.OpAShr, l.shift(ir.OpShl, l.resize(x, width, false), gap), gap), to.Bits(), false)
	}
	return v
}

func (l *Legalizer) promoteSwitch(v ir.Value) {
	t := l.typeOf(l.b.Arg(v, 0))
	if machine.IsWide(t) {
		l.b.Refuse("SPIR-V has no switch on more than 64 bits")
	}
	if t == ir.I1 {
		x := l.promote(l.b.Arg(v, 0), false)
		l.b.SetArg(v, 0, x)
	}
}

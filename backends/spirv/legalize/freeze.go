package legalize

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Core SPIR-V has no freeze, and an undefined value may differ at each use. So the backward
// slice of each freeze is made unable to give poison, and the freeze is dropped.

// findFrozen marks those instructions, and drops their poison-generating flags.
func (l *Legalizer) findFrozen() {
	f := l.b.Func
	l.frozen, l.stack = l.frozen[:0], l.stack[:0]
	for v := range f.Instructions {
		if f.Op(v) == ir.OpFreeze {
			l.stack = append(l.stack, v)
		}
	}
	if len(l.stack) > 0 {
		l.frozen = dense.Zeroed(l.frozen, f.NumValues())
	}
	for len(l.stack) > 0 {
		v := dense.Pop(&l.stack)
		if f.Inst(v).Block == ir.NoBlock || l.frozen[v] || f.HasEffect(v) || f.Op(v) == ir.OpLoad {
			continue
		}
		l.frozen[v] = true
		f.Inst(v).Flags &^= ir.MayPoison
		l.stack = append(l.stack, f.ResolveArgs(v)...)
	}
}

func (l *Legalizer) isFrozen(v ir.Value) bool { return int(v) < len(l.frozen) && l.frozen[v] }

// shiftsTooFar reports whether v is a shift that a driver would fold to an undefined value.
func (l *Legalizer) shiftsTooFar(v ir.Value) bool {
	if op := l.b.Op(v); op != ir.OpShl && op != ir.OpLShr && op != ir.OpAShr {
		return false
	}
	count, fixed := l.b.Uint(l.b.Arg(v, 1))
	return fixed && count >= uint64(l.typeOf(v).Bits())
}

// defineOutOfRange gives a shift or a conversion a value where its operand is out of range.
func (l *Legalizer) defineOutOfRange(v ir.Value) ir.Value {
	switch in := *l.b.Inst(v); in.Op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		count := l.clampBelow(l.b.Arg(v, 1), in.Type.Bits())
		l.b.SetArg(v, 1, count)
	case ir.OpFPToUI, ir.OpFPToSI:
		return l.saturatedInteger(l.b.Arg(v, 0), in.Type, in.Op == ir.OpFPToSI)
	}
	return v
}

// clampBelow returns x if that is less than limit, and else some number that is.
func (l *Legalizer) clampBelow(x ir.Value, limit int) ir.Value {
	switch n, ok := l.b.Uint(x); {
	case ok && n < uint64(limit):
		return x
	case limit&(limit-1) == 0:
		return l.and(x, l.like(x, uint64(limit-1)))
	}
	return l.call(ir.UMin, x, l.like(x, uint64(limit-1)))
}

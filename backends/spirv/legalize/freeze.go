package legalize

import (
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Core SPIR-V has no freeze, and an undefined value may differ at each use. So
// all that a freeze is computed from is given a value for any operands.

// findFrozen marks those instructions, and takes their promises away.
func (l *Legalizer) findFrozen() {
	f := l.b.Func
	l.frozen, l.stack = l.frozen[:0], l.stack[:0]
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			if f.Op(v) == ir.OpFreeze {
				l.stack = append(l.stack, v)
			}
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

// total gives a shift or a conversion a value where its operand is out of range.
func (l *Legalizer) total(v ir.Value) ir.Value {
	switch in := *l.b.Inst(v); in.Op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		count := l.below(l.b.Arg(v, 1), in.Type.Bits())
		l.b.SetArg(v, 1, count)
	case ir.OpFPToUI, ir.OpFPToSI:
		return l.saturatedInteger(l.b.Arg(v, 0), in.Type, in.Op == ir.OpFPToSI)
	}
	return v
}

// below returns x if that is less than limit, and else some number that is.
func (l *Legalizer) below(x ir.Value, limit int) ir.Value {
	switch n, ok := l.b.Uint(x); {
	case ok && n < uint64(limit):
		return x
	case limit&(limit-1) == 0:
		return l.and(x, l.like(x, uint64(limit-1)))
	}
	return l.call(ir.UMin, x, l.like(x, uint64(limit-1)))
}

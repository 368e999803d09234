package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// conditions computes an i1 as a lane mask or, if it is uniform, in SCC.
type conditions struct{ *valueMap }

func (s *Selector) maskLogic(v ir.Value, in *ir.Inst) {
	x, y := s.f.Arg(v, 0), s.f.Arg(v, 1)
	switch {
	case in.Op == ir.OpAnd:
		s.setResult(v, s.onMasks(mir.MaskAnd, s.operand(x), s.operand(y)))
	case in.Op == ir.OpOr:
		s.setResult(v, s.onMasks(mir.MaskOr, s.operand(x), s.operand(y)))
	case in.Op != ir.OpXor:
		s.unsupported()
	case s.word(y) == ones && s.f.IsConstant(y):
		s.setResult(v, s.onMasks(mir.MaskNot, s.operand(x)))
	default:
		s.setResult(v, s.onMasks(mir.MaskXor, s.operand(x), s.operand(y)))
	}
}

// activeBits returns cond with the bits of inactive lanes clear.
func (cs *conditions) activeBits(cond ir.Value) mir.Operand {
	in := cs.f.Inst(cond)
	isVectorCompare := in.Op == ir.OpFCmp && in.Pred() != ir.FTrue || in.Op == ir.OpICmp && !cs.comparesScalars(cond)
	switch {
	case in.Block == cs.block && isVectorCompare:
		return cs.operand(cond)
	case in.Op == ir.OpInt && in.Aux != 0:
		return cs.inBank(mir.SGPR, cs.execWords()...)
	}
	if bare, negated := cs.withoutNot(cond); negated {
		return cs.onMasks(mir.MaskAndNot, cs.m.Exec(), cs.operand(bare))
	}
	return cs.onMasks(mir.MaskAnd, cs.operand(cond), cs.m.Exec())
}

func (cs *conditions) execWords() []word {
	start := len(cs.words)
	cs.appendWords(cs.m.Exec())
	return cs.words[start:]
}

// setSCC puts a uniform condition in SCC. Only SCC's next reader may rely on it.
func (cs *conditions) setSCC(cond ir.Value) {
	if cs.f.Op(cond) == ir.OpICmp && cs.comparesScalars(cond) {
		cs.scalarCompare(cond)
		return
	}
	cs.onMasks(mir.MaskAnd, cs.operand(cond), cs.m.Exec())
}

func (s *Selector) choose(v ir.Value, in *ir.Inst) {
	cond, negated := s.withoutNot(s.f.Arg(v, 0))
	x, y := s.f.Arg(v, 1+index(negated)), s.f.Arg(v, 2-index(negated))
	a, b := s.wordsOf(x), s.wordsOf(y)
	scalar := !s.Facts.Divergent(cond) && s.allScalar(a...) && s.allScalar(b...)
	switch {
	case s.f.Type(cond) != ir.I1 || len(a) > 2:
		s.unsupported()
	case in.Type == ir.I1:
		s.setResult(v, s.conds.chooseMask(cond, x, y, scalar))
	case len(a) == 2 && scalar && a[1] != b[1]:
		first, second := s.join(a...), s.join(b...)
		s.conds.setSCC(cond)
		s.setResult(v, s.op(isa.S_CSELECT_B64, first, second))
	case len(a) == 2 && !scalar && s.wideExtreme(v, cond, x, y):
	case len(a) == 2:
		s.set(v, s.conds.chooseWord(cond, a[0], b[0]), s.conds.chooseWord(cond, a[1], b[1]))
	case !scalar && s.chooseBeforeShift(v, cond, x, y):
	case in.Type == ir.F32 && !scalar:
		s.set(v, s.vectorOp(isa.V_CNDMASK_B32, y, x, cond))
	default:
		s.set(v, s.conds.chooseWord(cond, a[0], b[0]))
	}
}

func (cs *conditions) chooseWord(cond ir.Value, a, b word) word {
	if bare, negated := cs.withoutNot(cond); negated {
		cond, a, b = bare, b, a
	}
	switch {
	case a == b || b == none:
		return a
	case a == none:
		return b
	case !cs.Facts.Divergent(cond) && cs.allScalar(a, b):
		cs.setSCC(cond)
		return cs.op(isa.S_CSELECT_B32, a, b)
	}
	return cs.op(isa.V_CNDMASK_B32, b, a, cs.operand(cond))
}

func (cs *conditions) chooseMask(cond, x, y ir.Value, uniform bool) mir.Operand {
	c, a, b := cs.operand(cond), cs.operand(x), cs.operand(y)
	switch {
	case b == zero:
		return cs.onMasks(mir.MaskAnd, c, a)
	case a == zero:
		return cs.onMasks(mir.MaskAndNot, b, c)
	case a.IsConstant() && cs.f.IsConstant(x):
		return cs.onMasks(mir.MaskOr, c, b)
	case b.IsConstant() && cs.f.IsConstant(y):
		return cs.onMasks(mir.MaskOrNot, a, c)
	case uniform:
		cs.setSCC(cond)
		return cs.onMasks(mir.MaskSelect, a, b)
	}
	return cs.onMasks(mir.MaskOr, cs.onMasks(mir.MaskAnd, c, a), cs.onMasks(mir.MaskAndNot, b, c))
}

// chooseBeforeShift matches select(cond, x >> 16, constant), as in rounding to
// bfloat16, and shifts last: what stores or packs the result needs no shift.
func (s *Selector) chooseBeforeShift(v, cond, x, y ir.Value) bool {
	arms := [2]word{s.word(x), s.word(y)}
	for i, shift := range [...]ir.Value{x, y} {
		if other := arms[1-i]; s.f.Type(v) == ir.I32 && s.onlyUse(shift, ir.OpLShr) && s.word(s.f.Arg(shift, 1)) == imm(16) && other.IsConstant() && other.Val < 1<<16 {
			arms[i], arms[1-i] = s.word(s.f.Arg(shift, 0)), imm(other.Val<<16)
			s.set(v, s.binary(ir.OpLShr, s.conds.chooseWord(cond, arms[0], arms[1]), imm(16)))
			return true
		}
	}
	return false
}

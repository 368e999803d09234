package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

func (s *Selector) onMasks(op mir.MaskOp, src ...mir.Operand) mir.Operand {
	return s.op(s.m.ForMask(op), src...)
}

func (s *Selector) allLanes() mir.Operand { return s.m.Imm64(ir.Mask(s.t.WaveSize())) }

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

// withoutNot looks through the negation of a condition.
func (s *Selector) withoutNot(cond ir.Value) (bare ir.Value, negated bool) {
	if s.f.Op(cond) == ir.OpXor {
		if c, ok := s.f.Uint(s.f.Arg(cond, 1)); ok {
			return s.f.Arg(cond, 0), c != 0
		}
	}
	return cond, false
}

// activeBits returns cond with the bits of inactive lanes clear.
func (s *Selector) activeBits(cond ir.Value) mir.Operand {
	in := s.f.Inst(cond)
	isVectorCompare := in.Op == ir.OpFCmp && in.Pred() != ir.FTrue || in.Op == ir.OpICmp && !s.comparesScalars(cond)
	switch {
	case in.Block == s.block && isVectorCompare:
		return s.operand(cond)
	case in.Op == ir.OpInt && in.Aux != 0:
		return s.inBank(mir.SGPR, s.execWords()...)
	}
	if bare, negated := s.withoutNot(cond); negated {
		return s.onMasks(mir.MaskAndNot, s.m.Exec(), s.operand(bare))
	}
	return s.onMasks(mir.MaskAnd, s.operand(cond), s.m.Exec())
}

func (s *Selector) execWords() []word {
	start := len(s.words)
	s.appendWords(s.m.Exec())
	return s.words[start:]
}

// setSCC puts a uniform condition in SCC. Only SCC's next reader may rely on it.
func (s *Selector) setSCC(cond ir.Value) {
	if s.f.Op(cond) == ir.OpICmp && s.comparesScalars(cond) {
		s.scalarCompare(cond)
		return
	}
	s.onMasks(mir.MaskAnd, s.operand(cond), s.m.Exec())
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
		s.setResult(v, s.chooseMask(cond, x, y, scalar))
	case len(a) == 2 && scalar && a[1] != b[1]:
		first, second := s.join(a...), s.join(b...)
		s.setSCC(cond)
		s.setResult(v, s.op(isa.S_CSELECT_B64, first, second))
	case len(a) == 2:
		s.set(v, s.chooseWord(cond, a[0], b[0]), s.chooseWord(cond, a[1], b[1]))
	case in.Type == ir.F32 && !scalar:
		s.set(v, s.vectorOp(isa.V_CNDMASK_B32, y, x, cond))
	default:
		s.set(v, s.chooseWord(cond, a[0], b[0]))
	}
}

func (s *Selector) chooseWord(cond ir.Value, a, b word) word {
	if bare, negated := s.withoutNot(cond); negated {
		cond, a, b = bare, b, a
	}
	switch {
	case a == b || b == none:
		return a
	case a == none:
		return b
	case !s.Facts.Divergent(cond) && s.allScalar(a, b):
		s.setSCC(cond)
		return s.op(isa.S_CSELECT_B32, a, b)
	}
	return s.op(isa.V_CNDMASK_B32, b, a, s.operand(cond))
}

func (s *Selector) chooseMask(cond, x, y ir.Value, uniform bool) mir.Operand {
	c, a, b := s.operand(cond), s.operand(x), s.operand(y)
	switch {
	case b == zero:
		return s.onMasks(mir.MaskAnd, c, a)
	case a == zero:
		return s.onMasks(mir.MaskAndNot, b, c)
	case a.IsConstant() && s.f.IsConstant(x):
		return s.onMasks(mir.MaskOr, c, b)
	case b.IsConstant() && s.f.IsConstant(y):
		return s.onMasks(mir.MaskOrNot, a, c)
	case uniform:
		s.setSCC(cond)
		return s.onMasks(mir.MaskSelect, a, b)
	}
	return s.onMasks(mir.MaskOr, s.onMasks(mir.MaskAnd, c, a), s.onMasks(mir.MaskAndNot, b, c))
}

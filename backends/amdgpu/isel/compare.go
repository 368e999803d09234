package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// integerCompares is indexed by a predicate's distance from ir.EQ.
var integerCompares = [...]struct{ scalar, scalar64, vector, vector64 isa.Op }{
	0:              {isa.S_CMP_EQ_U32, isa.S_CMP_EQ_U64, isa.V_CMP_EQ_U32, isa.V_CMP_EQ_U64},
	ir.NE - ir.EQ:  {isa.S_CMP_LG_U32, isa.S_CMP_LG_U64, isa.V_CMP_NE_U32, isa.V_CMP_NE_U64},
	ir.UGT - ir.EQ: {isa.S_CMP_GT_U32, isa.Invalid, isa.V_CMP_GT_U32, isa.V_CMP_GT_U64},
	ir.UGE - ir.EQ: {isa.S_CMP_GE_U32, isa.Invalid, isa.V_CMP_GE_U32, isa.V_CMP_GE_U64},
	ir.ULT - ir.EQ: {isa.S_CMP_LT_U32, isa.Invalid, isa.V_CMP_LT_U32, isa.V_CMP_LT_U64},
	ir.ULE - ir.EQ: {isa.S_CMP_LE_U32, isa.Invalid, isa.V_CMP_LE_U32, isa.V_CMP_LE_U64},
	ir.SGT - ir.EQ: {isa.S_CMP_GT_I32, isa.Invalid, isa.V_CMP_GT_I32, isa.V_CMP_GT_I64},
	ir.SGE - ir.EQ: {isa.S_CMP_GE_I32, isa.Invalid, isa.V_CMP_GE_I32, isa.V_CMP_GE_I64},
	ir.SLT - ir.EQ: {isa.S_CMP_LT_I32, isa.Invalid, isa.V_CMP_LT_I32, isa.V_CMP_LT_I64},
	ir.SLE - ir.EQ: {isa.S_CMP_LE_I32, isa.Invalid, isa.V_CMP_LE_I32, isa.V_CMP_LE_I64},
}

var floatCompares = [ir.FTrue]byWidth{
	ir.FOEQ: {isa.V_CMP_EQ_F16, isa.V_CMP_EQ_F32, isa.V_CMP_EQ_F64},
	ir.FOGT: {isa.V_CMP_GT_F16, isa.V_CMP_GT_F32, isa.V_CMP_GT_F64},
	ir.FOGE: {isa.V_CMP_GE_F16, isa.V_CMP_GE_F32, isa.V_CMP_GE_F64},
	ir.FOLT: {isa.V_CMP_LT_F16, isa.V_CMP_LT_F32, isa.V_CMP_LT_F64},
	ir.FOLE: {isa.V_CMP_LE_F16, isa.V_CMP_LE_F32, isa.V_CMP_LE_F64},
	ir.FONE: {isa.V_CMP_LG_F16, isa.V_CMP_LG_F32, isa.V_CMP_LG_F64},
	ir.FORD: {isa.V_CMP_O_F16, isa.V_CMP_O_F32, isa.V_CMP_O_F64},
	ir.FUNO: {isa.V_CMP_U_F16, isa.V_CMP_U_F32, isa.V_CMP_U_F64},
	ir.FUEQ: {isa.V_CMP_NLG_F16, isa.V_CMP_NLG_F32, isa.V_CMP_NLG_F64},
	ir.FUGT: {isa.V_CMP_NLE_F16, isa.V_CMP_NLE_F32, isa.V_CMP_NLE_F64},
	ir.FUGE: {isa.V_CMP_NLT_F16, isa.V_CMP_NLT_F32, isa.V_CMP_NLT_F64},
	ir.FULT: {isa.V_CMP_NGE_F16, isa.V_CMP_NGE_F32, isa.V_CMP_NGE_F64},
	ir.FULE: {isa.V_CMP_NGT_F16, isa.V_CMP_NGT_F32, isa.V_CMP_NGT_F64},
	ir.FUNE: {isa.V_CMP_NEQ_F16, isa.V_CMP_NEQ_F32, isa.V_CMP_NEQ_F64},
}

// comparison is an integer compare, on low words alone where that is enough.
type comparison struct {
	pred ir.Pred
	a, b []word
}

func (cs *conditions) comparisonOf(v ir.Value) comparison {
	x, y := cs.f.Arg(v, 0), cs.f.Arg(v, 1)
	c := comparison{cs.f.Inst(v).Pred(), cs.wordsOf(x), cs.wordsOf(y)}
	switch {
	case len(c.a) == 1:
	case c.a[1] == zero && c.b[1] == zero:
		if c.a, c.b = c.a[:1], c.b[:1]; c.pred.IsSigned() {
			c.pred -= ir.SGT - ir.UGT
		}
	case cs.fitsSigned(x, 32) && cs.fitsSigned(y, 32):
		c.a, c.b = c.a[:1], c.b[:1]
	case c.b[0] == zero && (c.pred == ir.SLT || c.pred == ir.ULT || c.pred == ir.SGE || c.pred == ir.UGE),
		c.b[0] == ones && (c.pred == ir.SGT || c.pred == ir.UGT || c.pred == ir.SLE || c.pred == ir.ULE):
		c.a, c.b = c.a[1:], c.b[1:]
	}
	return c
}

// comparesScalars reports whether the scalar unit does the icmp v.
func (cs *conditions) comparesScalars(v ir.Value) bool {
	c := cs.comparisonOf(v)
	return cs.allScalar(c.a...) && cs.allScalar(c.b...) && (len(c.a) == 1 || c.pred <= ir.NE)
}

// scalarCompare leaves the icmp v in SCC.
func (cs *conditions) scalarCompare(v ir.Value) {
	c := cs.comparisonOf(v)
	ops := &integerCompares[c.pred-ir.EQ]
	if len(c.a) == 2 {
		cs.emit(ops.scalar64, none, cs.join(c.a...), cs.join(c.b...))
		return
	}
	if x := cs.f.Arg(v, 0); c.pred <= ir.NE && c.b[0] == zero && cs.f.Op(x) == ir.OpAnd && cs.f.Type(x) == ir.I32 {
		if from, bit := cs.word(cs.f.Arg(x, 0)), cs.word(cs.f.Arg(x, 1)); bit.IsConstant() && bits.OnesCount32(bit.Val) == 1 && !cs.isVector(from) {
			op := [...]isa.Op{isa.S_BITCMP0_B32, isa.S_BITCMP1_B32}[c.pred-ir.EQ]
			cs.emit(op, none, from, imm(bits.TrailingZeros32(bit.Val)))
			return
		}
	}
	cs.emit(ops.scalar, none, defined(c.a[0]), defined(c.b[0]))
}

func (s *Selector) compare(v ir.Value, _ *ir.Inst) {
	t := s.f.Type(s.f.Arg(v, 0))
	if width := s.f.Module.BitsOf(t); t.IsVector() || width != 32 && width != 64 {
		s.unsupported()
		return
	}
	if s.conds.comparesScalars(v) {
		s.conds.scalarCompare(v)
		s.setResult(v, s.onMasks(mir.MaskSelect, s.allLanes(), zero))
		return
	}
	c := s.conds.comparisonOf(v)
	op := integerCompares[c.pred-ir.EQ].vector
	if len(c.a) == 2 {
		op = integerCompares[c.pred-ir.EQ].vector64
	}
	s.setResult(v, s.op(op, s.join(c.a...), s.join(c.b...)))
}

func (s *Selector) floatCompare(v ir.Value, in *ir.Inst) {
	if pred := in.Pred(); pred == ir.FFalse || pred == ir.FTrue {
		all := mir.Imm(-uint32(index(pred == ir.FTrue)))
		s.set(v, []word{all, all}[:s.t.MaskRegs()]...)
		return
	}
	args := s.f.Args(v)
	s.setResult(v, s.vectorOp(floatCompares[in.Pred()].of(s.f.Type(args[0])), args...))
}

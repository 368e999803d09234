package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// byWidth is an operation on half, float and double.
type byWidth [3]isa.Op

func (ops *byWidth) of(t ir.Type) isa.Op {
	switch t {
	case ir.F16:
		return ops[0]
	case ir.F32:
		return ops[1]
	case ir.F64:
		return ops[2]
	}
	return isa.Invalid
}

var (
	floatAdd = byWidth{isa.V_ADD_F16, isa.V_ADD_F32, isa.V_ADD_F64}
	floatSub = byWidth{isa.V_SUB_F16, isa.V_SUB_F32}
	floatMul = byWidth{isa.V_MUL_F16, isa.V_MUL_F32, isa.V_MUL_F64}
	floatMax = byWidth{isa.V_MAX_F16, isa.V_MAX_F32, isa.V_MAX_F64}
)

func (s *Selector) floatArithmetic(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	switch {
	case floatAdd.of(in.Type) == isa.Invalid || in.Op == ir.OpFDiv || in.Op == ir.OpFRem:
		s.unsupported()
	case in.Op == ir.OpFNeg:
		s.changeSign(v, ir.OpXor, signBit(in.Type))
	case s.scalarFloat(in) != isa.Invalid && s.allScalar(s.word(args[0]), s.word(args[1])):
		s.set(v, s.op(s.scalarFloat(in), s.word(args[0]), s.word(args[1])))
	case in.Op == ir.OpFMul:
		s.setResult(v, s.vectorOp(floatMul.of(in.Type), args...))
	default:
		s.setResult(v, s.vectorOp(floatAdd.of(in.Type), args...))
		sum := s.last()
		if in.Op == ir.OpFSub {
			sum.Neg ^= 2
		}
		if sub := floatSub.of(in.Type); sub != isa.Invalid && sum.Neg == 2 {
			sum.Op, sum.Neg = sub, 0 // which has a short encoding
		}
	}
}

var scalarFloats = [ir.NumOps]isa.Op{ir.OpFAdd: isa.S_ADD_F32, ir.OpFSub: isa.S_SUB_F32, ir.OpFMul: isa.S_MUL_F32}

// scalarFloat returns the scalar unit's form of in, which it has from GFX11.5 on.
func (s *Selector) scalarFloat(in *ir.Inst) isa.Op {
	if op := scalarFloats[in.Op]; in.Type == ir.F32 && op != isa.Invalid && s.t.Supports(op) {
		return op
	}
	return isa.Invalid
}

// signBit returns the sign's place in the top word of a float.
func signBit(t ir.Type) uint32 { return 1 << ((t.Bits() - 1) % 32) }

// changeSign gives v the words of its argument, with op and mask applied to the top one.
func (s *Selector) changeSign(v ir.Value, op ir.Op, mask uint32) {
	words := s.wordsOf(s.f.Arg(v, 0))
	s.setTop(v, words, s.binary(op, defined(words[len(words)-1]), imm(mask)))
}

func (s *Selector) fabs(v ir.Value, in *ir.Inst) { s.changeSign(v, ir.OpAnd, signBit(in.Type)-1) }

func (s *Selector) copySign(v ir.Value, in *ir.Inst) {
	words, signWords := s.wordsOf(s.f.Arg(v, 0)), s.wordsOf(s.f.Arg(v, 1))
	magnitude, sign := defined(words[len(words)-1]), defined(signWords[len(signWords)-1])
	mask := imm(signBit(in.Type) - 1)
	if s.allScalar(magnitude, sign) {
		sign = s.binary(ir.OpAnd, sign, imm(signBit(in.Type)))
		s.setTop(v, words, s.binary(ir.OpOr, s.binary(ir.OpAnd, magnitude, mask), sign))
		return
	}
	s.setTop(v, words, s.op(isa.V_BFI_B32, mask, magnitude, sign))
}

func (s *Selector) canonicalize(v ir.Value, in *ir.Inst) {
	x := s.f.Arg(v, 0)
	s.setResult(v, s.vectorOp(floatMax.of(in.Type), x, x))
}

var divScale = byWidth{isa.Invalid, isa.V_DIV_SCALE_F32, isa.V_DIV_SCALE_F64}

// divScaled takes the numerator, the denominator, and whether to scale the former.
func (s *Selector) divScaled(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	scaled := args[1-index(s.word(args[2]) != zero)]
	s.setResult(v, s.vectorOp(divScale.of(in.Type), scaled, args[1], args[0]))
	if s.err == nil {
		s.values[v].extra = int32(len(s.words))
		s.appendWords(s.last().Dst[1])
	}
}

func (s *Selector) divScaleFlag(v ir.Value, _ *ir.Inst) {
	s.values[v].words = s.values[s.f.Arg(v, 0)].extra + 1
}

var divFmas = byWidth{isa.Invalid, isa.V_DIV_FMAS_F32, isa.V_DIV_FMAS_F64}

func (s *Selector) divFmas(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	flag := s.inBank(mir.SGPR, s.wordsOf(args[3])...)
	s.setResult(v, s.vectorOp(divFmas.of(in.Type), args[:3]...))
	s.last().Src[mir.Hidden] = flag.Pin(isa.VCC)
}

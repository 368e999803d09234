package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

var conversions = [...]struct {
	cast     ir.Op
	from, to ir.Type
	op       isa.Op
}{
	{ir.OpSIToFP, ir.I32, ir.F32, isa.V_CVT_F32_I32},
	{ir.OpUIToFP, ir.I32, ir.F32, isa.V_CVT_F32_U32},
	{ir.OpFPToSI, ir.F32, ir.I32, isa.V_CVT_I32_F32},
	{ir.OpFPToUI, ir.F32, ir.I32, isa.V_CVT_U32_F32},
	{ir.OpSIToFP, ir.I32, ir.F64, isa.V_CVT_F64_I32},
	{ir.OpUIToFP, ir.I32, ir.F64, isa.V_CVT_F64_U32},
	{ir.OpFPToSI, ir.F64, ir.I32, isa.V_CVT_I32_F64},
	{ir.OpFPToUI, ir.F64, ir.I32, isa.V_CVT_U32_F64},
	{ir.OpFPExt, ir.F32, ir.F64, isa.V_CVT_F64_F32},
	{ir.OpFPTrunc, ir.F64, ir.F32, isa.V_CVT_F32_F64},
	{ir.OpFPExt, ir.F16, ir.F32, isa.V_CVT_F32_F16},
	{ir.OpFPTrunc, ir.F32, ir.F16, isa.V_CVT_F16_F32},
}

func (s *Selector) cast(v ir.Value, in *ir.Inst) {
	x := s.f.Arg(v, 0)
	from := s.f.Type(x)
	switch in.Op {
	case ir.OpZExt, ir.OpSExt:
		s.extend(v, x, in.Op == ir.OpSExt)
	case ir.OpTrunc:
		if in.Type == ir.I1 || in.Type.Bits() > 32 || in.Type.IsVector() {
			s.unsupported()
			return
		}
		s.set(v, s.truncate(x))
	case ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpAddrSpaceCast:
		if s.f.Module.BitsOf(from) != s.f.Module.BitsOf(in.Type) {
			s.unsupported()
			return
		}
		s.set(v, s.wordsOf(x)...)
	default:
		s.convert(v, in, x)
	}
}

func (s *Selector) convert(v ir.Value, in *ir.Inst, x ir.Value) {
	if in.Type == ir.F32 && s.f.Type(x) == ir.I32 && s.fitsUnsigned(x, 8) {
		s.set(v, s.byteToFloat(x))
		return
	}
	for _, row := range conversions {
		if row.cast != in.Op || row.from != s.f.Type(x) || row.to != in.Type {
			continue
		}
		result := s.vectorOp(row.op, x)
		if returnsToSGPR(in) && !s.Facts.Divergent(v) {
			result = s.inBank(mir.SGPR, result)
		}
		s.setResult(v, result)
		return
	}
	s.unsupported()
}

// returnsToSGPR reports whether a uniform result of the instruction moves to an
// SGPR. An integer made from a float most often goes on to be an index or a count.
func returnsToSGPR(in *ir.Inst) bool {
	id := in.Intrinsic()
	return in.Op == ir.OpFPToSI || in.Op == ir.OpFPToUI || id == ir.AMDReadFirstLane || id == ir.AMDReadLane
}

var byteConversions = [4]isa.Op{isa.V_CVT_F32_UBYTE0, isa.V_CVT_F32_UBYTE1, isa.V_CVT_F32_UBYTE2, isa.V_CVT_F32_UBYTE3}

// byteToFloat converts x, which is below 256, straight from the word that it was cut from.
func (s *Selector) byteToFloat(x ir.Value) word {
	if s.f.Op(x) == ir.OpAnd && s.word(s.f.Arg(x, 1)) == imm(0xff) {
		x = s.f.Arg(x, 0)
	}
	if s.f.Op(x) == ir.OpLShr {
		if n, ok := s.f.Uint(s.f.Arg(x, 1)); ok && n%8 == 0 && n < 32 {
			return s.op(byteConversions[n/8], s.word(s.f.Arg(x, 0)))
		}
	}
	return s.op(byteConversions[0], s.word(x))
}

// truncate returns the low word of x, without its high one if x has no other use.
func (s *Selector) truncate(x ir.Value) word {
	in := s.f.Inst(x)
	if in.Type != ir.I64 || !in.Op.IsBinary() || !s.onlyUse(x, in.Op) {
		return s.wordsOf(x)[0]
	}
	a, b := s.f.Arg(x, 0), s.f.Arg(x, 1)
	switch count := s.word(b); in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return s.lowWord(in.Op, a, b)
	case ir.OpShl:
		if count.IsConstant() && count.Val < 32 {
			return s.binary(ir.OpShl, s.word(a), count)
		}
	case ir.OpLShr, ir.OpAShr:
		if p := s.pair(a); count.IsConstant() && count.Val < 32 && s.isVector(p[0]) && p[1] != zero {
			return s.op(isa.V_ALIGNBIT_B32, p[1], p[0], count)
		}
	}
	return s.word(x)
}

func (s *Selector) extend(v, x ir.Value, signed bool) {
	from, to := s.f.Type(x), s.f.Type(v)
	if from.IsVector() || from.Bits() > 32 || to.Bits() > 64 {
		s.unsupported()
		return
	}
	low := s.word(x)
	switch {
	case from == ir.I1:
		low = s.conds.chooseWord(x, imm(1-2*index(signed)), zero)
	case from == ir.I32:
	case s.f.Op(x) == ir.OpLoad && signed == s.loadsSigned(x):
	case s.f.Op(x) == ir.OpTrunc && !signed && s.fitsUnsigned(s.f.Arg(x, 0), from.Bits()):
	case s.f.Op(x) == ir.OpTrunc && signed && s.fitsSigned(s.f.Arg(x, 0), from.Bits()):
	default:
		low = s.narrowField(x, uint32(from.Bits()), signed)
	}
	switch {
	case to.Bits() <= 32:
		s.set(v, low)
	case !signed || s.fitsUnsigned(x, from.Bits()-1):
		s.set(v, low, zero)
	case from == ir.I1:
		s.set(v, low, low)
	default:
		s.set(v, low, s.binary(ir.OpAShr, low, imm(31)))
	}
}

// narrowField extends x, taking in a shift that brought its bits down.
func (s *Selector) narrowField(x ir.Value, width uint32, signed bool) word {
	if s.f.Op(x) == ir.OpTrunc {
		if shift := s.f.Arg(x, 0); s.f.Op(shift) == ir.OpLShr && s.f.Type(shift) == ir.I32 {
			if n, ok := s.f.Uint(s.f.Arg(shift, 1)); ok && n <= uint64(32-width) {
				return s.field(s.word(s.f.Arg(shift, 0)), uint32(n), width, signed)
			}
		}
	}
	return s.field(s.word(x), 0, width, signed)
}

func (s *Selector) freeze(v ir.Value, _ *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	s.set(v)
	for _, w := range words {
		s.words = append(s.words, defined(w))
	}
}

func (s *Selector) extract(v ir.Value, in *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	i, ok := s.f.Uint(s.f.Arg(v, 1))
	if !ok || i >= uint64(len(words)) || s.f.Module.BitsOf(in.Type) != 32 {
		s.unsupported()
		return
	}
	s.set(v, words[i])
}

func (s *Selector) build(v ir.Value, _ *ir.Inst) {
	args := s.f.Args(v)
	for _, arg := range args {
		s.wordsOf(arg) // constants add words of their own
	}
	s.set(v)
	for _, arg := range args {
		s.words = append(s.words, s.wordsOf(arg)...)
	}
}

package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

func (s *Selector) integerArithmetic(v ir.Value, in *ir.Inst) {
	op, args := in.Op, s.f.Args(v)
	if op == ir.OpGEP {
		op = ir.OpAdd
	}
	switch width := s.f.Module.BitsOf(in.Type); {
	case wordOps[op].vector == isa.Invalid || len(args) != 2 || in.Type.IsVector() || width != 32 && width != 64:
		s.unsupported()
	case width == 64:
		result := s.wideArithmetic(v, op, args[0], args[1])
		s.set(v, result[:]...)
	default:
		s.set(v, s.lowWord(op, args[0], args[1]))
	}
}

// lowWord computes op on the low words of x and y.
func (s *Selector) lowWord(op ir.Op, x, y ir.Value) word {
	a, b := s.word(x), s.word(y)
	switch op {
	case ir.OpMul:
		return s.multiply(x, y)
	case ir.OpAnd:
		if field, ok := s.maskedField(x, b); ok {
			return field
		}
	case ir.OpShl:
		if b.IsConstant() && b.Val < 32 && s.f.Type(x) == ir.I32 {
			a = s.word(s.lowBitsOf(x, 32-int(b.Val)))
		}
	case ir.OpLShr, ir.OpAShr:
		if s.f.Op(x) == ir.OpShl && s.values[x].uses == 1 && b.IsConstant() && b.Val < 32 {
			if left := s.word(s.f.Arg(x, 1)); left.IsConstant() && left.Val <= b.Val {
				return s.field(s.word(s.f.Arg(x, 0)), b.Val-left.Val, 32-b.Val, op == ir.OpAShr)
			}
		}
	}
	return s.binary(op, a, b)
}

// maskedField matches (y >> offset) & low bits.
func (s *Selector) maskedField(x ir.Value, mask word) (word, bool) {
	if s.f.Op(x) != ir.OpLShr || s.f.Type(x) != ir.I32 || !mask.IsConstant() || mask.Val&(mask.Val+1) != 0 {
		return none, false
	}
	offset, width := s.word(s.f.Arg(x, 1)), uint32(bits.Len32(mask.Val))
	from := s.word(s.f.Arg(x, 0))
	switch {
	case width == 0 || width == 32:
	case offset.IsConstant() && offset.Val < 32:
		return s.field(from, offset.Val, min(width, 32-offset.Val), false), true
	case !s.allScalar(from, offset) && s.values[x].uses == 1:
		return s.op(isa.V_BFE_U32, from, offset, imm(width)), true
	}
	return none, false
}

func index(b bool) int {
	if b {
		return 1
	}
	return 0
}

// multiply returns the low word of a product. A full multiply takes four
// times as long as a 24-bit one or a shift.
func (s *Selector) multiply(x, y ir.Value) word {
	if s.word(x).IsConstant() {
		x, y = y, x
	}
	a, b := s.word(x), s.word(y)
	switch {
	case s.allScalar(a, b), b.IsConstant() && b.Val&(b.Val-1) == 0:
	case s.fitsUnsigned(x, 24) && s.fitsUnsigned(y, 24):
		return s.op(isa.V_MUL_U32_U24, s.word(s.lowBitsOf(x, 24)), s.word(s.lowBitsOf(y, 24)))
	case s.fitsSigned(x, 24) && s.fitsSigned(y, 24):
		return s.op(isa.V_MUL_I32_I24, s.word(s.lowBitsOf(x, 24)), s.word(s.lowBitsOf(y, 24)))
	case b.IsConstant() && (b.Val-1)&(b.Val-2) == 0:
		return s.op(isa.V_LSHL_ADD_U32, a, imm(bits.TrailingZeros32(b.Val-1)), a)
	}
	return s.binary(ir.OpMul, a, b)
}

package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// aluOp is one operation on both units. Either may lack it.
type aluOp struct {
	scalar, vector isa.Op
	reversed       bool // the vector form takes its two sources the other way round
}

var wordOps = [ir.NumOps]aluOp{
	ir.OpAdd:  {scalar: isa.S_ADD_I32, vector: isa.V_ADD_NC_U32},
	ir.OpSub:  {scalar: isa.S_SUB_I32, vector: isa.V_SUB_NC_U32},
	ir.OpMul:  {scalar: isa.S_MUL_I32, vector: isa.V_MUL_LO_U32},
	ir.OpAnd:  {scalar: isa.S_AND_B32, vector: isa.V_AND_B32},
	ir.OpOr:   {scalar: isa.S_OR_B32, vector: isa.V_OR_B32},
	ir.OpXor:  {scalar: isa.S_XOR_B32, vector: isa.V_XOR_B32},
	ir.OpShl:  {isa.S_LSHL_B32, isa.V_LSHLREV_B32, true},
	ir.OpLShr: {isa.S_LSHR_B32, isa.V_LSHRREV_B32, true},
	ir.OpAShr: {isa.S_ASHR_I32, isa.V_ASHRREV_I32, true},
}

var (
	notOp   = aluOp{scalar: isa.S_NOT_B32, vector: isa.V_NOT_B32}
	mulHiOp = [2]aluOp{ // unsigned, signed
		{scalar: isa.S_MUL_HI_U32, vector: isa.V_MUL_HI_U32},
		{scalar: isa.S_MUL_HI_I32, vector: isa.V_MUL_HI_I32},
	}
)

// alu emits op on the scalar unit if it can.
func (s *Selector) alu(op aluOp, src ...mir.Operand) mir.Operand {
	switch {
	case op.scalar != isa.Invalid && s.allScalar(src...):
		return s.op(op.scalar, src...)
	case op.reversed:
		return s.op(op.vector, src[1], src[0])
	}
	return s.op(op.vector, src...)
}

// binary computes a 32-bit operation. It folds what splitting 64-bit values
// leaves trivial.
func (s *Selector) binary(op ir.Op, x, y word) word {
	if op.IsCommutative() && x.IsConstant() {
		x, y = y, x
	}
	isShift := op >= ir.OpShl && op <= ir.OpAShr
	switch {
	case x.IsConstant() && y.IsConstant():
		return imm(fold(op, x.Val, y.Val))
	case y == zero && (op == ir.OpMul || op == ir.OpAnd), x == zero && isShift:
		return zero
	case y == zero, y == ones && op == ir.OpAnd:
		return x
	case y == ones && op == ir.OpOr:
		return ones
	case y == ones && op == ir.OpXor:
		return s.alu(notOp, x)
	case y.IsConstant() && op == ir.OpMul && y.Val&(y.Val-1) == 0:
		return s.binary(ir.OpShl, x, imm(bits.TrailingZeros32(y.Val)))
	case y.IsConstant() && op == ir.OpSub:
		return s.binary(ir.OpAdd, x, imm(-y.Val))
	case y.IsConstant() && isShift:
		y.Val &= 31
	}
	return s.alu(wordOps[op], x, y)
}

func fold(op ir.Op, x, y uint32) uint32 {
	return [...]uint32{
		ir.OpAdd: x + y, ir.OpSub: x - y, ir.OpMul: x * y, ir.OpAnd: x & y, ir.OpOr: x | y, ir.OpXor: x ^ y,
		ir.OpShl: x << (y & 31), ir.OpLShr: x >> (y & 31), ir.OpAShr: uint32(int32(x) >> (y & 31)),
	}[op]
}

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
	case ir.OpOr:
		if joined, ok := s.joinHalves(x, y); ok {
			return joined
		}
		if joined, ok := s.joinHalves(y, x); ok {
			return joined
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

var fieldOps = [2]aluOp{{scalar: isa.S_BFE_U32, vector: isa.V_BFE_U32}, {scalar: isa.S_BFE_I32, vector: isa.V_BFE_I32}}

// field extracts width bits of x from offset on, which all lie within it.
func (s *Selector) field(x word, offset, width uint32, signed bool) word {
	shift, op := ir.OpLShr, fieldOps[index(signed)]
	if signed {
		shift = ir.OpAShr
	}
	switch {
	case offset+width == 32 || x.IsConstant():
		return s.binary(shift, s.binary(ir.OpShl, x, imm(32-offset-width)), imm(32-width))
	case offset == 0 && !signed:
		return s.binary(ir.OpAnd, x, imm(ir.Mask(int(width))))
	case s.isVector(x):
		return s.op(op.vector, x, imm(offset), imm(width))
	}
	return s.op(op.scalar, x, imm(offset|width<<16))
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

// fitsUnsigned reports whether all of v's bits from n up are clear.
func (s *Selector) fitsUnsigned(v ir.Value, n int) bool {
	upper := ir.Mask(s.f.Module.BitsOf(s.f.Type(v))) &^ ir.Mask(n)
	if c, ok := s.f.Uint(v); ok {
		return c&upper == 0
	}
	if s.f.Op(v) == ir.OpZExt && s.f.Type(s.f.Arg(v, 0)).Bits() <= n {
		return true
	}
	return s.Facts.Zeros(v)&upper == upper
}

// fitsSigned reports whether v is the sign extension of its low n bits.
func (s *Selector) fitsSigned(v ir.Value, n int) bool {
	if c, ok := s.f.Int(v); ok {
		return c == ir.SignExtend(uint64(c), n)
	}
	return s.f.Op(v) == ir.OpSExt && s.f.Type(s.f.Arg(v, 0)).Bits() <= n || s.Facts.FitsSigned(v, n)
}

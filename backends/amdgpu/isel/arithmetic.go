package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// arithmetic emits integer operations on words and on pairs of them, on the
// scalar unit where it can, and folds constants.
type arithmetic struct{ emitter }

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
func (ar *arithmetic) alu(op aluOp, src ...mir.Operand) mir.Operand {
	switch {
	case op.scalar != isa.Invalid && ar.allScalar(src...):
		return ar.op(op.scalar, src...)
	case op.reversed:
		return ar.op(op.vector, src[1], src[0])
	}
	return ar.op(op.vector, src...)
}

// binary computes a 32-bit operation. It folds what splitting 64-bit values
// leaves trivial.
func (ar *arithmetic) binary(op ir.Op, x, y word) word {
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
		return ar.alu(notOp, x)
	case y.IsConstant() && op == ir.OpMul && y.Val&(y.Val-1) == 0:
		return ar.binary(ir.OpShl, x, imm(bits.TrailingZeros32(y.Val)))
	case y.IsConstant() && op == ir.OpSub:
		return ar.binary(ir.OpAdd, x, imm(-y.Val))
	case y.IsConstant() && isShift:
		y.Val &= 31
	}
	return ar.alu(wordOps[op], x, y)
}

func fold(op ir.Op, x, y uint32) uint32 {
	return [...]uint32{
		ir.OpAdd: x + y, ir.OpSub: x - y, ir.OpMul: x * y, ir.OpAnd: x & y, ir.OpOr: x | y, ir.OpXor: x ^ y,
		ir.OpShl: x << (y & 31), ir.OpLShr: x >> (y & 31), ir.OpAShr: uint32(int32(x) >> (y & 31)),
	}[op]
}

var fieldOps = [2]aluOp{{scalar: isa.S_BFE_U32, vector: isa.V_BFE_U32}, {scalar: isa.S_BFE_I32, vector: isa.V_BFE_I32}}

// field extracts width bits of x from offset on, which all lie within it.
func (ar *arithmetic) field(x word, offset, width uint32, signed bool) word {
	shift, op := ir.OpLShr, fieldOps[index(signed)]
	if signed {
		shift = ir.OpAShr
	}
	switch {
	case offset+width == 32 || x.IsConstant():
		return ar.binary(shift, ar.binary(ir.OpShl, x, imm(32-offset-width)), imm(32-width))
	case offset == 0 && !signed:
		return ar.binary(ir.OpAnd, x, imm(ir.Mask(int(width))))
	case ar.isVector(x):
		return ar.op(op.vector, x, imm(offset), imm(width))
	}
	return ar.op(op.scalar, x, imm(offset|width<<16))
}

var wideOps = [ir.NumOps]aluOp{
	ir.OpAnd: {scalar: isa.S_AND_B64}, ir.OpOr: {scalar: isa.S_OR_B64}, ir.OpXor: {scalar: isa.S_XOR_B64},
	ir.OpShl:  {isa.S_LSHL_B64, isa.V_LSHLREV_B64, true},
	ir.OpLShr: {isa.S_LSHR_B64, isa.V_LSHRREV_B64, true},
	ir.OpAShr: {isa.S_ASHR_I64, isa.V_ASHRREV_I64, true},
}

func (ar *arithmetic) wideLogic(op ir.Op, a, b pair) pair {
	switch {
	case a[0].N+a[1].N < 2 || !ar.allScalar(a[0], a[1], b[0], b[1]):
	case op == ir.OpXor && b == pair{ones, ones}:
		return ar.halves(ar.op(isa.S_NOT_B64, ar.join(a[:]...)))
	case b[0].N+b[1].N == 2:
		return ar.halves(ar.op(wideOps[op].scalar, ar.join(a[:]...), ar.join(b[:]...)))
	}
	return pair{ar.binary(op, a[0], b[0]), ar.binary(op, a[1], b[1])}
}

func (ar *arithmetic) wideShift(op ir.Op, a pair, count word) pair {
	n := count.Val & 63
	switch {
	case !count.IsConstant():
	case n == 0:
		return a
	case n >= 32 && op == ir.OpShl:
		return pair{zero, ar.binary(op, a[0], imm(n-32))}
	case n >= 32 && op == ir.OpLShr:
		return pair{ar.binary(op, a[1], imm(n-32)), zero}
	case n >= 32:
		return pair{ar.binary(op, a[1], imm(n-32)), ar.binary(op, a[1], imm(31))}
	case a[1] == zero && op == ir.OpShl:
		return pair{ar.binary(op, a[0], count), ar.binary(ir.OpLShr, a[0], imm(32-n))}
	case a[1] == zero:
		return pair{ar.binary(ir.OpLShr, a[0], count), zero}
	case a[0] == zero && op == ir.OpShl:
		return pair{zero, ar.binary(op, a[1], count)}
	case a[0] == zero:
		return pair{ar.binary(ir.OpShl, a[1], imm(32-n)), ar.binary(op, a[1], count)}
	}
	return ar.halves(ar.alu(wideOps[op], ar.join(a[:]...), count))
}

// carryOps is an operation that passes a carry from low word to high.
type carryOps struct {
	op                 ir.Op
	scalar, vector     [2]isa.Op
	scalar64, vector64 isa.Op
}

var (
	addition = carryOps{
		ir.OpAdd, [2]isa.Op{isa.S_ADD_U32, isa.S_ADDC_U32}, [2]isa.Op{isa.V_ADD_CO_U32, isa.V_ADD_CO_CI_U32},
		isa.S_ADD_NC_U64, isa.V_ADD_NC_U64,
	}
	subtraction = carryOps{
		ir.OpSub, [2]isa.Op{isa.S_SUB_U32, isa.S_SUBB_U32}, [2]isa.Op{isa.V_SUB_CO_U32, isa.V_SUB_CO_CI_U32},
		isa.S_SUB_NC_U64, isa.V_SUB_NC_U64,
	}
)

func (ar *arithmetic) wideAdd(a, b pair) pair {
	if a[0] == zero {
		a, b = b, a
	}
	return ar.withCarry(addition, a, b)
}

func (ar *arithmetic) withCarry(ops carryOps, a, b pair) pair {
	scalar := ar.allScalar(a[0], a[1], b[0], b[1])
	whole := a[0].N == a[1].N && b[0].N == b[1].N // neither needs moves to become one operand
	switch {
	case b[0] == zero:
		return pair{a[0], ar.binary(ops.op, a[1], b[1])}
	case scalar && whole && ar.t.Supports(ops.scalar64):
		return ar.halves(ar.op(ops.scalar64, ar.join(a[:]...), ar.join(b[:]...)))
	case scalar:
		return pair{ar.op(ops.scalar[0], a[0], b[0]), ar.op(ops.scalar[1], a[1], b[1])}
	case whole && ar.t.Supports(ops.vector64):
		return ar.halves(ar.op(ops.vector64, ar.join(a[:]...), ar.join(b[:]...)))
	case whole && ops.op == ir.OpAdd && ar.t.Supports(isa.V_LSHL_ADD_U64):
		return ar.halves(ar.op(isa.V_LSHL_ADD_U64, ar.join(a[:]...), zero, ar.join(b[:]...)))
	}
	low := ar.op(ops.vector[0], a[0], b[0])
	return pair{low, ar.op(ops.vector[1], a[1], b[1], ar.last().Dst[1])}
}

// product is a 64-bit value that is the full product of two words.
type product struct {
	a, b   word
	signed bool
}

// addProduct computes p + addend on the vector unit, if possible without a carry to take an SGPR.
func (ar *arithmetic) addProduct(p product, addend mir.Operand) pair {
	ops := [2]isa.Op{isa.V_MAD_NC_U64_U32, isa.V_MAD_NC_I64_I32}
	if !ar.t.Supports(ops[0]) {
		ops = [2]isa.Op{isa.V_MAD_U64_U32, isa.V_MAD_I64_I32}
	}
	return ar.halves(ar.op(ops[index(p.signed)], p.a, p.b, addend))
}

func (ar *arithmetic) fullProduct(p product) pair {
	if ar.allScalar(p.a, p.b) {
		return pair{ar.binary(ir.OpMul, p.a, p.b), ar.alu(mulHiOp[index(p.signed)], p.a, p.b)}
	}
	return ar.addProduct(p, zero)
}

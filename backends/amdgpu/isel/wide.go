package isel

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// wideArithmetic computes the 64-bit value v, which is x op y.
func (s *Selector) wideArithmetic(v ir.Value, op ir.Op, x, y ir.Value) pair {
	a, b := s.pair(x), s.pair(y)
	switch {
	case op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor:
		return s.wideLogic(op, a, b)
	case op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr:
		return s.wideShift(op, a, b[0])
	case s.fitsUnsigned(v, 32):
		return pair{s.lowWord(op, x, y), zero}
	case op == ir.OpMul:
		return s.wideMultiply(v, x, y)
	case op == ir.OpSub:
		return s.withCarry(subtraction, a, b)
	}
	if !s.allScalar(a[0], a[1], b[0], b[1]) {
		if sum, ok := s.multiplyAdd(y, a); ok {
			return sum
		}
		if sum, ok := s.multiplyAdd(x, b); ok {
			return sum
		}
	}
	return s.wideAdd(a, b)
}

var wideOps = [ir.NumOps]aluOp{
	ir.OpAnd: {scalar: isa.S_AND_B64}, ir.OpOr: {scalar: isa.S_OR_B64}, ir.OpXor: {scalar: isa.S_XOR_B64},
	ir.OpShl:  {isa.S_LSHL_B64, isa.V_LSHLREV_B64, true},
	ir.OpLShr: {isa.S_LSHR_B64, isa.V_LSHRREV_B64, true},
	ir.OpAShr: {isa.S_ASHR_I64, isa.V_ASHRREV_I64, true},
}

func (s *Selector) wideLogic(op ir.Op, a, b pair) pair {
	switch {
	case a[0].N+a[1].N < 2 || !s.allScalar(a[0], a[1], b[0], b[1]):
	case op == ir.OpXor && b == pair{ones, ones}:
		return s.halves(s.op(isa.S_NOT_B64, s.join(a[:]...)))
	case b[0].N+b[1].N == 2:
		return s.halves(s.op(wideOps[op].scalar, s.join(a[:]...), s.join(b[:]...)))
	}
	return pair{s.binary(op, a[0], b[0]), s.binary(op, a[1], b[1])}
}

func (s *Selector) wideShift(op ir.Op, a pair, count word) pair {
	n := count.Val & 63
	switch {
	case !count.IsConstant():
	case n == 0:
		return a
	case n >= 32 && op == ir.OpShl:
		return pair{zero, s.binary(op, a[0], imm(n-32))}
	case n >= 32 && op == ir.OpLShr:
		return pair{s.binary(op, a[1], imm(n-32)), zero}
	case n >= 32:
		return pair{s.binary(op, a[1], imm(n-32)), s.binary(op, a[1], imm(31))}
	case a[1] == zero && op == ir.OpShl:
		return pair{s.binary(op, a[0], count), s.binary(ir.OpLShr, a[0], imm(32-n))}
	case a[1] == zero:
		return pair{s.binary(ir.OpLShr, a[0], count), zero}
	case a[0] == zero && op == ir.OpShl:
		return pair{zero, s.binary(op, a[1], count)}
	case a[0] == zero:
		return pair{s.binary(ir.OpShl, a[1], imm(32-n)), s.binary(op, a[1], count)}
	}
	return s.halves(s.alu(wideOps[op], s.join(a[:]...), count))
}

// carryOps is an operation that passes a carry from low word to high.
type carryOps struct {
	op              ir.Op
	scalar, vector  [2]isa.Op
	scalar64, vec64 isa.Op
}

var (
	addition = carryOps{
		ir.OpAdd, [2]isa.Op{isa.S_ADD_U32, isa.S_ADDC_U32}, [2]isa.Op{isa.V_ADD_CO_U32, isa.V_ADD_CO_CI_U32},
		isa.S_ADD_NC_U64, isa.V_LSHL_ADD_U64,
	}
	subtraction = carryOps{
		ir.OpSub, [2]isa.Op{isa.S_SUB_U32, isa.S_SUBB_U32}, [2]isa.Op{isa.V_SUB_CO_U32, isa.V_SUB_CO_CI_U32},
		isa.S_SUB_NC_U64, isa.Invalid,
	}
)

func (s *Selector) wideAdd(a, b pair) pair {
	if a[0] == zero {
		a, b = b, a
	}
	return s.withCarry(addition, a, b)
}

func (s *Selector) withCarry(ops carryOps, a, b pair) pair {
	scalar := s.allScalar(a[0], a[1], b[0], b[1])
	whole := a[0].N == a[1].N && b[0].N == b[1].N // neither needs moves to become one operand
	switch {
	case b[0] == zero:
		return pair{a[0], s.binary(ops.op, a[1], b[1])}
	case scalar && whole && s.t.Supports(ops.scalar64):
		return s.halves(s.op(ops.scalar64, s.join(a[:]...), s.join(b[:]...)))
	case scalar:
		return pair{s.op(ops.scalar[0], a[0], b[0]), s.op(ops.scalar[1], a[1], b[1])}
	case whole && ops.vec64 != isa.Invalid && s.t.Supports(ops.vec64):
		return s.halves(s.op(ops.vec64, s.join(a[:]...), zero, s.join(b[:]...)))
	}
	low := s.op(ops.vector[0], a[0], b[0])
	return pair{low, s.op(ops.vector[1], a[1], b[1], s.last().Dst[1])}
}

// product is a 64-bit value that is the full product of two words.
type product struct {
	a, b   word
	signed bool
}

func (s *Selector) asProduct(v ir.Value) (product, bool) {
	op := s.f.Op(v)
	if op != ir.OpMul && op != ir.OpShl && op != ir.OpAShr {
		return product{}, false
	}
	x, y := s.f.Arg(v, 0), s.f.Arg(v, 1)
	a, b := s.pair(x), s.pair(y)
	if op == ir.OpMul {
		unsigned := a[1] == zero && b[1] == zero
		return product{a[0], b[0], !unsigned}, unsigned || s.fitsSigned(x, 32) && s.fitsSigned(y, 32)
	}
	n := b[0].Val
	switch {
	case !b[0].IsConstant():
		return product{}, false
	case op == ir.OpShl:
		return product{a[0], imm(1 << (n & 31)), a[1] != zero}, n < 31 && (a[1] == zero || s.fitsSigned(x, 32))
	}
	// Optimisers write a scaled, sign-extended index as (i << 32) >> n.
	return product{a[1], imm(1 << ((32 - n) & 31)), true}, a[0] == zero && n > 1 && n <= 32
}

var multiplyAddOps = [2]isa.Op{isa.V_MAD_U64_U32, isa.V_MAD_I64_I32}

// multiplyAdd computes v + addend in one instruction, if v is a product.
func (s *Selector) multiplyAdd(v ir.Value, addend pair) (pair, bool) {
	if s.f.Op(v) == ir.OpShl && s.t.Supports(isa.V_LSHL_ADD_U64) {
		const maxShift = 4
		if x, n := s.f.Arg(v, 0), s.word(s.f.Arg(v, 1)); n.IsConstant() && n.Val <= maxShift {
			return s.halves(s.op(isa.V_LSHL_ADD_U64, s.operand(x), n, s.join(addend[:]...))), true
		}
	}
	p, ok := s.asProduct(v)
	if !ok || s.allScalar(p.a, p.b) || s.f.Op(v) == ir.OpMul && !s.onlyUse(v, ir.OpMul) {
		return pair{}, false
	}
	return s.halves(s.op(multiplyAddOps[index(p.signed)], p.a, p.b, s.join(addend[:]...))), true
}

func (s *Selector) wideMultiply(v, x, y ir.Value) pair {
	if p, ok := s.asProduct(v); ok {
		if !s.allScalar(p.a, p.b) && s.fitsUnsigned(x, 24) && s.fitsUnsigned(y, 24) {
			return pair{s.op(isa.V_MUL_U32_U24, p.a, p.b), s.op(isa.V_MUL_HI_U32_U24, p.a, p.b)}
		}
		return s.fullProduct(p)
	}
	a, b := s.pair(x), s.pair(y)
	if s.allScalar(a[0], a[1], b[0], b[1]) && s.t.Supports(isa.S_MUL_U64) {
		return s.halves(s.op(isa.S_MUL_U64, s.join(a[:]...), s.join(b[:]...)))
	}
	result := s.fullProduct(product{a: a[0], b: b[0]})
	cross := s.binary(ir.OpAdd, s.binary(ir.OpMul, a[0], b[1]), s.binary(ir.OpMul, a[1], b[0]))
	return pair{result[0], s.binary(ir.OpAdd, result[1], cross)}
}

func (s *Selector) fullProduct(p product) pair {
	if s.allScalar(p.a, p.b) {
		return pair{s.binary(ir.OpMul, p.a, p.b), s.alu(mulHiOp[index(p.signed)], p.a, p.b)}
	}
	return s.halves(s.op(multiplyAddOps[index(p.signed)], p.a, p.b, zero))
}

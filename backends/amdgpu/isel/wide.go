package isel

import (
	"github.com/wavec-dev/wavec/internal/assoc"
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
	return s.addProduct(p, s.join(addend[:]...)), true
}

func (s *Selector) wideMultiply(v, x, y ir.Value) pair {
	if p, ok := s.asProduct(v); ok {
		if !s.allScalar(p.a, p.b) && s.fitsUnsigned(x, 24) && s.fitsUnsigned(y, 24) {
			return pair{s.op(isa.V_MUL_U32_U24, p.a, p.b), s.op(isa.V_MUL_HI_U32_U24, p.a, p.b)}
		}
		return s.fullProduct(p)
	}
	a, b := s.pair(x), s.pair(y)
	if op := [2]isa.Op{isa.V_MUL_U64, isa.S_MUL_U64}[index(s.allScalar(a[0], a[1], b[0], b[1]))]; s.t.Supports(op) {
		return s.halves(s.op(op, s.join(a[:]...), s.join(b[:]...)))
	}
	result := s.fullProduct(product{a: a[0], b: b[0]})
	cross := s.binary(ir.OpAdd, s.binary(ir.OpMul, a[0], b[1]), s.binary(ir.OpMul, a[1], b[0]))
	return pair{result[0], s.binary(ir.OpAdd, result[1], cross)}
}

// wideExtremes has the operations that choose x if x pred y holds, and that choose y.
var wideExtremes = assoc.List[ir.Pred, [2]isa.Op]{
	{ir.ULT, [2]isa.Op{isa.V_MIN_U64, isa.V_MAX_U64}}, {ir.UGT, [2]isa.Op{isa.V_MAX_U64, isa.V_MIN_U64}},
	{ir.SLT, [2]isa.Op{isa.V_MIN_I64, isa.V_MAX_I64}}, {ir.SGT, [2]isa.Op{isa.V_MAX_I64, isa.V_MIN_I64}},
}

// wideExtreme selects v, which is x if cond holds and else y, if it is their minimum or maximum.
func (s *Selector) wideExtreme(v, cond, x, y ir.Value) bool {
	if !s.t.Supports(isa.V_MIN_U64) || s.f.Op(cond) != ir.OpICmp {
		return false
	}
	left, right := s.f.Arg(cond, 0), s.f.Arg(cond, 1)
	op := wideExtremes.Get(s.f.Inst(cond).Pred())[index(x == right)]
	if op == isa.Invalid || (x != left || y != right) && (x != right || y != left) {
		return false
	}
	s.setResult(v, s.op(op, s.operand(x), s.operand(y)))
	return true
}

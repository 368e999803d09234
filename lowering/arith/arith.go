// Package arith holds the expansions of integer operations that every legaliser
// needs: multi-word arithmetic (Knuth, volume 2, section 4.3.1), funnel shifts,
// and the tests for overflow of Warren's Hacker's Delight, section 2-13.
package arith

import "github.com/wavec-dev/wavec/internal/ir"

// An Emitter is how a legaliser appends the legal form of an operation.
type Emitter struct {
	*ir.Func
	Binary  func(op ir.Op, x, y ir.Value) ir.Value
	Compare func(pred ir.Pred, x, y ir.Value) ir.Value
	Select  func(cond, x, y ir.Value) ir.Value
	Resize  func(x ir.Value, t ir.Type, signed bool) ir.Value
	Number  func(t ir.Type, n int64) ir.Value
}

func pick[T any](first bool, x, y T) T {
	if first {
		return x
	}
	return y
}

func (e Emitter) like(x ir.Value, n int) ir.Value { return e.Number(e.Type(x), int64(n)) }

func (e Emitter) with(op ir.Op, x ir.Value, n int) ir.Value { return e.Binary(op, x, e.like(x, n)) }

func (e Emitter) or(x, y ir.Value) ir.Value { return e.Binary(ir.OpOr, x, y) }

// Funnel shifts the pair of n-bit integers high and low by less than n, and
// returns the half that it moves into. The half that moves by n less the amount
// does so in two steps, as that may be n.
func (e Emitter) Funnel(left bool, high, low, amount ir.Value, n int) ir.Value {
	rest := e.Binary(ir.OpSub, e.like(high, n-1), amount)
	if left {
		return e.or(e.Binary(ir.OpShl, high, amount), e.Binary(ir.OpLShr, e.with(ir.OpLShr, low, 1), rest))
	}
	return e.or(e.Binary(ir.OpShl, e.with(ir.OpShl, high, 1), rest), e.Binary(ir.OpLShr, low, amount))
}

// CheckedSum returns the wrapped result of a checked or saturating sum or difference, and whether it overflows.
func (e Emitter) CheckedSum(id ir.Intrinsic, x, y ir.Value) (result, overflows ir.Value) {
	result = e.Binary(pick(id.Is(ir.Subtracts), ir.OpSub, ir.OpAdd), x, y)
	switch {
	case id.Is(ir.Signed):
		shouldFall := e.Compare(pick(id.Is(ir.Subtracts), ir.SGT, ir.SLT), y, e.like(y, 0))
		return result, e.Binary(ir.OpXor, e.Compare(ir.SLT, result, x), shouldFall)
	case id.Is(ir.Subtracts):
		return result, e.Compare(ir.ULT, x, y)
	}
	return result, e.Compare(ir.ULT, result, x)
}

// Saturate computes a saturating sum, difference or left shift.
func (e Emitter) Saturate(id ir.Intrinsic, x, y ir.Value) ir.Value {
	var result, overflows ir.Value
	if id == ir.SShlSat || id == ir.UShlSat {
		result = e.Binary(ir.OpShl, x, y)
		overflows = e.Compare(ir.NE, e.Binary(pick(id.Is(ir.Signed), ir.OpAShr, ir.OpLShr), result, y), x)
	} else {
		result, overflows = e.CheckedSum(id, x, y)
	}
	limit := e.like(x, pick(id.Is(ir.Subtracts), 0, -1))
	if id.Is(ir.Signed) { // the greatest number, or if x is negative the least
		top := e.Type(x).Bits() - 1
		limit = e.Binary(ir.OpXor, e.with(ir.OpAShr, x, top), e.with(ir.OpXor, e.with(ir.OpShl, e.like(x, 1), top), -1))
	}
	return e.Select(overflows, limit, result)
}

// A Reducer is an instruction of two operands, or else an intrinsic.
type Reducer struct {
	Op ir.Op
	ID ir.Intrinsic
}

// Reducers says how each llvm.vector.reduce intrinsic combines two elements.
var Reducers = [ir.NumIntrinsics]Reducer{
	ir.ReduceAdd: {Op: ir.OpAdd}, ir.ReduceMul: {Op: ir.OpMul}, ir.ReduceFAdd: {Op: ir.OpFAdd}, ir.ReduceFMul: {Op: ir.OpFMul},
	ir.ReduceAnd: {Op: ir.OpAnd}, ir.ReduceOr: {Op: ir.OpOr}, ir.ReduceXor: {Op: ir.OpXor},
	ir.ReduceSMin: {ID: ir.SMin}, ir.ReduceSMax: {ID: ir.SMax}, ir.ReduceUMin: {ID: ir.UMin}, ir.ReduceUMax: {ID: ir.UMax},
	ir.ReduceFMin: {ID: ir.MinNum}, ir.ReduceFMax: {ID: ir.MaxNum},
	ir.ReduceFMinimum: {ID: ir.Minimum}, ir.ReduceFMaximum: {ID: ir.Maximum},
}

// Updates has the atomic updates that are one operation.
var Updates = [ir.NumRMWs]Reducer{
	ir.RMWAdd: {Op: ir.OpAdd}, ir.RMWSub: {Op: ir.OpSub}, ir.RMWFAdd: {Op: ir.OpFAdd}, ir.RMWFSub: {Op: ir.OpFSub},
	ir.RMWAnd: {Op: ir.OpAnd}, ir.RMWOr: {Op: ir.OpOr}, ir.RMWXor: {Op: ir.OpXor},
	ir.RMWMax: {ID: ir.SMax}, ir.RMWMin: {ID: ir.SMin}, ir.RMWUMax: {ID: ir.UMax}, ir.RMWUMin: {ID: ir.UMin},
	ir.RMWFMax: {ID: ir.MaxNum}, ir.RMWFMin: {ID: ir.MinNum}, ir.RMWFMaximum: {ID: ir.Maximum}, ir.RMWFMinimum: {ID: ir.Minimum},
	ir.RMWFMaximumNum: {ID: ir.MaximumNum}, ir.RMWFMinimumNum: {ID: ir.MinimumNum},
	ir.RMWUSubSat: {ID: ir.USubSat},
}

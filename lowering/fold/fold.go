// Package fold evaluates operations on constants. It declines whatever has no
// single exact result: division by zero, a shift past the width, a conversion
// out of range, a NaN, or a denormal that the machine may flush.
package fold

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

// IsNumber reports whether t is a scalar integer or float of at most 64 bits.
func IsNumber(t ir.Type) bool { return (t.IsInt() || t.IsFloat()) && !t.IsVector() && t.Bits() <= 64 }

// Scalar returns the bits of in's result, given those of its arguments, the
// first of which has type from.
func (mode Mode) Scalar(in *ir.Inst, from ir.Type, args [3]uint64) (uint64, bool) {
	if !IsNumber(in.Type) || !IsNumber(from) {
		return 0, false
	}
	result, ok := mode.unmasked(in, from, args)
	return result & ir.Mask(in.Type.Bits()), ok
}

func (mode Mode) unmasked(in *ir.Inst, from ir.Type, args [3]uint64) (uint64, bool) {
	x, y, width := args[0], args[1], from.Bits()
	switch op := in.Op; {
	case op == ir.OpTrunc, op == ir.OpZExt, op == ir.OpBitcast, op == ir.OpFreeze:
		return x, true
	case op == ir.OpSExt:
		return uint64(ir.SignExtend(x, width)), true
	case op == ir.OpSelect:
		return args[2-x], true
	case op == ir.OpICmp:
		return truth(Compare(in.Pred(), width, x, y)), true
	case from.IsFloat() || in.Type.IsFloat():
		return mode.float(in, from, args)
	case op == ir.OpIntrinsic:
		return intrinsic(in.Intrinsic(), width, args)
	}
	return Binary(in.Op, width, x, y)
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Binary computes integer arithmetic. Bits past the width may be set.
func Binary(op ir.Op, width int, x, y uint64) (uint64, bool) {
	switch op {
	case ir.OpAdd:
		return x + y, true
	case ir.OpSub:
		return x - y, true
	case ir.OpMul:
		return x * y, true
	case ir.OpAnd:
		return x & y, true
	case ir.OpOr:
		return x | y, true
	case ir.OpXor:
		return x ^ y, true
	case ir.OpShl:
		return x << y, y < uint64(width)
	case ir.OpLShr:
		return x >> y, y < uint64(width)
	case ir.OpAShr:
		return uint64(ir.SignExtend(x, width) >> y), y < uint64(width)
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		return divide(op, width, x, y)
	}
	return 0, false
}

func divide(op ir.Op, width int, x, y uint64) (uint64, bool) {
	sx, sy := ir.SignExtend(x, width), ir.SignExtend(y, width)
	switch {
	case y == 0:
		return 0, false
	case op == ir.OpUDiv:
		return x / y, true
	case op == ir.OpURem:
		return x % y, true
	case sy == -1 && x == 1<<(width-1):
		return 0, false
	case op == ir.OpSDiv:
		return uint64(sx / sy), true
	}
	return uint64(sx % sy), true
}

// Compare computes an integer comparison.
func Compare(pred ir.Pred, width int, x, y uint64) bool {
	if pred.IsSigned() {
		sign := uint64(1) << (width - 1)
		x, y, pred = x^sign, y^sign, pred-ir.SGT+ir.UGT
	}
	return [...]bool{x == y, x != y, x > y, x >= y, x < y, x <= y}[pred-ir.EQ]
}

func intrinsic(id ir.Intrinsic, width int, args [3]uint64) (uint64, bool) {
	x, y, spare := args[0], args[1], 64-width
	sx, sy := ir.SignExtend(x, width), ir.SignExtend(y, width)
	switch id {
	case ir.Abs:
		return uint64(max(sx, -sx)), true
	case ir.SMin:
		return uint64(min(sx, sy)), true
	case ir.SMax:
		return uint64(max(sx, sy)), true
	case ir.UMin:
		return min(x, y), true
	case ir.UMax:
		return max(x, y), true
	case ir.USubSat:
		return x - min(x, y), true
	case ir.UAddSat:
		return x + min(y, ir.Mask(width)-x), true
	case ir.Ctpop:
		return uint64(bits.OnesCount64(x)), true
	case ir.Ctlz:
		return uint64(width - bits.Len64(x)), true
	case ir.Cttz:
		return uint64(min(bits.TrailingZeros64(x), width)), true
	case ir.ByteSwap:
		return bits.ReverseBytes64(x) >> spare, true
	case ir.BitReverse:
		return bits.Reverse64(x) >> spare, true
	case ir.FShl:
		n := args[2] % uint64(width)
		return x<<n | y>>(uint64(width)-n), true
	case ir.FShr:
		n := args[2] % uint64(width)
		return x<<(uint64(width)-n) | y>>n, true
	case ir.UMulHi:
		return x * y >> 32, true
	case ir.SMulHi:
		return uint64(sx * sy >> 32), true
	}
	return 0, false
}

// A Folder evaluates a target's own intrinsics on the bits of numbers of the given width. A back end's hooks may be one.
type Folder interface {
	Fold(id ir.Intrinsic, width int, args [3]uint64) (uint64, bool)
}

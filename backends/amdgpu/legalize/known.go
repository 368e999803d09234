package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
)

// An integer narrower than its container has rubbish in the bits above it, and
// is extended only where an operation would see them. A short look at how a
// value was made spares most of those extensions.

// knownDepth is how many instructions back that look goes.
const knownDepth = 4

// container returns the legal or wide type that holds the scalar type t.
func container(t ir.Type) ir.Type {
	switch {
	case t == ir.BF16:
		return ir.I32
	case !t.IsInt() || t == ir.I1:
		return t
	case t.Bits() <= 32:
		return ir.I32
	}
	return ir.Int((t.Bits() + 63) &^ 63)
}

// extend fills x above its low n bits with zeros or with the sign.
func (b *builder) extend(x value, n int, signed bool) value {
	if signed {
		return b.signExtend(x, n)
	}
	return b.zeroExtend(x, n)
}

func (b *builder) zeroExtend(x value, n int) value {
	if n >= b.width(x) {
		return x
	}
	return b.and(x, b.lowBits(b.Type(x), n))
}

func (b *builder) signExtend(x value, n int) value {
	spare := b.width(x) - n
	if spare <= 0 {
		return x
	}
	if isWide(b.Type(x)) {
		return b.ashr(b.shl(x, spare), spare)
	}
	if x = b.defined(x); b.signBits(x, knownDepth) > spare {
		return x
	}
	if y, shift, ok := b.withConstant(ir.OpLShr, x); ok && shift <= uint64(spare) {
		return b.ashr(b.shl(y, spare-int(shift)), spare)
	}
	if b.Type(x) == ir.I32 && (n == 8 || n == 16) {
		return b.resize(b.carrier(x, ir.Int(n)), ir.I32, true)
	}
	return b.ashr(b.shl(x, spare), spare)
}

// activeBits returns a bound on the bits that the unsigned x needs.
func (b *builder) activeBits(x value) int { return b.width(x) - b.leadingZeros(x, knownDepth) }

// leadingZeros returns how many top bits of x are known to be zero.
func (b *builder) leadingZeros(x value, depth int) int {
	in := b.Inst(x)
	width := in.Type.Bits()
	if in.Op == ir.OpInt {
		return width - bits.Len64(in.Aux)
	}
	if depth == 0 || isWide(in.Type) {
		return 0
	}
	of := func(i int) int { return b.leadingZeros(b.Arg(x, i), depth-1) }
	switch in.Op {
	case ir.OpZExt:
		return width - b.width(b.Arg(x, 0)) + of(0)
	case ir.OpTrunc:
		return max(of(0)-(b.width(b.Arg(x, 0))-width), 0)
	case ir.OpAnd:
		return max(of(0), of(1))
	case ir.OpOr, ir.OpXor:
		return min(of(0), of(1))
	case ir.OpSelect:
		return min(of(1), of(2))
	case ir.OpAdd:
		return max(min(of(0), of(1))-1, 0)
	case ir.OpMul:
		return max(of(0)+of(1)-width, 0)
	case ir.OpLShr:
		return min(of(0)+b.knownShift(x, 0), width)
	case ir.OpShl:
		return max(of(0)-b.knownShift(x, width), 0)
	}
	switch in.Intrinsic() {
	case ir.UMin:
		return max(of(0), of(1))
	case ir.UMax:
		return min(of(0), of(1))
	case ir.Ctpop:
		return width - 6
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		return width - 10
	}
	return 0
}

// signBits returns how many top bits of x are known to be alike.
func (b *builder) signBits(x value, depth int) int {
	in := b.Inst(x)
	width := in.Type.Bits()
	if in.Op == ir.OpInt {
		n := ir.SignExtend(in.Aux, width)
		return width - bits.Len64(uint64(n^n>>63))
	}
	if depth == 0 {
		return 1
	}
	of := func(i int) int { return b.signBits(b.Arg(x, i), depth-1) }
	switch id := in.Intrinsic(); {
	case in.Op == ir.OpSExt:
		return width - b.width(b.Arg(x, 0)) + of(0)
	case in.Op == ir.OpAShr:
		return min(of(0)+b.knownShift(x, 0), width)
	case in.Op == ir.OpSelect:
		return min(of(1), of(2))
	case in.Op == ir.OpOr, in.Op == ir.OpXor, id == ir.SMin, id == ir.SMax:
		return min(of(0), of(1))
	}
	return max(b.leadingZeros(x, depth), 1)
}

// knownShift returns the amount of the shift x if it is constant.
func (b *builder) knownShift(x value, otherwise int) int {
	if n, ok := b.Uint(b.Arg(x, 1)); ok {
		return int(min(n, 64))
	}
	return otherwise
}

package legalize

import (
	"math/bits"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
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
	if x = b.defined(x); b.signBits(x) > spare {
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
func (b *builder) activeBits(x value) int {
	if isWide(b.Type(x)) {
		return b.width(x)
	}
	return bits.Len64(b.knownBits(x, knownDepth).Most(b.width(x)))
}

// leadingZeros returns how many top bits of x are known to be zero.
func (b *builder) leadingZeros(x value) int { return b.width(x) - b.activeBits(x) }

func (b *builder) knownBits(x value, depth int) lattice.KnownBits {
	if depth == 0 && b.Op(x) != ir.OpInt || !b.Type(x).IsInt() || isWide(b.Type(x)) {
		return lattice.KnownBits{}
	}
	return analysis.KnownBits(b.Func, x, b.hooks, func(arg value) lattice.KnownBits { return b.knownBits(arg, depth-1) })
}

// signBits returns how many top bits of x are known to be alike.
func (b *builder) signBits(x value) int {
	return analysis.SignBits(b.Func, x, knownDepth, func(v value) lattice.KnownBits { return b.knownBits(v, knownDepth) })
}

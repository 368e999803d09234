package simplify

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// This file has the words that rules.txt is written in.

func (s *Simplifier) fired(line int, result ir.Value) ir.Value {
	if s.onFired != nil {
		s.onFired(line)
	}
	return result
}

func (s *Simplifier) isInt(v ir.Value) bool {
	in := s.f.Inst(v)
	return in.Op == ir.OpInt && isInteger(in.Type)
}

func (s *Simplifier) is(v ir.Value, n int64) bool {
	return s.isInt(v) && s.f.Inst(v).Aux == uint64(n)&s.mask(v)
}

func (s *Simplifier) isFloat(v ir.Value, x float64) bool {
	in := s.f.Inst(v)
	if in.Op != ir.OpFloat {
		return false
	}
	bits, ok := s.mode.Bits(in.Type, x)
	return ok && in.Aux == bits
}

func (s *Simplifier) isMinusZero(v ir.Value) bool { return s.isFloat(v, math.Copysign(0, -1)) }

func (s *Simplifier) isSole(v ir.Value) bool { return s.info(v).uses <= 1 }

func (s *Simplifier) isPhi(v ir.Value) bool { return s.f.Op(v) == ir.OpPhi }

func (s *Simplifier) isBool(v ir.Value) bool { return s.f.Type(v) == ir.I1 }

func (s *Simplifier) isWord(v ir.Value) bool { return s.f.Type(v) == ir.I32 }

// converts reports whether one cast may lead from x's type to y's. In legal IR
// all go by way of a word.
func (s *Simplifier) converts(x, y ir.Value) bool {
	return !s.Legal || s.isWord(x) || s.isWord(y) || s.alike(x, y)
}

func (s *Simplifier) alike(x, y ir.Value) bool { return s.f.Type(x) == s.f.Type(y) }

func (s *Simplifier) has(v ir.Value, flags ir.Flags) bool { return s.f.Inst(v).Has(flags) }

func (s *Simplifier) width(v ir.Value) int { return s.f.Type(v).Bits() }

func (s *Simplifier) mask(v ir.Value) uint64 { return ir.Mask(s.width(v)) }

func (s *Simplifier) zeros(v ir.Value) uint64 { return s.known(v).Zero }

func (s *Simplifier) ones(v ir.Value) uint64 { return s.known(v).One }

func (s *Simplifier) isNonNegative(v ir.Value) bool { return s.fitsUnsigned(v, s.width(v)-1) }

func (s *Simplifier) fitsUnsigned(v ir.Value, n int) bool {
	return s.width(v) <= 64 && (s.mask(v)&^s.zeros(v))>>n == 0
}

func (s *Simplifier) fitsSigned(v ir.Value, n int) bool { return s.signBits(v) > s.width(v)-n }

// passesThrough reports whether arithmetic that leaves the float v as it is may
// go. It may not if it flushes, nor in legal IR, which counts on it to quiet a NaN.
func (s *Simplifier) passesThrough(v ir.Value) bool {
	return !s.Legal && s.mode.KeepsDenormals(s.f.Type(v))
}

// addsSigned reports whether v = (x + c) + d may stay nsw as x + (c + d).
func (s *Simplifier) addsSigned(v ir.Value, c, d uint64) bool {
	overflows := (c+d^c)&(c+d^d)>>(s.width(v)-1)&1 != 0
	return s.has(v, ir.NSW) && !overflows
}

// narrows reports whether an operation on x and y is best done in the type of
// v, which truncates it to a word.
func (s *Simplifier) narrows(v, x, y ir.Value) bool {
	return s.isWord(v) && s.alike(x, y) && s.width(x) == 64
}

// holds evaluates the comparison v on constants.
func (s *Simplifier) holds(v ir.Value, x, y uint64) bool {
	return fold.Compare(s.f.Inst(v).Pred(), s.width(s.f.Arg(v, 0)), x, y)
}

func holds(pred ir.Pred, x, y uint64) bool { return fold.Compare(pred, 64, x, y) }

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func isPowerOf2(n uint64) bool { return bits.OnesCount64(n) == 1 }

func log2(n uint64) uint64 { return uint64(bits.TrailingZeros64(n)) }

// upTo returns the bits as far up as n's highest.
func upTo(n uint64) uint64 { return ir.Mask(bits.Len64(n)) }

func (s *Simplifier) operation(op ir.Op, flags ir.Flags, t ir.Type, args ...ir.Value) ir.Value {
	if op >= ir.OpFAdd && op <= ir.OpFNeg {
		flags |= s.root.Flags & ir.AllowContract
	}
	return s.make(ir.Inst{Op: op, Flags: flags, Type: t}, args...)
}

func (s *Simplifier) compare(pred ir.Pred, x, y ir.Value) ir.Value {
	op := ir.OpICmp
	if pred <= ir.FTrue {
		op = ir.OpFCmp
	}
	return s.make(ir.Inst{Op: op, Sub: uint8(pred), Type: ir.I1}, x, y)
}

func (s *Simplifier) intrinsic(id ir.Intrinsic, args ...ir.Value) ir.Value {
	return s.make(ir.Inst{Op: ir.OpIntrinsic, Aux: uint64(id), Type: s.f.Type(args[0])}, args...)
}

func (s *Simplifier) resize(x ir.Value, t ir.Type, signed bool) ir.Value {
	switch from := s.width(x); {
	case from == t.Bits():
		return x
	case from > t.Bits():
		return s.operation(ir.OpTrunc, 0, t, x)
	case signed:
		return s.operation(ir.OpSExt, 0, t, x)
	}
	return s.operation(ir.OpZExt, 0, t, x)
}

package simplify

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// known is the bits of an integer that are always clear and always set, within
// its width. It relies on no flag or range, and holds of what the machine makes of
// poison too: passes pack fields and lanes into one integer, and only a mask keeps
// a poison one from its neighbours.
type known struct{ zero, one uint64 }

func isInteger(t ir.Type) bool { return t-ir.I1 < 64 }

func (k known) isConstant(t ir.Type) bool { return k.zero|k.one == ir.Mask(t.Bits()) }

func (k known) either(l known) known { return known{k.zero & l.zero, k.one & l.one} }

func (k known) trailingZeros() int { return bits.TrailingZeros64(^k.zero) }

// atMost describes the numbers up to most.
func atMost(most uint64) known { return known{zero: ^upTo(most)} }

func exactly(n uint64) known { return known{^n, n} }

func (s *Simplifier) known(v ir.Value) known {
	if in := s.f.Inst(v); in.Op == ir.OpInt && isInteger(in.Type) {
		return known{^in.Aux & ir.Mask(in.Type.Bits()), in.Aux}
	}
	return s.info(v).known
}

// derive computes what is known of the integer v from its arguments.
func (s *Simplifier) derive(v ir.Value) known {
	var k known
	in, args := s.f.Inst(v), s.f.Args(v)
	switch op := in.Op; {
	case op.IsBinary():
		k = arithmetic(op, in.Type.Bits(), s.known(args[0]), s.known(args[1]))
	case op == ir.OpTrunc:
		k = s.known(args[0])
	case op == ir.OpZExt:
		k = s.known(args[0])
		k.zero |= ^s.mask(args[0])
	case op == ir.OpSExt:
		k = s.known(args[0]).signExtended(s.width(args[0]))
	case op == ir.OpSelect:
		k = s.known(args[1]).either(s.known(args[2]))
	case op == ir.OpICmp && s.surely(in.Pred(), args[0], args[1]):
		k = exactly(1)
	case op == ir.OpICmp && s.surely(in.Pred().Inverse(), args[0], args[1]):
		k = exactly(0)
	case !op.IsPure():
		k = s.deriveIntrinsic(v)
	}
	mask := ir.Mask(in.Type.Bits())
	return known{k.zero & mask, k.one & mask}
}

func (k known) signExtended(width int) known {
	return known{uint64(ir.SignExtend(k.zero, width)), uint64(ir.SignExtend(k.one, width))}
}

func arithmetic(op ir.Op, width int, x, y known) known {
	mask := ir.Mask(width)
	mostX, mostY := mask&^x.zero, mask&^y.zero
	switch op {
	case ir.OpAnd:
		return known{x.zero | y.zero, x.one & y.one}
	case ir.OpOr:
		return known{x.zero & y.zero, x.one | y.one}
	case ir.OpXor:
		return known{x.zero&y.zero | x.one&y.one, x.zero&y.one | x.one&y.zero}
	case ir.OpAdd:
		return sum(x, y, 0)
	case ir.OpSub:
		return sum(x, known{y.one, y.zero}, 1)
	case ir.OpMul:
		k := known{zero: ir.Mask(x.trailingZeros() + y.trailingZeros())}
		if over, most := bits.Mul64(mostX, mostY); over == 0 {
			k.zero |= atMost(most).zero
		}
		return k
	case ir.OpUDiv:
		return atMost(mostX / max(y.one, 1))
	case ir.OpURem:
		return atMost(min(mostX, mostY-1))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return shifted(op, width, x, y.one, mostY)
	}
	return known{}
}

// sum knows a bit where it knows both operands' and the carry into it.
func sum(x, y known, carry uint64) known {
	most, least := ^x.zero+^y.zero+carry, x.one+y.one+carry
	carries := ^(most ^ x.zero ^ y.zero) | (least ^ x.one ^ y.one)
	sure := (x.zero | x.one) & (y.zero | y.one) & carries
	return known{^most & sure, least & sure}
}

// shifted makes no use of a count that may reach the width: legal IR relies on
// the machine's result there.
func shifted(op ir.Op, width int, x known, least, most uint64) known {
	mask := ir.Mask(width)
	if most >= uint64(width) {
		least = 0
	}
	switch {
	case least != most && op == ir.OpShl:
		return known{zero: ir.Mask(x.trailingZeros() + int(least))}
	case least != most && op == ir.OpLShr:
		return atMost(mask &^ x.zero >> least)
	case least != most:
		return known{}
	case op == ir.OpShl:
		return known{^(^x.zero << least), x.one << least}
	case op == ir.OpLShr:
		return known{^(mask &^ x.zero >> least), x.one >> least}
	}
	x = x.signExtended(width)
	return known{uint64(int64(x.zero) >> least), uint64(int64(x.one) >> least)}
}

func (s *Simplifier) deriveIntrinsic(v ir.Value) known {
	args := s.f.Args(v)
	most := func(i int) uint64 { return s.mask(v) &^ s.zeros(args[i]) }
	switch id := s.f.Inst(v).Intrinsic(); id {
	case ir.NotIntrinsic:
	case ir.SMin, ir.UMax:
		return s.known(args[0]).either(s.known(args[1]))
	case ir.SMax:
		k := s.known(args[0]).either(s.known(args[1]))
		k.zero |= (s.zeros(args[0]) | s.zeros(args[1])) &^ (s.mask(v) >> 1)
		return k
	case ir.UMin:
		return atMost(min(most(0), most(1)))
	case ir.UMulHi:
		return atMost(most(0) * most(1) >> 32)
	case ir.Ctpop, ir.Ctlz, ir.Cttz:
		if id == ir.Ctpop || s.is(args[1], 0) { // else the count for zero may be anything
			return atMost(uint64(s.width(v)))
		}
	default:
		if len(args) == 0 && s.Target != nil {
			if fact, ok := s.Target.Integer(s.f, v, nil); ok {
				return known{fact.Zero, fact.One}
			}
		}
	}
	return known{}
}

// derivePhi knows nothing of a value from round a loop, unless that is the phi
// plus a constant, which keeps low zeros.
func (s *Simplifier) derivePhi(phi ir.Value) known {
	f, k := s.f, known{s.mask(phi), s.mask(phi)}
	for _, arg := range f.Args(phi) {
		if f.Op(arg) == ir.OpAdd && f.Arg(arg, 0) == phi && s.isInt(f.Arg(arg, 1)) {
			k = k.either(known{zero: ir.Mask(s.known(f.Arg(arg, 1)).trailingZeros())})
		} else {
			k = k.either(s.known(arg))
		}
		if k == (known{}) {
			return k
		}
	}
	if slices.ContainsFunc(f.Args(phi), func(arg ir.Value) bool { return f.Op(arg) == ir.OpAdd && f.Arg(arg, 0) == phi }) {
		k.zero = ir.Mask(k.trailingZeros())
	}
	return k
}

// inferFlags marks a sum that makes no carry, whose constant can then move into an address.
func (s *Simplifier) inferFlags(v ir.Value) {
	in, args := s.f.Inst(v), s.f.Args(v)
	switch {
	case in.Op != ir.OpAdd && in.Op != ir.OpOr, in.Type == ir.I1, s.zeros(args[0])|s.zeros(args[1]) != s.mask(v):
	case in.Op == ir.OpAdd:
		in.Flags |= ir.NUW | ir.NSW
	default:
		in.Flags |= ir.Disjoint
	}
}

// surely reports whether known bits prove a comparison.
func (s *Simplifier) surely(pred ir.Pred, x, y ir.Value) bool {
	if !isInteger(s.f.Type(x)) {
		return false
	}
	a, b, mask := s.known(x), s.known(y), s.mask(x)
	if pred <= ir.NE {
		return pred == ir.NE && a.zero&b.one|a.one&b.zero != 0
	}
	if sign := mask>>1 + 1; pred.IsSigned() {
		a, b, pred = a.flipped(sign), b.flipped(sign), pred-ir.SGT+ir.UGT
	}
	if pred == ir.UGT || pred == ir.UGE {
		return fold.Compare(pred, 64, a.one, mask&^b.zero)
	}
	return fold.Compare(pred, 64, mask&^a.zero, b.one)
}

func (k known) flipped(bit uint64) known {
	return known{k.zero&^bit | k.one&bit, k.one&^bit | k.zero&bit}
}

// signBits returns how many top bits of v surely equal its sign.
func (s *Simplifier) signBits(v ir.Value) int {
	width := s.width(v)
	if width > 64 {
		return 1
	}
	k := s.known(v)
	n := max(bits.LeadingZeros64(^(k.zero << (64 - width))), bits.LeadingZeros64(^(k.one << (64 - width))), 1)
	switch s.f.Op(v) {
	case ir.OpSExt:
		return max(n, 1+width-s.width(s.f.Arg(v, 0)))
	case ir.OpAShr:
		if count, ok := s.f.Uint(s.f.Arg(v, 1)); ok && count < uint64(width) {
			return max(n, 1+int(count))
		}
	}
	return n
}

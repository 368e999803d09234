package analysis

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

var operations = [ir.NumOps]lattice.Op{
	ir.OpAdd: lattice.Add, ir.OpSub: lattice.Sub, ir.OpMul: lattice.Mul,
	ir.OpUDiv: lattice.UDiv, ir.OpSDiv: lattice.SDiv, ir.OpURem: lattice.URem, ir.OpSRem: lattice.SRem,
	ir.OpShl: lattice.Shl, ir.OpLShr: lattice.LShr, ir.OpAShr: lattice.AShr, ir.OpAnd: lattice.And, ir.OpOr: lattice.Or, ir.OpXor: lattice.Xor,
}

// Relation returns the integer predicate p as package lattice names it.
func Relation(p ir.Pred) lattice.Relation { return lattice.Relation(p - ir.EQ) }

func promises(flags ir.Flags) (p lattice.NoWrap) {
	if flags&ir.NUW != 0 {
		p |= lattice.NoUnsignedWrap
	}
	if flags&ir.NSW != 0 {
		p |= lattice.NoSignedWrap
	}
	return p
}

// KnownBits is one step of a known-bits analysis, for passes that need the facts
// of instructions as they make them. It gives the fact of the scalar integer v, of
// at most 64 bits, from those of its operands. Target may be nil.
//
// Unlike Integers it relies on no flag or range, and so holds of what the machine
// makes of poison too: passes pack fields and lanes into one integer, and only a
// mask keeps a poison one from its neighbours.
func KnownBits(f *ir.Func, v ir.Value, target Target, of func(ir.Value) lattice.KnownBits) (k lattice.KnownBits) {
	in, args := f.Inst(v), f.Args(v)
	width := in.Type.Bits()
	switch op := in.Op; op {
	case ir.OpInt:
		k = lattice.BitsOf(in.Aux)
	case ir.OpTrunc:
		k = of(args[0])
	case ir.OpZExt, ir.OpSExt:
		k = of(args[0]).Extend(f.Type(args[0]).Bits(), op == ir.OpSExt)
	case ir.OpSelect:
		k = of(args[1]).Join(of(args[2]))
	case ir.OpIntrinsic:
		k = intrinsicBits(f, v, target, of)
	default:
		if operations[op] != 0 {
			return of(args[0]).Apply(operations[op], width, of(args[1]))
		}
	}
	return k.Truncate(width)
}

func intrinsicBits(f *ir.Func, v ir.Value, target Target, of func(ir.Value) lattice.KnownBits) (k lattice.KnownBits) {
	args, width := f.Args(v), f.Type(v).Bits()
	switch id := f.Inst(v).Intrinsic(); id {
	case ir.SMin, ir.UMax:
		return of(args[0]).Join(of(args[1]))
	case ir.SMax:
		x, y := of(args[0]), of(args[1])
		return x.Join(y).Meet(lattice.KnownBits{Zero: (x.Zero | y.Zero) &^ ir.Mask(width-1)})
	case ir.UMin:
		return lattice.BitsUpTo(min(of(args[0]).Most(width), of(args[1]).Most(width)))
	case ir.UMulHi:
		return lattice.BitsUpTo(of(args[0]).Most(width) * of(args[1]).Most(width) >> 32)
	case ir.Ctpop, ir.Ctlz, ir.Cttz:
		if id == ir.Ctpop || of(args[1]).Most(1) == 0 { // else the count for zero may be anything
			return lattice.BitsUpTo(uint64(width))
		}
	default:
		if len(args) == 0 && target != nil {
			fact, _ := target.Integer(f, v, nil)
			return fact.KnownBits
		}
	}
	return k
}

// SignBits returns how many top bits of the integer v surely equal its
// sign. It looks back through so many instructions, and there asks known.
func SignBits(f *ir.Func, v ir.Value, depth int, known func(ir.Value) lattice.KnownBits) int {
	in := f.Inst(v)
	width := in.Type.Bits()
	if width > 64 {
		return 1
	}
	of := func(i int) int { return SignBits(f, f.Arg(v, i), depth-1, known) }
	k, n := known(v), 1
	switch id := in.Intrinsic(); {
	case depth == 0:
	case in.Op == ir.OpSExt:
		n = width - f.Type(f.Arg(v, 0)).Bits() + of(0)
	case in.Op == ir.OpAShr:
		if count, ok := f.Uint(f.Arg(v, 1)); ok && count < uint64(width) {
			n = of(0) + int(count)
		}
	case in.Op == ir.OpSelect:
		n = min(of(1), of(2))
	case in.Op == ir.OpOr, in.Op == ir.OpXor, id == ir.SMin, id == ir.SMax:
		n = min(of(0), of(1))
	}
	return min(max(n, bits.LeadingZeros64(^(k.Zero<<(64-width))), bits.LeadingZeros64(^(k.One<<(64-width)))), width)
}

package legalize

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// The hardware computes on two 16-bit lanes of a dword at once. Such lanes are
// still kept as scalars: a packed operation gathers them and hands them out
// again, which folds to nothing between one packed operation and the next.

const pairSigns = 0x80008000

var packedOps = [ir.NumOps]ir.Intrinsic{
	ir.OpAdd: ir.PackedAdd, ir.OpSub: ir.PackedSub, ir.OpMul: ir.PackedMul,
	ir.OpShl: ir.PackedShl, ir.OpLShr: ir.PackedLShr, ir.OpAShr: ir.PackedAShr,
	ir.OpFAdd: ir.PackedFAdd, ir.OpFSub: ir.PackedFAdd, ir.OpFMul: ir.PackedFMul,
}

// hasPairs reports whether t is a vector of 16-bit elements.
func hasPairs(t ir.Type) bool { return t.Lanes() > 1 && !t.IsPtr() && t.Bits() == 16 }

// pairSource returns the dword that two lanes are, or None if it takes code to make it.
func (b *builder) pairSource(low, high value) value {
	low, high = b.toInt(b.defined(low)), b.toInt(b.defined(high))
	if b.IsConstant(low) && b.IsConstant(high) {
		return b.or(b.zeroExtend(low, 16), b.shl(high, 16))
	}
	if word, shift, ok := b.withConstant(ir.OpLShr, high); ok && shift == 16 && word == low {
		return word
	}
	return ir.None
}

// gatherPair returns the dword of two lanes, for the vector unit.
func (b *builder) gatherPair(low, high value) value {
	if word := b.pairSource(low, high); word != ir.None {
		return word
	}
	// source gives a lane's dword, and the selector of its two bytes there.
	source := func(lane value) (word value, bytes int) {
		word = b.toInt(b.defined(lane))
		if whole, shift, ok := b.withConstant(ir.OpLShr, word); ok && shift == 16 {
			return whole, 0x0302
		}
		return word, 0x0100
	}
	const firstOperand = 0x0404
	low, lowBytes := source(low)
	high, highBytes := source(high)
	return b.apply(ir.AMDPerm, high, low, b.i32((highBytes+firstOperand)<<16|lowBytes))
}

func (b *builder) scatterPair(word value, t ir.Type, out []value) {
	out[0], out[1] = b.fromInt(word, t), b.fromInt(b.lshr(word, 16), t)
}

// computePair computes lanes i and i+1 of v as one dword, or returns None.
func (l *lowerer) computePair(v value, operands *[3][]value, i int) value {
	in, args := *l.Inst(v), l.Args(v)
	t, id := in.Type.Scalar(), in.Intrinsic()
	packed := cmp.Or(packedOps[in.Op], packedFormOf(id))
	isBitwise := in.Op == ir.OpAnd || in.Op == ir.OpOr || in.Op == ir.OpXor || in.Op == ir.OpFNeg || id == ir.FAbs ||
		in.Op == ir.OpSelect && len(operands[0]) == 1
	if t == ir.BF16 {
		packed = l.packedBFloat(packed)
	}
	if !isBitwise && packed == ir.NotIntrinsic {
		return ir.None
	}
	// Gathering all the integers would cost what it saves, and tie them to the vector unit.
	gather := pick(!isBitwise && (t.IsFloat() || l.hasWholePair(operands[:len(args)], i)), l.gatherPair, l.pairSource)
	var words [3]value
	for n := range args {
		if words[n] = operands[n][0]; len(operands[n]) > 1 {
			words[n] = gather(operands[n][i], operands[n][i+1])
		}
		if words[n] == ir.None {
			return ir.None
		}
	}
	switch {
	case in.Op == ir.OpSelect:
		return l.choose(words[0], words[1], words[2])
	case in.Op == ir.OpFNeg:
		return l.negatePair(words[0])
	case id == ir.FAbs:
		return l.and(words[0], l.i32(^pairSigns))
	case isBitwise:
		return l.binary(in.Op, words[0], words[1])
	case id == ir.Abs:
		return l.apply(packed, words[0], l.apply(ir.PackedSub, l.i32(0), words[0]))
	case id == ir.Canonicalize:
		return l.apply(packed, words[0], words[0])
	case t == ir.BF16:
		return l.computeBFloats(packed, in.Op, words[:len(args)])
	case packed == ir.PackedFAdd:
		if fused := l.fuse(&operation{Inst: in, v: v, x: words[0], y: words[1]}); fused != ir.None {
			return fused
		}
		if in.Op == ir.OpFSub {
			words[1] = l.negatePair(words[1])
		}
	case (packed == ir.PackedFMin || packed == ir.PackedFMax) && !in.Has(ir.NoNaNs):
		words[0], words[1] = l.quietPair(words[0]), l.quietPair(words[1])
	}
	call := ir.Inst{Op: ir.OpIntrinsic, Type: ir.I32, Flags: in.Flags & ir.AllowContract, Aux: uint64(packed)}
	return l.pure(call, words[:len(args)]...)
}

var packedBFloats = assoc.List[ir.Intrinsic, ir.Intrinsic]{
	{ir.PackedFAdd, ir.PackedBFAdd}, {ir.PackedFMul, ir.PackedBFMul}, {ir.PackedFMA, ir.PackedBFMA},
}

// packedBFloat returns the like of an operation on halves, if there is one. None of them flushes denormals.
func (l *lowerer) packedBFloat(onHalves ir.Intrinsic) ir.Intrinsic {
	return pick(l.target.Supports(isa.V_PK_FMA_BF16) && !l.flushF32 && !l.dynamicF32, packedBFloats.Get(onHalves), ir.NotIntrinsic)
}

func (b *builder) computeBFloats(packed ir.Intrinsic, op ir.Op, words []value) value {
	if op == ir.OpFSub {
		words[1] = b.negatePair(words[1])
	}
	return b.pure(ir.Inst{Op: ir.OpIntrinsic, Type: ir.I32, Aux: uint64(packed)}, words...)
}

// hasWholePair reports whether lanes i and i+1 of an operand are a dword that is not constant.
func (b *builder) hasWholePair(operands [][]value, i int) bool {
	return slices.ContainsFunc(operands, func(lanes []value) bool {
		return len(lanes) > 1 && !b.IsConstant(lanes[i]) && b.pairSource(lanes[i], lanes[i+1]) != ir.None
	})
}

func (b *builder) negatePair(word value) value {
	if x := b.negatedPair(word); x != ir.None {
		return x
	}
	return b.xor(word, b.i32(pairSigns))
}

// negatedPair returns what word is the negation of, or None.
func (b *builder) negatedPair(word value) value {
	x, mask, ok := b.withConstant(ir.OpXor, word)
	return pick(ok && mask == pairSigns, x, ir.None)
}

func (b *builder) quietPair(word value) value {
	const size, infinity = 0x7fff, 0x7c00
	c, isConstant := b.Uint(word)
	isQuiet := slices.Contains([]ir.Intrinsic{ir.PackedFAdd, ir.PackedFMul, ir.PackedFMA, ir.PackedFMin, ir.PackedFMax}, b.Inst(word).Intrinsic())
	if isQuiet || isConstant && c&size <= infinity && c>>16&size <= infinity {
		return word
	}
	return b.apply(ir.PackedFMax, word, word)
}

// isPackedPhi reports whether a phi of type t holds two lanes in each dword.
func isPackedPhi(t ir.Type) bool { return hasPairs(t) && t.Lanes()%2 == 0 }

// phiOfLane returns the dword whose low half is the lowered scalar x.
func (b *builder) phiOfLane(x value) value {
	for b.Op(x) != ir.OpPhi {
		x = b.Arg(x, 0)
	}
	return x
}

// packPair is gatherPair for either unit.
func (b *builder) packPair(low, high value) value {
	if word := b.pairSource(low, high); word != ir.None {
		return word
	}
	return b.or(b.zeroExtend(b.toInt(low), 16), b.shl(b.toInt(high), 16))
}

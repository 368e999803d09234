package legalize

import (
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/fold"
)

type value = ir.Value

// A builder emits legal instructions, with constant folding and local value
// numbering. Its integers are i1, i32, i64 or wide (see wide.go).
type builder struct {
	ir.Builder
	hooks   analysis.Target
	recent  [1 << recentBits]value // pure instructions, by hash
	earlier [window]value          // by value, in a ring: the one before it with the same hash
	// These are set if the function flushes denormal floats, and denormal doubles.
	flushF32, flushF64 bool
	// These are set if it must be right whether they are flushed or not.
	dynamicF32, dynamicF64 bool
	hasSharedScratch       bool // see laneShift
	convertsBFloats        bool // the target has an instruction for it
}

// Reuse reaches back over a window of values. Chaining makes that independent of hash
// collisions, and so of how a reader numbered the input's values.
const recentBits, window = 9, 2048

// pure emits an instruction that has no effect, or reuses an equal one of the block.
func (b *builder) pure(in ir.Inst, args ...value) value {
	const spread = 0x9e3779b1
	hash := (uint32(in.Op)<<20 ^ uint32(in.Sub)<<14 ^ uint32(in.Type) ^ uint32(in.Aux)<<7) * spread
	for _, arg := range args {
		hash = (hash ^ uint32(arg)) * spread
	}
	slot := &b.recent[hash>>(32-recentBits)]
	for v := *slot; v != ir.None && int(v)+window > b.NumValues(); v = b.earlier[v%window] {
		old := b.Inst(v)
		if old.Block == b.Block && old.Op == in.Op && old.Type == in.Type && old.Sub == in.Sub &&
			old.Aux == in.Aux && old.Flags == in.Flags && slices.Equal(b.Args(v), args) {
			return v
		}
	}
	v := b.Emit(in, args...)
	b.earlier[v%window], *slot = *slot, v
	return v
}

// call emits a pure intrinsic.
func (b *builder) call(id ir.Intrinsic, t ir.Type, args ...value) value {
	return b.pure(ir.Inst{Op: ir.OpIntrinsic, Type: t, Aux: uint64(id)}, args...)
}

// apply emits a pure intrinsic whose result has the type of its first argument.
func (b *builder) apply(id ir.Intrinsic, args ...value) value {
	return b.call(id, b.Type(args[0]), args...)
}

func (b *builder) cast(op ir.Op, x value, t ir.Type) value {
	if b.IsUndefined(x) && op != ir.OpZExt && op != ir.OpSExt {
		return b.Undef(t)
	}
	return b.pure(ir.Inst{Op: op, Type: t}, x)
}

func (b *builder) width(x value) int { return b.Type(x).Bits() }

// number returns n, sign-extended or cut to the integer type t.
func (b *builder) number(t ir.Type, n int64) value {
	if isWide(t) {
		return b.resize(b.Const(ir.I64, uint64(n)), t, true)
	}
	return b.Const(t, uint64(n))
}

func (b *builder) i32(n int) value { return b.Const(ir.I32, uint64(n)) }

// like returns n in the type of x.
func (b *builder) like(x value, n int) value { return b.number(b.Type(x), int64(n)) }

// lowBits returns the integer of type t whose low n bits are set.
func (b *builder) lowBits(t ir.Type, n int) value {
	if isWide(t) {
		return b.lshr(b.number(t, -1), t.Bits()-n)
	}
	return b.Const(t, ir.Mask(n))
}

func (b *builder) is(x value, n uint64) bool {
	c, ok := b.Uint(x)
	return ok && c == n
}

// withConstant matches x against "op y, c".
func (b *builder) withConstant(op ir.Op, x value) (y value, c uint64, ok bool) {
	if b.Op(x) != op {
		return ir.None, 0, false
	}
	c, ok = b.Uint(b.Arg(x, 1))
	return b.Arg(x, 0), c, ok
}

// defined picks zero for an undefined x. Expansions use an operand many
// times and mix it with others, which must not spread its undefinedness.
func (b *builder) defined(x value) value {
	if b.IsUndefined(x) {
		return b.Zero(b.Type(x))
	}
	return x
}

// freeze stays, as later analyses trust the flags that could make x poison.
func (b *builder) freeze(x value) value {
	switch t := b.Type(x); {
	case isWide(t):
		return b.fromLimbs(t, func(i int) value { return b.freeze(b.Arg(x, i)) })
	case b.Op(x).IsConstant():
		return b.defined(x)
	default:
		return b.cast(ir.OpFreeze, x, t)
	}
}

func (b *builder) add(x, y value) value { return b.binary(ir.OpAdd, x, y) }
func (b *builder) sub(x, y value) value { return b.binary(ir.OpSub, x, y) }
func (b *builder) mul(x, y value) value { return b.binary(ir.OpMul, x, y) }
func (b *builder) and(x, y value) value { return b.binary(ir.OpAnd, x, y) }
func (b *builder) or(x, y value) value  { return b.binary(ir.OpOr, x, y) }
func (b *builder) xor(x, y value) value { return b.binary(ir.OpXor, x, y) }
func (b *builder) not(x value) value    { return b.xor(x, b.like(x, -1)) }
func (b *builder) neg(x value) value    { return b.sub(b.like(x, 0), x) }

func (b *builder) shl(x value, n int) value  { return b.binary(ir.OpShl, x, b.like(x, n)) }
func (b *builder) lshr(x value, n int) value { return b.binary(ir.OpLShr, x, b.like(x, n)) }
func (b *builder) ashr(x value, n int) value { return b.binary(ir.OpAShr, x, b.like(x, n)) }

// signMask returns all ones if x is negative, and else zero.
func (b *builder) signMask(x value) value { return b.ashr(x, b.width(x)-1) }

func rightShift(signed bool) ir.Op { return pick(signed, ir.OpAShr, ir.OpLShr) }

func pick[T any](first bool, x, y T) T {
	if first {
		return x
	}
	return y
}

// binary emits integer arithmetic other than division.
func (b *builder) binary(op ir.Op, x, y value) value {
	t := b.Type(x)
	if isWide(t) {
		return b.wideBinary(op, x, y)
	}
	x, y = b.defined(x), b.defined(y)
	if b.Op(x) == ir.OpInt && op.IsCommutative() {
		x, y = y, x
	}
	cx, xKnown := b.Uint(x)
	cy, yKnown := b.Uint(y)
	switch {
	case xKnown && yKnown:
		return b.Const(t, evaluate(op, cx, cy, t.Bits()))
	case xKnown && cx == 0 && op != ir.OpSub:
		return x
	case yKnown:
		if v := b.simplify(op, x, cy); v != ir.None {
			return v
		}
	}
	return b.pure(ir.Inst{Op: op, Type: t}, x, y)
}

// evaluate folds constants. A shift that goes too far may give anything.
func evaluate(op ir.Op, x, y uint64, width int) uint64 {
	result, _ := fold.Binary(op, width, x, y)
	return result
}

// simplify returns something cheaper than "op x, c", or None.
func (b *builder) simplify(op ir.Op, x value, c uint64) value {
	t := b.Type(x)
	width := uint64(t.Bits())
	if c == 0 {
		return pick(op == ir.OpMul || op == ir.OpAnd, b.Const(t, 0), x)
	}
	inner, c0, nested := b.withConstant(op, x)
	switch op {
	case ir.OpMul:
		if c&(c-1) == 0 {
			return b.shl(x, bits.TrailingZeros64(c))
		}
	case ir.OpAnd:
		if ir.Mask(b.activeBits(x))&^c == 0 {
			return x
		}
		if nested {
			return b.and(inner, b.Const(t, c&c0))
		}
	case ir.OpOr:
		if c == ir.Mask(t.Bits()) {
			return b.Const(t, c)
		}
	case ir.OpShl, ir.OpLShr:
		if c >= width || op == ir.OpLShr && c >= uint64(b.activeBits(x)) {
			return b.Const(t, 0)
		}
		if nested && c0 < width {
			return b.binary(op, inner, b.Const(t, c+c0))
		}
	case ir.OpAShr:
		if b.leadingZeros(x) > 0 {
			return b.binary(ir.OpLShr, x, b.Const(t, c))
		}
	}
	return ir.None
}

// icmp compares integers or pointers.
func (b *builder) icmp(pred ir.Pred, x, y value) value {
	if isWide(b.Type(x)) {
		return b.arith().CompareLimbs(pred, b.Args(x), b.Args(y))
	}
	x, y = b.defined(x), b.defined(y)
	cx, xKnown := b.Uint(x)
	cy, yKnown := b.Uint(y)
	switch {
	case x == y:
		return b.Bool(fold.Compare(pred, 64, 0, 0))
	case xKnown && yKnown:
		return b.Bool(fold.Compare(pred, b.width(x), cx, cy))
	case yKnown && cy == 0 && (pred == ir.ULT || pred == ir.UGE):
		return b.Bool(pred == ir.UGE)
	case yKnown && cy == 0 && pred == ir.NE && b.Op(x) == ir.OpZExt && b.Type(b.Arg(x, 0)) == ir.I1:
		return b.Arg(x, 0)
	}
	return b.pure(ir.Inst{Op: ir.OpICmp, Sub: uint8(pred), Type: ir.I1}, x, y)
}

func (b *builder) isZero(x value) value     { return b.icmp(ir.EQ, x, b.like(x, 0)) }
func (b *builder) isNonZero(x value) value  { return b.icmp(ir.NE, x, b.like(x, 0)) }
func (b *builder) isNegative(x value) value { return b.icmp(ir.SLT, x, b.like(x, 0)) }

// choose emits a select.
func (b *builder) choose(cond, x, y value) value {
	switch t := b.Type(x); {
	case x == y || b.is(cond, 1) || b.IsUndefined(cond):
		return x
	case b.is(cond, 0):
		return y
	case isWide(t):
		return b.eachLimb(x, y, func(x, y value) value { return b.choose(cond, x, y) })
	default:
		return b.pure(ir.Inst{Op: ir.OpSelect, Type: t}, cond, x, y)
	}
}

// resize cuts or extends the integer x to type t.
func (b *builder) resize(x value, t ir.Type, signed bool) value {
	from := b.Type(x)
	switch {
	case from == t:
		return x
	case isWide(from) || isWide(t):
		return b.wideResize(x, t, signed)
	case t == ir.I1:
		return b.isNonZero(b.and(b.resize(x, ir.I32, false), b.i32(1)))
	case from == ir.I64:
		return b.low(x)
	}
	x = b.defined(x)
	if c, ok := b.Uint(x); ok {
		return b.Const(t, pick(signed, uint64(ir.SignExtend(c, from.Bits())), c))
	}
	if from == ir.I1 && t == ir.I64 {
		x = b.resize(x, ir.I32, signed)
	}
	signed = signed && (from != ir.I32 || b.leadingZeros(x) == 0)
	return b.cast(pick(signed, ir.OpSExt, ir.OpZExt), x, t)
}

func (b *builder) zext(x value, t ir.Type) value { return b.resize(x, t, false) }

// carrier returns the low bits of the i32 x as an i8 or i16.
func (b *builder) carrier(x value, t ir.Type) value {
	if c, ok := b.Uint(x); ok {
		return b.Const(t, c)
	}
	if op := b.Op(x); (op == ir.OpZExt || op == ir.OpSExt) && b.Type(b.Arg(x, 0)) == t {
		return b.Arg(x, 0)
	}
	if y, mask, ok := b.withConstant(ir.OpAnd, x); ok && ir.Mask(t.Bits())&^mask == 0 {
		x = y
	}
	return b.cast(ir.OpTrunc, x, t)
}

// bitcast reinterprets x, where legal IR has that cast.
func (b *builder) bitcast(x value, t ir.Type) value {
	if b.Op(x) == ir.OpBitcast {
		x = b.Arg(x, 0)
	}
	switch in := b.Inst(x); {
	case in.Type == t:
		return x
	case in.Op == ir.OpInt || in.Op == ir.OpFloat:
		return b.Const(t, in.Aux)
	}
	return b.cast(ir.OpBitcast, x, t)
}

// pair is the type through which 64-bit scalars are split and joined.
var pair = ir.Vector(ir.I32, 2)

// low returns the low half of an i64.
func (b *builder) low(x value) value {
	switch in := b.Inst(x); in.Op {
	case ir.OpInt:
		return b.Const(ir.I32, in.Aux)
	case ir.OpZExt, ir.OpSExt:
		return b.Arg(x, 0)
	case ir.OpBitcast:
		return b.element(b.bitcast(x, pair), 0)
	}
	if y, n, ok := b.withConstant(ir.OpLShr, x); ok && n >= 32 {
		return b.lshr(b.high(y), int(min(n, 64))-32)
	}
	return b.cast(ir.OpTrunc, x, ir.I32)
}

// high returns the high half of an i64.
func (b *builder) high(x value) value {
	switch in := b.Inst(x); {
	case in.Op == ir.OpInt:
		return b.Const(ir.I32, in.Aux>>32)
	case b.IsUndefined(x):
		return b.Undef(ir.I32)
	case in.Op == ir.OpSExt:
		return b.signMask(b.Arg(x, 0))
	case b.activeBits(x) <= 32:
		return b.i32(0)
	}
	return b.element(b.bitcast(x, pair), 1)
}

// join makes an i64 of two i32.
func (b *builder) join(low, high value) value {
	cLow, lowKnown := b.Uint(low)
	cHigh, highKnown := b.Uint(high)
	switch {
	case lowKnown && highKnown:
		return b.Const(ir.I64, cHigh<<32|cLow)
	case highKnown && cHigh == 0:
		return b.zext(low, ir.I64)
	}
	return b.bitcast(b.vector(low, high), ir.I64)
}

// element returns dword i of a vector.
func (b *builder) element(vector value, i int) value {
	switch {
	case b.Type(vector) == ir.I32:
		return vector
	case b.Op(vector) == ir.OpBuildVector:
		return b.Arg(vector, i)
	case b.IsUndefined(vector):
		return b.Undef(ir.I32)
	}
	return b.pure(ir.Inst{Op: ir.OpExtractElement, Type: ir.I32}, vector, b.i32(i))
}

// dwords returns the type of n dwords.
func dwords(n int) ir.Type { return pick(n == 1, ir.I32, ir.Vector(ir.I32, n)) }

// vector gathers dwords. One alone stays as it is.
func (b *builder) vector(words ...value) value {
	if len(words) == 1 {
		return words[0]
	}
	t := dwords(len(words))
	if whole, _, ok := b.withConstant(ir.OpExtractElement, words[1]); ok && b.Type(whole) == t && b.spells(words, whole) {
		return whole
	}
	return b.pure(ir.Inst{Op: ir.OpBuildVector, Type: t}, words...)
}

// spells reports whether words are the elements of the vector whole, in order.
func (b *builder) spells(words []value, whole value) bool {
	for i, word := range words {
		if i == 0 && b.Op(word) == ir.OpTrunc && b.Op(whole) == ir.OpBitcast && b.Arg(word, 0) == b.Arg(whole, 0) {
			continue
		}
		if from, index, ok := b.withConstant(ir.OpExtractElement, word); !ok || from != whole || index != uint64(i) {
			return false
		}
	}
	return true
}

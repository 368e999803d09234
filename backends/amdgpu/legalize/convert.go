package legalize

import (
	"math"

	"github.com/wavec-dev/wavec/internal/ir"
)

// convert lowers a cast other than a bitcast.
func (l *lowerer) convert(o *operation) value {
	x, n := o.x, l.Module.ScalarBits(o.from)
	switch o.Op {
	case ir.OpTrunc:
		return l.zext(x, container(o.to))
	case ir.OpZExt, ir.OpSExt:
		if o.from == ir.I32 && o.to == ir.I64 && o.Flags != 0 && !l.IsConstant(x) {
			return l.pure(ir.Inst{Op: o.Op, Type: o.to, Flags: o.Flags}, x)
		}
		signed := o.Op == ir.OpSExt
		return l.resize(l.extend(x, n, signed), container(o.to), signed)
	case ir.OpPtrToInt:
		return l.zext(l.toInt(x), container(o.to))
	case ir.OpIntToPtr:
		return l.fromInt(l.zeroExtend(x, n), o.to)
	case ir.OpAddrSpaceCast:
		return l.castSpace(x, o.to.Space(), false)
	case ir.OpUIToFP, ir.OpSIToFP:
		signed := o.Op == ir.OpSIToFP
		return l.intToFloat(l.extend(l.toInt(x), n, signed), o.to, signed)
	}
	if o.from == ir.BF16 {
		x = l.fromBFloat(x)
	}
	if o.Op == ir.OpFPToUI || o.Op == ir.OpFPToSI {
		return l.floatToInt(x, o.to, o.Op == ir.OpFPToSI)
	}
	return l.resizeFloat(x, o.to)
}

// resizeFloat converts a legal float to the type t, rounding once.
func (b *builder) resizeFloat(x value, t ir.Type) value {
	switch from := b.Type(x); {
	case from == t:
		return x
	case from == ir.F16:
		return b.resizeFloat(b.widenHalf(x), t)
	case from == ir.F64 && t != ir.F32:
		return b.resizeFloat(b.roundToOdd(x), t)
	case t == ir.BF16:
		return b.toBFloat(x)
	}
	return b.cast(pick(t == ir.F64, ir.OpFPExt, ir.OpFPTrunc), x, t)
}

// roundToOdd narrows a double to a float whose last bit tells if bits were
// lost, so that it can be rounded again without error.
func (b *builder) roundToOdd(x value) value {
	nearest := b.cast(ir.OpFPTrunc, x, ir.F32)
	back := b.cast(ir.OpFPExt, nearest, ir.F64)
	towardZero := b.sub(b.toInt(nearest), b.zext(b.fcmp(ir.FOGT, b.fabs(back), b.fabs(x)), ir.I32))
	return b.bitcast(b.or(towardZero, b.zext(b.fcmp(ir.FONE, back, x), ir.I32)), ir.F32)
}

func (b *builder) fromBFloat(x value) value { return b.bitcast(b.shl(x, 16), ir.F32) }

func (b *builder) toBFloat(x value) value {
	if b.convertsBFloats && !b.IsConstant(x) {
		return b.pure(ir.Inst{Op: ir.OpIntrinsic, Type: ir.I32, Aux: uint64(ir.AMDCvtPkBF16)}, x, x)
	}
	const quietBit, almostHalf = 0x400000, 0x7fff
	bits := b.toInt(x)
	rounded := b.add(b.add(bits, b.and(b.lshr(bits, 16), b.i32(1))), b.i32(almostHalf))
	return b.lshr(b.choose(b.fcmp(ir.FUNO, x, x), b.or(bits, b.i32(quietBit)), rounded), 16)
}

// intToFloat converts an integer that fills its container.
func (b *builder) intToFloat(x value, t ir.Type, signed bool) value {
	op := pick(signed, ir.OpSIToFP, ir.OpUIToFP)
	if b.Type(x) == ir.I64 && pick(signed, b.signBits(x) > 32, b.activeBits(x) <= 32) {
		x = b.low(x)
	}
	// Whatever a float rounds is too large for a half. For a bfloat, a double
	// holds the leading dword exactly.
	via := pick(t == ir.F16, ir.F32, pick(t == ir.BF16, ir.F64, t))
	switch {
	case b.Type(x) == ir.I32:
		return b.resizeFloat(b.cast(op, x, via), t)
	case b.Type(x) == ir.I64 && t == ir.F64:
		return b.fma(b.cast(op, b.high(x), t), b.float(t, 0x1p32), b.cast(ir.OpUIToFP, b.low(x), t))
	}
	size := x
	if signed {
		size = b.abs(x)
	}
	lead, scale := b.leadingBits(size, pick(t == ir.F64, ir.I64, ir.I32))
	result := b.apply(ir.Ldexp, b.intToFloat(lead, via, false), scale)
	if signed {
		result = b.choose(b.isNegative(x), b.fneg(result), result)
	}
	return b.resizeFloat(result, t)
}

// leadingBits returns lead, of type t, such that lead * 2^scale rounds as x does.
func (b *builder) leadingBits(x value, t ir.Type) (lead, scale value) {
	spare := b.width(x) - t.Bits()
	zeros := b.countZeros(pick(b.Type(x) == ir.I64, b.word(x, 1), x), true)
	shift := b.apply(ir.UMin, zeros, b.i32(spare))
	x = b.binary(ir.OpShl, x, b.zext(shift, b.Type(x)))
	rest := b.word(x, 0)
	for i := 1; i < spare/32; i++ {
		rest = b.or(rest, b.word(x, i))
	}
	sticky := b.zext(b.apply(ir.UMin, rest, b.i32(1)), t)
	return b.or(b.zext(b.lshr(x, spare), t), sticky), b.sub(b.i32(spare), shift)
}

// floatToInt converts a legal float to the integer type t, in its container.
func (b *builder) floatToInt(x value, t ir.Type, signed bool) value {
	isHalf := b.Type(x) == ir.F16
	if x = b.widenHalf(x); isHalf || t.Bits() <= 32 {
		return b.resize(b.cast(pick(signed, ir.OpFPToSI, ir.OpFPToUI), x, ir.I32), container(t), signed)
	}
	// Take the dwords off the magnitude from the top; every step is exact.
	t = container(t)
	if isWide(t) {
		x = b.resizeFloat(x, ir.F64)
	}
	words, rest := make([]value, t.Bits()/32), b.apply(ir.FTrunc, b.fabs(x))
	for i := len(words) - 1; i > 0; i-- {
		word := b.apply(ir.Floor, b.fmul(rest, b.floatLike(x, math.Ldexp(1, -32*i))))
		words[i], rest = b.cast(ir.OpFPToUI, word, ir.I32), b.fma(word, b.floatLike(x, math.Ldexp(-1, 32*i)), rest)
	}
	words[0] = b.cast(ir.OpFPToUI, rest, ir.I32)
	size := b.fromWords(t, func(i int) value { return words[i] })
	if !signed {
		return size
	}
	sign := b.signMask(b.word(b.toInt(x), b.width(x)/32-1))
	return b.negateIf(size, b.fromWords(t, func(int) value { return sign }))
}

func expandSaturatingConversion(b *builder, o *operation) value {
	signed, x := o.Intrinsic() == ir.FPToSISat, b.widenHalf(o.x)
	n, t := o.to.Bits()-pick(signed, 1, 0), container(ir.Int(max(o.to.Bits(), 32)))
	limit, greatest, least := math.Ldexp(1, n), b.lowBits(t, n), b.number(t, 0)
	if signed {
		least = b.not(greatest)
	}
	result := b.floatToInt(x, t, signed)
	result = b.choose(b.compareWith(ir.FULE, x, pick(signed, -limit, 0)), least, result)
	result = b.choose(b.compareWith(ir.FOGE, x, limit), greatest, result)
	if signed {
		result = b.choose(b.fcmp(ir.FUNO, x, x), b.number(t, 0), result)
	}
	return b.zext(result, container(o.to))
}

package isa

// Codes of constants in a source operand field.
const (
	codeZero      = 128 // to 192 for 64
	codeMinusOne  = 193 // to 208 for -16
	codeHalf      = 240 // the first of inlineFloats
	codeLiteral64 = 254
	codeLiteral   = 255
)

// The inline floats: 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2π).
var (
	inlineF16  = [9]uint64{0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118}
	inlineBF16 = [9]uint64{0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22}
	inlineF32  = [9]uint64{
		0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983,
	}
	inlineF64 = [9]uint64{
		0x3fe0 << 48, 0xbfe0 << 48, 0x3ff0 << 48, 0xbff0 << 48, 0x4000 << 48, 0xc000 << 48, 0x4010 << 48, 0xc010 << 48,
		0x3fc45f306dc9c882,
	}
)

// inlineFloats returns what the float codes give an operand of type t. A
// packed operand gets the value in its low half only.
func inlineFloats(t Type) *[9]uint64 {
	switch t {
	case F16, PkF16:
		return &inlineF16
	case BF16, PkBF16:
		return &inlineBF16
	case B64, I64, F64:
		return &inlineF64
	}
	return &inlineF32
}

// constantBits returns the width of a constant of type t. Wider types repeat
// a 32-bit constant, or (PkF32) take it as their low half.
func constantBits(t Type) uint {
	switch t {
	case B16, F16, BF16:
		return 16
	case B64, I64, F64:
		return 64
	}
	return 32
}

// truncate drops the bits above the width of t.
func truncate(bits uint64, t Type) uint64 { return bits & (^uint64(0) >> (64 - constantBits(t))) }

// signed returns the constant of type t as a signed integer.
func signed(bits uint64, t Type) int64 {
	shift := 64 - constantBits(t)
	return int64(bits<<shift) >> shift
}

// inlineCode returns the operand code of an inline constant.
func inlineCode(bits uint64, t Type) (code uint32, ok bool) {
	switch v := signed(bits, t); {
	case v >= 0 && v <= 64:
		return uint32(codeZero + v), true
	case v >= -16 && v < 0:
		return uint32(codeMinusOne - 1 - v), true
	}
	bits = truncate(bits, t)
	for i, f := range inlineFloats(t) {
		if f == bits {
			return uint32(codeHalf + i), true
		}
	}
	return 0, false
}

// inlineValue is the inverse of inlineCode.
func inlineValue(code uint32, t Type) (bits uint64, ok bool) {
	switch {
	case code >= codeZero && code < codeMinusOne:
		return uint64(code - codeZero), true
	case code >= codeMinusOne && code < codeMinusOne+16:
		return truncate(uint64(codeMinusOne-1-int64(code)), t), true
	case code >= codeHalf && code < codeHalf+9:
		return truncate(inlineFloats(t)[code-codeHalf], t), true
	}
	return 0, false
}

// literalWord returns the literal that gives bits to an operand of type t.
func literalWord(bits uint64, t Type) (word uint32, ok bool) {
	bits = truncate(bits, t)
	word = uint32(bits)
	if t == F64 {
		word = uint32(bits >> 32)
	}
	return word, literalValue(word, t) == bits
}

// literalValue is the inverse of literalWord.
func literalValue(word uint32, t Type) uint64 {
	switch t {
	case F64:
		return uint64(word) << 32
	case I64:
		return uint64(int32(word))
	}
	return truncate(uint64(word), t)
}

// IsInline reports whether an operand of type t can read bits without a
// literal. Bits above the type's width are ignored. For a Mask, pass B32 or B64.
func IsInline(bits uint64, t Type) bool {
	_, ok := inlineCode(bits, t)
	return ok
}

// FitsLiteral reports whether a 32-bit literal can give bits to an operand of
// type t: as the high half of an F64, or zero-extended. It leaves out negative
// I64 values, for which LLVM does not rely on the documented sign extension.
func FitsLiteral(bits uint64, t Type) bool {
	_, ok := literalWord(bits, t)
	return ok && (t != I64 || int64(bits) >= 0)
}

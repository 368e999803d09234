package isa

import (
	"math"
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A slot is an operand of the instruction in hand, with its description.
type slot struct {
	*Operand
	OperandInfo
	bit uint8 // its bit in OpSel and, for a source, in Neg, Abs and Literal
}

func (c *codec) dst(i int) slot { return slot{&c.Dst[i], c.info.Dst[i], OpSelDst} }

func (c *codec) src(i int) slot {
	s := slot{&c.Src[i], c.info.Src[i], 1 << i}
	if s.Type == Mix && c.OpSelHi&s.bit != 0 {
		s.Type = PkF16
		if c.Op >= V_FMA_MIX_F32_BF16 && c.Op <= V_FMA_MIXHI_BF16 {
			s.Type = PkBF16
		}
	}
	return s
}

func (o *Operand) isVGPR() bool   { return o.Kind == Register && o.Reg.IsVGPR() }
func (o *Operand) isAGPR() bool   { return o.Kind == Register && o.Reg.IsAGPR() }
func (o *Operand) isScalar() bool { return o.Kind == Register && o.Reg.IsScalar() }
func (t Type) is16() bool         { return t >= B16 && t <= BF16 }

// signsLiteral reports whether Mods.SignedLiteral applies to the slot.
func (s slot) signsLiteral() bool { return s.Type == B16 || s.Type == F16 && s.Class == MayLiteral }

// constantType returns the type that rules the slot's constants.
func (c *codec) constantType(s slot) Type {
	if !c.is(MatrixOp) || s.bit > 4 {
		return s.Type
	}
	switch c.Op {
	case V_MFMA_F64_16X16X4_F64, V_MFMA_F64_4X4X4_4B_F64:
		return F64
	case V_WMMA_F16_16X16X16_F16, V_WMMA_F16_16X16X16_F16_GFX12:
		return F16
	case V_WMMA_BF16_16X16X16_BF16, V_WMMA_BF16_16X16X16_BF16_GFX12, V_WMMA_BF16_16X16X32_BF16:
		return B16
	}
	if c.Gen >= GFX125 && strings.HasPrefix(c.info.Name, "v_wmma_f16") {
		return F16
	}
	return B32
}

// needsLiteral reports whether the slot holds a constant that is not encoded inline.
func (c *codec) needsLiteral(s slot) bool {
	return s.Kind == Constant && (c.Literal&s.bit != 0 || s.Class&MayInline == 0 || !IsInline(s.Bits, c.constantType(s)))
}

// regs returns how many registers the slot must have.
func (c *codec) regs(s slot) int {
	switch {
	case s.Type < Addr:
		return s.Regs(c.Wave64)
	case s.Type >= Small:
		return c.Matrix.Format(int(s.bit>>1)).Bits() << (s.Type - Small)
	case s.Type == Texel:
		return c.texelRegs()
	case c.info.Format == MIMG && (c.Image.NumMore > 0 || c.Gen.isGFX9()):
		return 1
	case c.info.Format == MIMG:
		return c.Op.ImageAddressRegs(c.Image)
	case c.info.Format == MUBUF:
		return int(bit(c.OffEn) + bit(c.IdxEn))
	case c.Src[c.info.NumSrc-1].Kind == Absent: // a global access without a base
		return 2
	}
	return 1
}

func (c *codec) texelRegs() int {
	n := max(1, bits.OnesCount8(c.Image.DMask))
	if c.is(Gather) {
		n = 4
	}
	if c.Image.D16 {
		n = (n + 1) / 2
	}
	return n + int(bit(c.Image.TFE))
}

// scalarCode converts between a Reg and its code: Null and M0 traded places in GFX11.
func (g Gen) scalarCode(r Reg) uint32 {
	if g < GFX11 && (r == Null || r == M0) {
		return uint32(r ^ 1)
	}
	return uint32(r)
}

// code returns the 9-bit code of the slot's operand, and takes note of a literal.
func (c *codec) code(s slot) uint32 {
	switch {
	case s.Kind == Absent:
		return 0
	case s.Kind == Constant:
		return c.constantCode(s)
	case s.Reg.IsScalar():
		return c.Gen.scalarCode(s.Reg)
	case c.halfRegs && s.Type.is16() && c.OpSel&s.bit != 0:
		return uint32(V0 | s.Reg&255 | 128)
	}
	return uint32(V0 | s.Reg&255)
}

func (c *codec) constantCode(s slot) uint32 {
	if !c.needsLiteral(s) {
		code, _ := inlineCode(s.Bits, c.constantType(s))
		return code
	}
	if c.isWideLiteral(s) {
		return c.useLiteral(s.Bits, 2)
	}
	word, fits := literalWord(s.Bits, s.Type)
	if c.SignedLiteral && s.signsLiteral() {
		word = uint32(int16(word))
	}
	c.require(fits, errLiteral)
	return c.useLiteral(uint64(word), 1)
}

// useLiteral takes note of a literal of so many words, and returns its code.
func (c *codec) useLiteral(bits uint64, words int) uint32 {
	c.require(c.literalSize == 0 || c.literal == bits && c.literalSize == words, errLiterals)
	c.literal, c.literalSize = bits, words
	return codeLiteral + 1 - uint32(words)
}

// mayBeWide reports whether the encoding can give the slot a literal of 64 bits.
func (c *codec) mayBeWide(s slot) bool {
	return c.form < VOP3 && constantBits(s.Type) == 64 && c.Gen.Has(feature.Literal64)
}

// isWideLiteral reports whether the slot's literal has 64 bits. As in LLVM,
// an integer's has 32 only if it does not matter how they are extended.
func (c *codec) isWideLiteral(s slot) bool {
	if !c.mayBeWide(s) {
		return false
	}
	return c.WideLiteral || c.is(ShortOnly) || s.Type == F64 && uint32(s.Bits) != 0 || s.Type != F64 && s.Bits > math.MaxInt32
}

// setWideLiteral decodes a literal of 64 bits.
func (c *codec) setWideLiteral(s slot) {
	c.require(c.mayBeWide(s), errOperand)
	c.useLiteral(uint64(c.words[c.size])|uint64(c.words[c.size+1])<<32, 2)
	*s.Operand = C(c.literal)
	if !c.needsLiteral(s) {
		c.Literal |= s.bit
	}
	c.WideLiteral = c.WideLiteral || c.Literal&s.bit != 0 || !c.isWideLiteral(s)
}

// setCode is the inverse of code. It does nothing when encoding.
func (c *codec) setCode(s slot, code uint32) {
	if !c.decoding {
		return
	}
	if code >= uint32(V0) && s.Class&MayVGPR != 0 && s.Type >= B32 && s.Type <= Mix { // the commonest
		*s.Operand = R(Reg(code), 1)
		return
	}
	if value, ok := inlineValue(code, c.constantType(s)); ok {
		*s.Operand = C(value)
		c.require(!c.needsLiteral(s), errField) // half of 1/(2π), as a 16-bit integer
		return
	}
	if code == codeLiteral64 {
		c.setWideLiteral(s)
		return
	}
	if code == codeLiteral {
		c.useLiteral(uint64(c.words[c.size]), 1)
		*s.Operand = C(literalValue(uint32(c.literal), s.Type))
		c.require(s.Type != F16 || s.signsLiteral() || !c.is(ShortOnly) || c.literal>>16 == 0, errLiterals) // the other literal would be signed
		c.SignedLiteral = c.SignedLiteral || s.signsLiteral() && c.literal>>15 == 0x1ffff
		if !c.needsLiteral(s) {
			c.Literal |= s.bit
		}
		return
	}
	r := Reg(c.Gen.scalarCode(Reg(code)))
	switch {
	case r.IsVGPR() && s.Class&(MayVGPR|MayAGPR) == MayAGPR:
		r += A0 - V0
	case r >= V0+128 && c.halfRegs && s.Type.is16():
		r -= 128
		c.OpSel |= s.bit
	}
	*s.Operand = R(r, c.regs(s))
}

// operand moves a slot through a field that holds a code.
func (c *codec) operand(f field, s slot) {
	if c.decoding {
		c.note(f, s, 0)
		c.setCode(s, c.get(f))
	} else {
		c.put(f, c.code(s))
	}
}

// vector moves a slot through a field that holds a vector register's number.
func (c *codec) vector(f field, s slot) {
	if c.decoding {
		c.note(f, s, 0)
		c.setCode(s, c.get(f)|uint32(V0))
	} else {
		c.put(f, c.code(s)&255)
	}
}

// register moves a slot that is always a vector or always a scalar register.
func (c *codec) register(f field, s slot) {
	if s.Class&MaySGPR != 0 {
		c.operand(f, s)
	} else {
		c.vector(f, s)
	}
}

// tuple moves a scalar tuple through a field that drops its low bits.
func (c *codec) tuple(f field, s slot, shift int) {
	c.note(f, s, shift)
	c.setCode(s, c.move(f, c.code(s)>>shift)<<shift)
}

// optional moves a scalar slot through a field where off stands for none.
func (c *codec) optional(f field, s slot, off uint32) {
	code := off
	if s.Kind != Absent {
		code = c.code(s)
	}
	if code = c.move(f, code); code != off {
		c.note(f, s, 0)
		c.setCode(s, code)
	}
}

// trailing moves a slot that is always a literal, and so has no field.
func (c *codec) trailing(s slot) {
	if c.decoding {
		c.setCode(s, codeLiteral-bit(s.Type == F64))
	} else {
		c.code(s)
	}
}

// accumulators moves the bit that makes AGPRs of the vector registers among the operands.
func (c *codec) accumulators(f field, operands ...*Operand) {
	var agprs, vgprs bool
	for _, o := range operands {
		agprs, vgprs = agprs || o.isAGPR(), vgprs || o.isVGPR()
	}
	c.require(!agprs || !vgprs, errMixedAGPR)
	if c.move(f, bit(agprs)) == 0 {
		return
	}
	for _, o := range operands {
		if o.isVGPR() {
			o.Reg += A0 - V0
		}
	}
}

package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// This file makes a pattern of an instruction. The fields come from a trace of its
// decoding, so that each format is still described once.

// A trace records where decoding finds the operands and the offset.
type trace struct {
	operands [NumOperands]Hole
	offset   field
}

// note records that the slot's code is the field, shifted left by scale.
func (c *codec) note(f field, s slot, scale int) {
	if c.trace == nil {
		return
	}
	for i := range NumOperands {
		if c.Operand(i) == s.Operand {
			c.trace.operands[i] = Hole{f, uint8(scale), uint8(i)}
		}
	}
}

func (c *codec) noteOffset(f field) {
	if c.trace != nil {
		c.trace.offset = f
	}
}

// generalise makes a pattern of what has been decoded with a trace, if it can.
func (c *codec) generalise(p *pattern, w Words) bool {
	if !c.isTypical() {
		return false
	}
	p.inst, p.encoding = c.Inst, encoding{arch: c.Arch, size: uint8(c.bytes()), related: c.form == VOPD || c.is(EarlyClobber)}
	for i := range p.size / 4 {
		p.mask.flip(field{32 * i, 32})
	}
	for i, h := range c.trace.operands {
		if o := p.inst.Operand(i); o.Kind == Register && h.width != 0 {
			c.openRegister(p, h, o)
		} else if o.Kind == Constant && !c.openConstant(p, h, i) {
			return false
		}
	}
	c.openOffset(p)
	p.match = Words{w.low & p.mask.low, w.high & p.mask.high}
	return int(p.numHoles) <= len(p.holes)
}

// isTypical is false for rare encodings, for those in which one field decides the meaning of
// another, and where other registers would take more of the constant bus.
func (c *codec) isTypical() bool {
	switch {
	case c.bytes() > patternBytes || c.literalSize > 1 || c.Literal != 0 || c.isScaled() || c.is(GWS|Prefetch):
		return false
	case c.form == MIMG || c.form == TENSOR || c.form == MUBUF && c.is(Atomic) || c.form == VOPD && c.Long:
		return false
	case c.form == SMEM && c.Gen.isGFX9() && c.Src[1].Kind != Absent:
		return false
	}
	for i := range c.Src {
		for j := range i {
			if c.form.IsVALU() && c.Src[i].isScalar() && c.Src[i].Reg < VCC && c.Src[i] == c.Src[j] {
				return false
			}
		}
	}
	return true
}

// open takes a hole out of the mask.
func (p *pattern) open(h Hole) {
	if int(p.numHoles) < len(p.holes) {
		p.holes[p.numHoles] = h
	}
	if p.numHoles++; p.mask.get(h.field) != 0 { // operands may share a literal
		p.mask.flip(h.field)
	}
}

// openRegister opens the largest aligned block of registers that are all as valid as the operand's.
func (c *codec) openRegister(p *pattern, h Hole, o *Operand) {
	n, end, align := Reg(o.N), o.Reg|(BankSize-1)+1, uint8(1)
	switch {
	case o.Reg < V0:
		end, align = c.Gen.scalarRunEnd(S0, 1), uint8(min(n, 2)+2*Reg(bit(n > 2)))
	case c.halfRegs && c.operandInfo(int(h.Operand)).Type.is16():
		h.width = 7 // the next bit selects the half
	case n > 1 && c.Gen.Has(feature.AlignedVGPRs) || c.form == VOPD && h.Operand == 0:
		align = 2
	}
	for ; 1<<h.scale < align; h.scale++ {
		h.pos, h.width = h.pos+1, h.width-1
	}
	varying := func() Reg { return Reg(h.max()) << h.scale }
	for h.width > 0 && (varying() >= BankSize || o.Reg|varying()+n > end) {
		h.width--
	}
	if o.Reg &^= varying(); h.width > 0 {
		p.open(h)
	}
}

func (c *codec) operandInfo(i int) OperandInfo {
	if i < len(c.Dst) {
		return c.info.Dst[i]
	}
	return c.info.Src[i-len(c.Dst)]
}

// openConstant opens an integer from 0 to 63 or a literal, and is false for a literal that is not of 32 bits.
func (c *codec) openConstant(p *pattern, h Hole, i int) bool {
	s := c.src(i - len(c.Dst))
	if c.form == VOPD {
		s = c.dualSlot(s, (i-len(c.Dst))/2)
	}
	switch {
	case c.needsLiteral(s) && s.Type != B32 && s.Type != F32:
		return false
	case c.needsLiteral(s):
		h.field, p.literal = field{uint8(32 * c.size), 32}, uint8(32*c.size)
	case c.get(h.field)&^63 == codeZero:
		h.width = 6
	default:
		return true
	}
	p.inst.Operand(i).Bits = 0
	p.open(Hole{field: h.field, Operand: uint8(i)})
	return true
}

// openOffset opens as many of the offset's low bits as keep it in range.
func (c *codec) openOffset(p *pattern) {
	f := c.trace.offset
	lo, hi := c.offsetRange()
	for f.width > 0 && c.form != VOPD && (c.Offset&^int32(f.max()) < lo || c.Offset|int32(f.max()) > hi) {
		f.width--
	}
	if f.width > 0 {
		p.inst.Offset &^= int32(f.max())
		p.open(Hole{field: f, Operand: uint8(NumOperands)})
	}
}

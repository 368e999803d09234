package isa

// Codes in the first source's field that announce one more word.
const (
	codeDPP8      = 233
	codeDPP8Fetch = 234
	codeSDWA      = 249
	codeDPP16     = 250
)

// chooseForm picks the encoding, and exchanges the sources if that gives a shorter one.
func (c *codec) chooseForm() {
	c.form = c.Op.FormatOn(c.Gen)
	if c.form < VOP1 || c.form > VOPC || c.SDWA.On {
		return
	}
	if !c.Long {
		if c.fitsShort() {
			return
		}
		twin := c.info.Twin
		if twin.FormatOn(c.Gen) == c.form && c.Src[0].isVGPR() && !c.Src[1].isVGPR() && c.DPP.Kind == NoDPP {
			if c.commute(); c.fitsShort() {
				return
			}
			c.commute()
		}
	}
	c.require(!c.is(ShortOnly), errNoEncoding)
	c.form = VOP3
}

func (c *codec) commute() {
	c.Commute()
	c.setOp(c.Op)
}

// Commute exchanges the first two sources, with their modifiers, and turns the
// operation into its twin, which it must have.
func (in *Inst) Commute() {
	in.Op = in.Op.Info().Twin
	in.Src[0], in.Src[1] = in.Src[1], in.Src[0]
	in.SDWA.Src[0], in.SDWA.Src[1] = in.SDWA.Src[1], in.SDWA.Src[0]
	for _, m := range [...]*uint8{&in.Neg, &in.Abs, &in.OpSel, &in.OpSelHi, &in.NegHi, &in.Literal, &in.SDWA.Sext} {
		*m = *m&^3 | *m&1<<1 | *m>>1&1
	}
}

// fitsShort reports whether VOP1, VOP2 or VOPC can hold the instruction.
func (c *codec) fitsShort() bool {
	if c.Clamp || c.OMod != 0 || c.OpSel&c.info.parts != 0 || c.Neg|c.Abs != 0 && c.DPP.Kind != DPP16 {
		return false
	}
	if c.info.NumSrc > 1 && !c.Src[1].isVGPR() && c.info.Src[1].Class != MayLiteral {
		return false
	}
	for i := range int(c.info.NumDst) {
		if !c.fitsShortField(c.dst(i)) {
			return false
		}
	}
	for i := range int(c.info.NumSrc) {
		if !c.fitsShortField(c.src(i)) {
			return false
		}
	}
	return true
}

func (c *codec) fitsShortField(s slot) bool {
	switch {
	case s.Type == Mask:
		return s.Kind == Absent || s.Reg == VCC
	case c.Gen >= GFX11 && s.Type.is16() && s.isVGPR():
		return s.Reg&128 == 0 && (c.OpSel&s.bit == 0 || c.namesHalves())
	}
	return c.OpSel&s.bit == 0
}

// writesOnlyExec reports whether the operation is a V_CMPX without a destination.
func (c *codec) writesOnlyExec() bool {
	return c.is(WritesExec) && c.info.Format == VOPC && !c.Gen.isGFX9()
}

// impliedVCC accounts for a mask that the encoding fixes.
func (c *codec) impliedVCC(s slot) {
	c.setCode(s, uint32(VCC))
	c.require(s.Kind == Register && s.Reg == VCC, errNoEncoding)
}

// vopShort moves VOP1, VOP2 and VOPC.
func (c *codec) vopShort() {
	if c.info.NumSrc == 0 {
		return
	}
	c.halfRegs = c.Gen >= GFX11
	c.firstSource(bitsAt(8, 0))
	for i := 1; i < int(c.info.NumSrc); i++ {
		switch s := c.src(i); {
		case s.Type == Mask:
			c.impliedVCC(s)
		case s.Class == MayLiteral:
			c.trailing(s)
		case c.SDWA.On && i == 1:
			c.sdwaSource(i, bitsAt(16, 9), 56)
		default:
			c.vector(bitsAt(16, 9), s)
		}
	}
	switch {
	case c.form != VOPC:
		c.register(bitsAt(24, 17), c.dst(0))
	case c.writesOnlyExec():
	case c.SDWA.On && c.move(bitAt(47), bit(c.Dst[0].Reg != VCC)) != 0:
		c.operand(bitsAt(46, 40), c.dst(0))
	default:
		c.impliedVCC(c.dst(0))
	}
	if c.info.NumDst == 2 {
		c.impliedVCC(c.dst(1))
	}
}

// firstSource moves Src[0], which DPP and SDWA displace to a word of their own.
func (c *codec) firstSource(f field) {
	var code uint32
	switch {
	case c.SDWA.On:
		code = codeSDWA
	case c.DPP.Kind == DPP16:
		code = codeDPP16
	case c.DPP.Kind == DPP8:
		code = codeDPP8 + bit(c.DPP.Fetch)
	default:
		code = c.code(c.src(0))
	}
	at := uint8(32 * c.size)
	switch code = c.move(f, code); code {
	case codeSDWA:
		c.size++
		c.sdwa()
	case codeDPP16:
		c.size++
		c.dpp16(at)
	case codeDPP8, codeDPP8Fetch:
		c.size++
		c.vector(field{at, 8}, c.src(0))
		c.DPP = DPP{Kind: DPP8, Fetch: code == codeDPP8Fetch, Ctrl: c.move(field{at + 8, 24}, c.DPP.Ctrl)}
	default:
		c.note(f, c.src(0), 0)
		c.setCode(c.src(0), code)
	}
}

func (c *codec) dpp16(at uint8) {
	d := &c.DPP
	d.Kind = DPP16
	c.vector(field{at, 8}, c.src(0))
	d.Ctrl = c.move(field{at + 8, 9}, d.Ctrl)
	c.flag(bitAt(at+18), &d.Fetch)
	c.flag(bitAt(at+19), &d.BoundCtrl)
	c.number(field{at + 24, 4}, &d.BankMask)
	c.number(field{at + 28, 4}, &d.RowMask)
	if c.form < VOP3 {
		for i := range uint8(2) {
			c.maskBit(bitAt(at+20+2*i), &c.Neg, 1<<i)
			c.maskBit(bitAt(at+21+2*i), &c.Abs, 1<<i)
		}
	}
}

func (c *codec) sdwa() {
	c.require(c.form < VOP3, errNoEncoding)
	c.SDWA.On = true
	c.sdwaSource(0, bitsAt(39, 32), 48)
	if c.form == VOPC {
		c.require(!c.Clamp, errModifier)
		return
	}
	c.number(bitsAt(42, 40), (*uint8)(&c.SDWA.Dst))
	c.number(bitsAt(44, 43), &c.SDWA.Unused)
	c.require(!c.widensBytes() || c.SDWA.Dst == Dword && c.SDWA.Unused == 0, errField)
	c.flag(bitAt(45), &c.Clamp)
	c.number(bitsAt(47, 46), &c.OMod)
}

// sdwaSource moves source i through f and through its byte of the SDWA word, which starts at bit at.
func (c *codec) sdwaSource(i int, f field, at uint8) {
	s := c.src(i)
	code := c.code(s)
	scalar := c.move(bitAt(at+7), code>>8^1)
	c.note(f, s, 0)
	c.setCode(s, c.move(f, code&255)|(scalar^1)<<8)
	c.number(field{at, 3}, (*uint8)(&c.SDWA.Src[i]))
	c.maskBit(bitAt(at+3), &c.SDWA.Sext, s.bit)
	c.maskBit(bitAt(at+4), &c.Neg, s.bit)
	c.maskBit(bitAt(at+5), &c.Abs, s.bit)
}

// longSources moves the three source fields of VOP3 and VOP3P.
func (c *codec) longSources() {
	for i := range 3 {
		switch f := (field{uint8(32 + 9*i), 9}); {
		case i >= int(c.info.NumSrc):
			c.filler(f, 0)
		case i == 0:
			c.firstSource(f)
		default:
			c.operand(f, c.src(i))
		}
	}
}

func (c *codec) vop3() {
	c.longSources()
	switch {
	case c.writesOnlyExec():
		c.filler(bitsAt(7, 0), uint32(Exec))
	case c.info.NumDst > 0:
		c.register(bitsAt(7, 0), c.dst(0))
	}
	c.flag(bitAt(15), &c.Clamp)
	if c.info.NumDst == 2 {
		c.operand(bitsAt(14, 8), c.dst(1))
	} else {
		c.number(bitsAt(14, 11), &c.OpSel)
	}
	if c.is(UnsignedImm) { // a truth table takes the place of the modifiers
		t := uint32(c.Offset)
		c.Offset = int32(c.move(bitsAt(63, 61), t&7) | c.move(bitsAt(10, 8), t>>3&7)<<3 | c.move(bitsAt(60, 59), t>>6)<<6)
		return
	}
	if c.info.NumDst < 2 {
		c.number(bitsAt(10, 8), &c.Abs)
	}
	c.number(bitsAt(60, 59), &c.OMod)
	c.number(bitsAt(63, 61), &c.Neg)
}

func (c *codec) vop3p() {
	if c.is(MatrixOp) && c.Gen.isGFX9() {
		c.mfma()
		return
	}
	if c.is(MatrixOp) && c.Gen >= GFX125 {
		c.wmma()
		return
	}
	c.opSelHi()
	c.longSources()
	c.vector(bitsAt(7, 0), c.dst(0))
	if c.info.Src[0].Type == Mix {
		c.number(bitsAt(10, 8), &c.Abs)
	} else {
		c.number(bitsAt(10, 8), &c.NegHi)
	}
	c.number(bitsAt(13, 11), &c.OpSel)
	c.flag(bitAt(15), &c.Clamp)
	c.number(bitsAt(63, 61), &c.Neg)
}

// selectsHigh reports whether OpSelHi is the user's to choose. Elsewhere in VOP3P it is all ones.
func (c *codec) selectsHigh() bool { return c.form == VOP3P && c.is(HasOpSel) && !c.is(MatrixOp) }

func (c *codec) opSelHi() {
	sources := uint32(1)<<c.info.NumSrc - 1
	sel := uint32(7)
	if c.selectsHigh() {
		sel = uint32(c.OpSelHi) | 7&^sources
	}
	sel = c.move(bitsAt(60, 59), sel&3) | c.move(bitAt(14), sel>>2)<<2
	c.OpSelHi = uint8(sel & sources)
	c.require(c.selectsHigh() || sel&sources == sources, errModifier)
}

// ByteSel returns which byte of its source a conversion from an 8-bit float takes without SDWA.
func (m *Mods) ByteSel() uint8 { return m.OpSel&1<<1 | m.OpSel>>1&1 }

// byteSelBits returns the bits of OpSel that assembly text spells as byte_sel: those of the source's byte, or of the result's.
func (c *codec) byteSelBits() uint8 {
	switch {
	case c.Gen < GFX12 || !c.is(HasOpSel) || c.hasScaleSel():
		return 0
	case c.info.NumSrc == 1 && !c.is(Tied):
		return c.info.parts & 3
	case c.info.parts&12 == 12:
		return 12
	}
	return 0
}

// hasScaleSel reports whether OpSel is the number scale_sel.
func (c *codec) hasScaleSel() bool { return c.info.parts == 15 }

// widensBytes reports whether the operation is a conversion from 8-bit floats, whose SDWA only selects the source.
func (c *codec) widensBytes() bool {
	return c.Op == V_CVT_F32_FP8 || c.Op == V_CVT_F32_BF8 || c.Op == V_CVT_PK_F32_FP8 || c.Op == V_CVT_PK_F32_BF8
}

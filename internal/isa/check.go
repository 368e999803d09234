package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// check refuses what the fields could hold but the hardware would get wrong.
func (c *codec) check() {
	if c.form == VOPD {
		c.checkDual()
		return
	}
	dsts, srcs := len(c.Dst), len(c.Src)
	if c.decoding { // it sets no others
		dsts, srcs = int(c.info.NumDst), int(c.info.NumSrc)
	}
	for i := range c.Dst[:dsts] {
		if !isPlain(&c.Dst[i], &c.info.Dst[i]) {
			c.checkOperand(c.dst(i))
		}
	}
	for i := range c.Src[:srcs] {
		if !isPlain(&c.Src[i], &c.info.Src[i]) {
			c.checkOperand(c.src(i))
		}
	}
	if c.Offset != 0 {
		c.checkOffset()
	}
	if c.Mods != (Mods{Offset: c.Offset}) {
		c.checkModifiers()
	}
	switch {
	case c.form.IsVALU():
		c.checkVector()
	case c.form == SMEM || c.form.IsVMEM():
		c.checkMemory()
	case c.form == SOP1 && c.info.Src[0].Class == MaySGPR|MayInline: // names a barrier
		c.require(c.Src[0].Kind == Constant || c.Src[0].Reg == M0, errOperand)
	case c.Op >= S_WAITCNT_VSCNT && c.Op <= S_WAITCNT_LGKMCNT:
		c.require(c.Gen < GFX11 || c.Src[0].Reg == Null, errOperand)
	}
}

// isPlain quickly passes most operands: the unused ones, and single VGPRs where they belong.
func isPlain(o *Operand, info *OperandInfo) bool {
	if o.Kind == Absent {
		return info.Type == NoType
	}
	return o.Kind == Register && o.Reg-V0 < BankSize && o.N == 1 && info.Class&MayVGPR != 0 && info.Type <= Mix
}

func (c *codec) checkOperand(s slot) {
	switch s.Kind {
	case Absent:
		c.require(s.Type == NoType || s.Class&MayBeAbsent != 0, errOperand)
	case Constant:
		c.require(s.Class&(MayInline|MayLiteral) != 0, errOperand)
		c.require(fitsWidth(s.Bits, c.constantType(s)), errConstant)
		c.require(s.Class&MayLiteral != 0 && c.takesLiteral() || !c.needsLiteral(s), errLiteral)
	default:
		c.checkRegister(s)
	}
}

// fitsWidth reports whether bits is a value of t's width, extended with zeros or with its sign.
func fitsWidth(bits uint64, t Type) bool {
	extended := uint64(signed(bits, t))
	return bits == truncate(bits, t) || bits == extended || bits == uint64(uint32(extended))
}

func (c *codec) takesLiteral() bool {
	return c.DPP.Kind == NoDPP && !c.SDWA.On && (c.form < VOP3 || c.Gen.HasVOP3Literal())
}

func (c *codec) checkRegister(s slot) {
	r, n := s.Reg, Reg(s.N)
	class, end, align := MayVGPR, V0+Reg(c.Gen.MaxVGPRs()), Reg(1)
	switch {
	case r.IsScalar():
		class, end, align = MaySGPR, c.Gen.scalarRunEnd(r, n), min(n, 2)+2*Reg(bit(n > 2))
		if r >= ScratchBase || r == Null {
			align = 1
		}
	case r.IsAGPR():
		class, end = MayAGPR, NumRegs*Reg(bit(c.Gen.isGFX9()))
	}
	if n > 1 && !r.IsScalar() && c.Gen.Has(feature.AlignedVGPRs) && !c.loadsSixBits(s) {
		align = 2
	}
	switch {
	case s.Class&class == 0:
		c.fail(errOperand)
	case int(n) != c.regs(s) && (c.form != MIMG || s.Type != Addr || !c.Gen.isGFX9()):
		c.fail(errWidth)
	case r >= end || r+n > end:
		c.fail(errRegister)
	case r&(align-1) != 0:
		c.fail(errAlignment)
	case r >= ScratchBase && r.IsScalar() && (s.Class&MayInline == 0 || s.Class&MaySGPR == 0):
		c.fail(errOperand) // like constants, these can only be read
	}
}

// loadsSixBits reports whether the slot is the result of a transposed load of 6-bit floats, which may start at any register.
func (c *codec) loadsSixBits(s slot) bool {
	return s.Type == B96 && (c.Op == DS_READ_B96_TR_B6 || c.Op == DS_LOAD_TR6_B96 || c.Op == GLOBAL_LOAD_TR6_B96)
}

// scalarRunEnd returns where the group of scalar registers that holds r ends,
// or 0 if r does not exist. Registers that stand for a value have any length n.
func (g Gen) scalarRunEnd(r, n Reg) Reg {
	switch {
	case g.isGFX9() && r < FlatScratch:
		return FlatScratch
	case g.isGFX9() && r < FlatScratch+2:
		return FlatScratch + 2
	case g.isGFX9() && (r < VCC || r == Null):
		return 0
	case r < VCC:
		return VCC
	case r < TTMP0:
		return TTMP0
	case r < Null && n == 3:
		return 0
	case r < Null:
		return Null
	case r == M0:
		return Exec
	case r == Exec || r == ExecHi:
		return ExecHi + 1
	case r == ScratchBase || r == ScratchBaseHi && n == 1:
		return (r + n) * Reg(bit(g.Has(feature.SharedScratch)))
	case r == PrivateBase || r == PrivateLimit:
		return (r + n) * Reg(bit(!g.Has(feature.SharedScratch)))
	case r == Null || r == SharedBase || r == SharedLimit || r == SCC || g < GFX11 && (r == VCCZ || r == ExecZ):
		return r + n
	}
	return 0
}

func (c *codec) checkOffset() {
	lo, hi := c.offsetRange()
	c.require(c.Offset >= lo && c.Offset <= hi, errOffset)
}

func (c *codec) offsetRange() (lo, hi int32) {
	switch {
	case c.is(SignedImm):
		lo, hi = -0x8000, 0x7fff
	case c.Op == S_SET_GPR_IDX_ON || c.Op == S_SET_GPR_IDX_MODE:
		hi = 15
	case c.is(UnsignedImm) && (c.form == SOP1 || c.form == VOP3):
		hi = 0xff
	case c.is(UnsignedImm):
		hi = 0xffff
	case c.is(GWS), c.info.NumSrc+c.info.NumDst > 0 && (c.form != SMEM || c.is(Load|Prefetch)):
		lo, hi = c.Gen.OffsetRange(c.Op)
	}
	return lo, hi
}

// checkModifiers refuses every modifier that the encoding would drop or misread.
func (c *codec) checkModifiers() {
	allowed := Mods{Offset: c.Offset, Literal: c.Literal, SignedLiteral: c.SignedLiteral}
	allowed.WideLiteral = c.WideLiteral && (c.hasWideLiteral(0) || c.hasWideLiteral(1))
	allowed.ScaleOffset = c.ScaleOffset && c.scalesOffset()
	switch {
	case c.form.IsVALU():
		c.allowVectorModifiers(&allowed)
	case c.form == SMEM:
		allowed.Cache, allowed.Long = c.Cache, c.Long
	case c.form == MUBUF && c.info.NumSrc > 0:
		allowed.Cache, allowed.OffEn, allowed.IdxEn = c.Cache, c.OffEn, c.IdxEn
		allowed.Format = c.Format * uint8(bit(c.is(Typed)))
	case c.form == MIMG:
		allowed.Cache, allowed.Image = c.Cache, c.Image
	case c.form.IsFlat() || c.form == TENSOR || c.form == MUBUF && c.Gen.hasSC():
		allowed.Cache = c.Cache
	}
	c.require(c.Mods == allowed, errModifier)
	for i := range c.Src {
		c.require(c.Literal>>i&1 == 0 || c.Src[i].Kind == Constant && c.Abs>>i&1 == 0, errModifier)
		if c.Literal>>i&1 != 0 && c.Gen.Has(feature.Literal64) && constantBits(c.info.Src[i].Type) == 64 {
			c.require(c.WideLiteral, errModifier) // assembly text cannot spell a narrow one
		}
	}
}

func (c *codec) hasWideLiteral(i int) bool { return c.mayBeWide(c.src(i)) && c.needsLiteral(c.src(i)) }

// scalesOffset reports whether the access has an offset in a register that ScaleOffset can multiply.
func (c *codec) scalesOffset() bool {
	switch {
	case !c.Gen.Has(feature.ScaledOffset) || !c.is(Load|Store|Atomic):
		return false
	case c.form == SMEM:
		return c.Src[0].N == 2 && c.Src[1].Kind != Absent && c.Src[1].Reg != Null
	}
	return c.form.IsFlat() && c.Src[0].N == 1
}

func (c *codec) allowVectorModifiers(m *Mods) {
	var floats, halves uint8
	for i, s := range c.info.Src {
		floats |= uint8(bit(s.Mods && c.is(HasMods) || c.SDWA.On && s.Mods)) << i
		halves |= uint8(bit(s.Type.is16() && c.Src[i].Kind == Register)) << i
	}
	halves |= uint8(bit(c.info.Dst[0].Type.is16())) * OpSelDst
	if c.Op == V_DOT2ACC_F32_F16 { // without VOP3 it still has DPP's modifiers
		floats = 3
	}
	packed := c.form == VOP3P && c.info.Src[0].Type != Mix
	m.Long, m.Neg = c.Long, c.Neg&floats
	if packed && (!c.is(MatrixOp) || !c.is(HasClamp)) { // in integer matrix operations, Neg tells signedness
		m.NegHi = c.NegHi & floats
	} else if !packed && c.info.NumDst < 2 {
		m.Abs = c.Abs & floats
	}
	m.Clamp = c.Clamp && (c.is(HasClamp) || c.SDWA.On)
	if c.is(HasOMod) && (!c.SDWA.On || c.info.Dst[0].Type != B16 && c.info.Dst[0].Type != B32) {
		m.OMod = c.OMod
	}
	if c.is(HasOpSel) {
		m.OpSel = c.OpSel & c.selectable(halves)
	}
	if c.form == VOP3P {
		m.OpSelHi = c.OpSelHi & 7
	}
	if c.is(MatrixOp) {
		c.allowMatrixModifiers(m)
	}
	switch {
	case c.SDWA.On && c.is(HasSDWA):
		m.SDWA, m.OpSel = c.SDWA, 0
		m.SDWA.Sext &^= uint8(bit(c.widensBytes())) | floats | uint8(bit(c.Src[1].Kind == Constant && floats != 0))<<1
		c.require(max(c.SDWA.Dst, c.SDWA.Src[0], c.SDWA.Src[1]) <= Dword && c.SDWA.Unused <= 2, errField)
	case c.DPP.Kind != NoDPP && c.is(HasDPP):
		m.DPP = c.DPP
		c.checkDPP()
	}
}

// selectable returns the OpSel bits that mean something, given those of the 16-bit operands.
func (c *codec) selectable(halves uint8) uint8 {
	switch {
	case c.info.parts != 0:
		return c.info.parts
	case c.is(MatrixOp):
		return 4
	case c.form == VOP3P:
		return 1<<c.info.NumSrc - 1
	case c.Op == V_CVT_PK_F32_FP8 || c.Op == V_CVT_PK_F32_BF8: // llc also selects a constant's half
		return 1
	case c.Op == V_CNDMASK_B16: // assembly text can select halves of its VGPRs only
		return uint8(bit(c.Src[0].isVGPR())|bit(c.Src[1].isVGPR())<<1) | OpSelDst
	}
	return halves
}

// permutesLanes reports whether the operation is a V_PERMLANE, whose OpSel
// holds the fetch-inactive and bound controls.
func (c *codec) permutesLanes() bool {
	return c.is(Tied) && c.info.parts == 3 && !c.is(MatrixOp)
}

func (c *codec) checkDPP() {
	c.require(c.Src[0].isVGPR() && (c.form < VOP3 || c.Gen >= GFX11), errNoEncoding)
	c.require(c.info.NumSrc < 2 || c.Src[1].isVGPR() || c.Gen >= GFX115 && c.form == VOP3, errNoEncoding)
	c.require(c.form != VOP3P || c.info.Src[0].Type != B32 || c.Src[2].isVGPR(), errNoEncoding)
	c.require(!c.Gen.isGFX9() || c.DPP.Kind == DPP16 && !c.DPP.Fetch, errModifier)
	if c.DPP.Kind == DPP16 {
		control := dppControlOf(c.Gen, c.DPP.Ctrl)
		wide := c.Dst[0].isVGPR() && c.Dst[0].N > 1 || c.Src[0].N > 1
		c.require(control != nil && (!wide || control.first == DPPRowShare), errField)
	}
}

func (c *codec) checkMemory() {
	for i := range int(c.info.NumSrc) {
		// In an address, the codes of Null and EXEC mean "none" or nothing.
		s := c.src(i)
		isOffset := s.Class&MayInline != 0 || c.form == SMEM && i == 1
		c.require(!s.isScalar() || s.Reg < Null || s.Reg == M0 || isOffset, errOperand)
	}
	c.checkCache()
	switch {
	case c.form == FLAT:
		c.require(c.Gen >= GFX125 || c.Src[c.info.NumSrc-1].Kind == Absent, errOperand)
	case c.form == TENSOR:
		c.require(c.Src[2].Kind == c.Src[3].Kind, errOperand)
	case c.form == SMEM:
		c.require(c.Dst[0].Reg <= Null, errOperand)
	case c.form == MUBUF && c.info.NumSrc > 0:
		c.require((c.Src[c.info.NumSrc-3].Kind != Absent) == (c.OffEn || c.IdxEn), errOperand)
	case c.form == MIMG:
		c.checkImage()
	}
}

func (c *codec) checkCache() {
	switch {
	case c.Cache == 0:
	case c.Gen >= GFX12:
		hint, scope := c.cachePolicy()&THMask, c.Cache&ScopeMask
		_, names := c.hintNames(scope)
		c.require(names[hint] != "" && (!c.is(Atomic) || hint != 3 || scope != ScopeSystem), errField)
	case c.info.NumSrc == 0:
		c.require(c.Cache&NT == 0, errField)
	case c.Gen <= GFX90A:
		c.require(c.Cache&SC1 == 0, errField)
	case c.Gen == GFX103 && c.form == MUBUF && c.is(Atomic):
		c.require(c.Cache&DLC == 0, errField)
	}
}

func (c *codec) checkVector() {
	if c.is(WritesExec) {
		c.require(c.writesOnlyExec() == (c.Dst[0].Kind == Absent), errOperand)
	}
	if c.Op == V_ACCVGPR_WRITE_B32 && !c.Gen.Has(feature.UnifiedVGPRFile) {
		c.require(!c.Src[0].isScalar(), errOperand)
	}
	var bus constantBus
	if c.is(ReadsVCC) {
		bus.register(implicitVCC)
	}
	if c.is(ReadsM0) {
		bus.register(R(M0, 1))
	}
	for i := range int(c.info.NumSrc) {
		if c.Src[i].isVGPR() && !c.is(EarlyClobber) {
			continue
		}
		s := c.src(i)
		if c.Op != V_WRITELANE_B32 || i == 0 || s.Reg != M0 {
			c.useBus(&bus, s)
		}
		if s.Type == F64 && (c.Neg|c.Abs)&s.bit != 0 && c.needsLiteral(s) {
			c.require(s.Bits>>52&0x7ff != 0x7ff, errModifier) // assembly text cannot spell it
		}
		if s.Type == PkF32 && s.isScalar() && c.Gen.Has(feature.ScalarPairRepeats) {
			c.require((c.OpSel|c.OpSelHi)&s.bit == 0, errModifier)
		}
		c.require(!c.is(EarlyClobber) || !c.clobbers(i), errOverlap)
	}
	if c.Dst[0].isScalar() && c.info.Dst[0].Type != Mask {
		c.require(c.Dst[0].Reg != M0 && (!c.is(Trans) || c.Dst[0].Reg < Exec), errOperand)
	}
	c.require(bus.n <= c.Gen.ConstantBusLimit(c.Op), errConstantBus)
}

// clobbers reports whether an early write of Dst[0] spoils source i.
func (c *codec) clobbers(i int) bool {
	src := c.Src[i]
	switch {
	case i == 2 && c.is(MatrixOp) && src == c.Dst[0]:
		return false
	case c.decoding && src.isVGPR() && c.Gen.Has(feature.HighVGPRs): // the two may be in different banks
		return false
	case c.isScaled() && (i > 2 || c.Gen < GFX125): // llc 22 does not keep them apart, and its code must decode
		return false
	case c.info.Src[1].Type == B512 && src.Reg == c.Dst[0].Reg: // as llc has it: a conversion's writes trail its reads
		return false
	case i == 2 && c.info.NumDst == 2:
		src.N = 1 // llc lets a multiply-add overwrite the addend's high half where that is undefined
	}
	return c.Dst[0].Overlaps(src)
}

// implicitVCC is on the bus apart from an explicit vcc_lo, as LLVM counts it.
var implicitVCC = Operand{Kind: Register, Reg: VCC, N: 2}

// A constantBus is the set of scalar values that a vector instruction reads.
type constantBus struct {
	values [6]uint32
	n      int
}

func (b *constantBus) add(key uint32) {
	for _, v := range b.values[:b.n] {
		if v == key {
			return
		}
	}
	b.values[b.n] = key
	b.n++
}

func (b *constantBus) register(o Operand) { b.add(uint32(o.Reg)<<8 | uint32(o.N)) }

// literal counts a literal once for each of the two widths that it can be read at.
func (b *constantBus) literal(t Type) { b.add(codeLiteral<<8 | bit(t.Bits() > 32)) }

func (c *codec) useBus(b *constantBus, s slot) {
	if s.isScalar() && s.Reg != Null {
		b.register(*s.Operand)
	} else if c.needsLiteral(s) {
		b.literal(s.Type)
	}
}

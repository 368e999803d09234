package isa

// sop moves SOP1, SOP2 and SOPC.
func (c *codec) sop() {
	if c.info.NumDst > 0 {
		c.operand(bitsAt(22, 16), c.dst(0))
	}
	next := bitsAt(7, 0)
	for i := range int(c.info.NumSrc) {
		if s := c.src(i); s.Class == MayLiteral {
			c.trailing(s)
		} else {
			c.operand(next, s)
			next.pos += 8
		}
	}
	if c.is(UnsignedImm) {
		c.offset(next, false)
	}
}

// sopImmediate moves SOPK and SOPP.
func (c *codec) sopImmediate() {
	switch {
	case c.info.NumDst > 0:
		c.operand(bitsAt(22, 16), c.dst(0))
	case c.info.Src[0].Class == MayLiteral:
		c.trailing(c.src(0))
	case c.info.NumSrc > 0:
		c.operand(bitsAt(22, 16), c.src(0))
	}
	if c.is(SignedImm | UnsignedImm) {
		c.offset(bitsAt(15, 0), c.is(SignedImm))
	}
}

var smemLayouts = [numFamilies]struct {
	offset field
	cache  cacheLayout
}{
	gfx9:  {field{32, 21}, cacheLayout{glc: 16}},
	gfx10: {field{32, 21}, cacheLayout{glc: 16, dlc: 14}},
	gfx11: {field{32, 21}, cacheLayout{glc: 14, dlc: 13}},
	gfx12: {field{32, 24}, cacheLayout{th: field{23, 2}, scope: field{21, 2}, nv: 20}},
}

func (c *codec) smem() {
	if c.info.NumDst > 0 {
		c.operand(bitsAt(12, 6), c.dst(0))
	}
	if c.info.NumSrc == 0 {
		c.require(c.Cache == 0, errModifier)
		return
	}
	l := &smemLayouts[c.Gen.family()]
	if c.is(Prefetch) {
		c.require(c.Cache == 0 && (c.decoding || c.Src[2].Kind == Constant && c.Src[2].Bits < 32), errOperand)
		c.Src[2] = C(uint64(c.move(bitsAt(10, 6), uint32(c.Src[2].Bits))))
	} else {
		c.cache(&l.cache)
	}
	c.tuple(bitsAt(5, 0), c.src(0), 1)
	if !c.Gen.isGFX9() {
		c.offset(l.offset, true)
		c.scaleOffset(56)
		c.optional(bitsAt(63, 57), c.src(1), c.Gen.scalarCode(Null))
		return
	}
	// CDNA keeps a register in the offset field when there is no immediate.
	hasRegister := c.Src[1].Kind != Absent
	immediate := !hasRegister || c.Offset != 0 || c.Long
	if c.flag(bitAt(17), &immediate); !immediate {
		c.operand(bitsAt(38, 32), c.src(1))
		return
	}
	c.offset(l.offset, true)
	if c.flag(bitAt(14), &hasRegister); hasRegister {
		c.operand(bitsAt(63, 57), c.src(1))
		c.Long = c.Offset == 0
	}
}

package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// A cacheLayout gives the positions of a format's cache bits, or 0 for those
// it lacks. GFX12 has two fields instead.
type cacheLayout struct {
	glc, slc, dlc, sc1, nv uint8
	th, scope              field
}

var gfx12Cache = cacheLayout{th: field{52, 3}, scope: field{50, 2}, nv: 7}

// cachePolicy returns Cache with the bit that makes an atomic return.
func (c *codec) cachePolicy() Cache {
	return c.Cache | Cache(bit(c.is(Atomic) && c.Dst[0].Kind != Absent && c.form != DS))
}

// cache moves Cache, and returns whether an atomic returns its old value.
func (c *codec) cache(l *cacheLayout) (returns bool) {
	c.require(!c.is(Atomic) || c.Cache&1 == 0, errReturn)
	v := uint32(c.cachePolicy())
	if c.Gen >= GFX12 {
		v = c.move(l.th, v&7) | c.move(l.scope, v>>3&3)<<3 | c.move(field{l.nv, uint8(bit(c.Gen >= GFX125))}, v>>5)<<5
	} else {
		c.require(v < 16, errField)
		for i, pos := range [...]uint8{l.glc, l.slc, l.dlc, l.sc1} {
			v |= c.move(field{pos, min(pos, 1)}, v>>i&1) << i
		}
	}
	returns = c.is(Atomic) && v&1 != 0
	c.require(returns && !c.is(NoReturn) || !returns && !c.is(mustReturn), errReturn)
	c.Cache = Cache(v &^ bit(returns))
	return returns
}

// agprBit returns the bit that puts the data of an access in AGPRs, where they can be there.
func (c *codec) agprBit(pos uint8) field {
	return field{pos, uint8(bit(c.Gen.Has(feature.UnifiedVGPRFile)))}
}

func (c *codec) ds() {
	c.offset(bitsAt(15, 0), false)
	if c.info.NumDst > 0 {
		c.vector(bitsAt(63, 56), c.dst(0))
	}
	for i := range int(c.info.NumSrc) {
		c.vector(field{uint8(32 + 8*i), 8}, c.src(c.textOrder(i)))
	}
	c.accumulators(c.agprBit(25), &c.Dst[0], &c.Src[1], &c.Src[2])
	if c.is(GWS) {
		gds := bitAt(17 - uint8(bit(c.Gen.isGFX9())))
		c.require(c.move(gds, 1) == 1, errUnknown)
		c.require(!c.Gen.Has(feature.AlignedVGPRs) || c.Src[0].Reg%2 == 0, errAlignment) // it reads 64 bits
	}
}

// textOrder returns which source comes i-th in the encoding and in assembly text.
func (c *codec) textOrder(i int) int {
	switch {
	case c.is(swapsData) && i > 0:
		return 3 - i
	case c.loadsAsync() && i < 2:
		return 1 - i
	}
	return i
}

// loadsAsync reports whether the address in LDS takes the place of a load's result.
func (c *codec) loadsAsync() bool { return c.is(Async) && c.is(Load) && c.info.Format == GLOBAL }

func (c *codec) scaleOffset(pos uint8) {
	c.flag(field{pos, uint8(bit(c.Gen.Has(feature.ScaledOffset)))}, &c.ScaleOffset)
}

var flatLayouts = [numFamilies]struct {
	offset, address, data, base, dst field
	cache                            cacheLayout
}{
	gfx9:  {field{0, 13}, field{32, 8}, field{40, 8}, field{48, 7}, field{56, 8}, cacheLayout{glc: 16, slc: 17, sc1: 25}},
	gfx10: {field{0, 12}, field{32, 8}, field{40, 8}, field{48, 7}, field{56, 8}, cacheLayout{glc: 16, slc: 17, dlc: 12}},
	gfx11: {field{0, 13}, field{32, 8}, field{40, 8}, field{48, 7}, field{56, 8}, cacheLayout{glc: 14, slc: 15, dlc: 13}},
	gfx12: {field{72, 24}, field{64, 8}, field{55, 8}, field{0, 7}, field{32, 8}, gfx12Cache},
}

// scratchAddressBit tells whether a scratch access has a vector address.
// Generations without the bit take either that or a base.
var scratchAddressBit = [NumGens]field{GFX942: {13, 1}, GFX950: {13, 1}, GFX11: {55, 1}, GFX115: {55, 1}, GFX12: {49, 1}, GFX125: {49, 1}}

// noBase is CDNA's code for an absent base, and GFX103's for a scratch access with no register at all.
const noBase = 0x7f

func (c *codec) flat() {
	l := &flatLayouts[c.Gen.family()]
	returns := c.cache(&l.cache)
	c.offset(l.offset, true)
	if c.flatBase(l.base) {
		c.vector(l.address, c.src(0))
	}
	if c.scaleOffset(48); c.loadsAsync() {
		c.vector(l.dst, c.src(1))
	} else if c.is(Load) && !c.is(ToLDS) || returns {
		c.vector(l.dst, c.dst(0))
	}
	if c.is(Store|Atomic) && !c.is(ToLDS) {
		c.vector(l.data, c.src(1))
	}
	c.accumulators(c.agprBit(55), &c.Dst[0], &c.Src[1])
}

// flatBase moves the scalar base, and reports whether there is a vector address.
func (c *codec) flatBase(f field) (hasAddress bool) {
	off := c.Gen.scalarCode(Null)
	if c.form == FLAT && c.Gen < GFX125 || c.info.NumSrc == 0 {
		c.filler(f, off*bit(!c.Gen.isGFX9()))
		return c.form == FLAT
	}
	if c.Gen.isGFX9() {
		off = noBase
	}
	base := c.src(int(c.info.NumSrc) - 1)
	hasAddress = c.Src[0].Kind != Absent
	if c.form == SCRATCH && c.Gen == GFX103 {
		if c.decoding && c.get(f) == noBase || !c.decoding && !hasAddress && base.Kind == Absent {
			c.filler(f, noBase)
			return false
		}
	}
	c.optional(f, base, off)
	switch enable := scratchAddressBit[c.Gen]; {
	case c.form != SCRATCH:
		return true
	case enable.width != 0:
		return c.move(enable, bit(hasAddress)) != 0
	}
	c.require(c.decoding || hasAddress == (base.Kind == Absent), errNoEncoding)
	return base.Kind == Absent
}

// tensor moves an instruction of the tensor data mover, which has an image instruction's layout and SGPRs for its addresses.
func (c *codec) tensor() {
	c.cache(&gfx12Cache)
	c.filler(bitsAt(2, 0), 1)
	c.filler(bitsAt(25, 22), 1)
	c.filler(bitsAt(63, 56), uint32(Null))
	for i := range uint8(4) {
		c.optional(field{64 + 8*i, 8}, c.src(int(i)), uint32(Null))
	}
}

var bufferLayouts = [numFamilies]struct {
	offset, address, data, resource, soffset, format field
	offEn, idxEn                                     uint8
	cache                                            cacheLayout
}{
	gfx9:  {field{0, 12}, field{32, 8}, field{40, 8}, field{48, 5}, field{56, 8}, field{19, 7}, 12, 13, cacheLayout{glc: 14, slc: 17, sc1: 15}},
	gfx10: {field{0, 12}, field{32, 8}, field{40, 8}, field{48, 5}, field{56, 8}, field{19, 7}, 12, 13, cacheLayout{glc: 14, slc: 54, dlc: 15}},
	gfx11: {field{0, 12}, field{32, 8}, field{40, 8}, field{48, 5}, field{56, 8}, field{19, 7}, 54, 55, cacheLayout{glc: 14, slc: 12, dlc: 13}},
	gfx12: {field{72, 24}, field{64, 8}, field{32, 8}, field{43, 5}, field{0, 7}, field{55, 7}, 62, 63, gfx12Cache},
}

func (c *codec) buffer() {
	l := &bufferLayouts[c.Gen.family()]
	cache := l.cache
	if c.is(Typed) && c.Gen.isGFX9() {
		cache.slc, cache.sc1 = 54, 53
	}
	returns := c.cache(&cache)
	if c.info.NumSrc == 0 {
		if c.decoding && c.Gen == GFX90A {
			c.Cache = 0 // llc sets GFX942's scope bits in buffer_wbl2 here too
		}
		return
	}
	c.offset(l.offset, false)
	c.flag(bitAt(l.offEn), &c.OffEn)
	c.flag(bitAt(l.idxEn), &c.IdxEn)
	address := c.data(l.data, c.agprBit(55), returns)
	if c.OffEn || c.IdxEn {
		c.vector(l.address, c.src(address))
	}
	c.tuple(l.resource, c.src(address+1), 2)
	soffset := c.src(address + 2)
	if c.is(Typed) {
		c.number(l.format, &c.Format)
	} else if c.Gen >= GFX12 {
		c.filler(l.format, 1)
	}
	if c.Gen >= GFX12 && soffset.Kind == Constant { // there is no room for constants, but Null reads as zero
		c.require(soffset.Bits == 0, errOperand)
		*soffset.Operand = R(Null, 1)
	}
	c.operand(l.soffset, soffset)
}

// hasSC reports whether g names its cache bits SC0, NT and SC1.
func (g Gen) hasSC() bool { return g == GFX942 || g == GFX950 }

// data moves the data of a buffer or image access, and returns the index of its address among the sources.
func (c *codec) data(f, accumulators field, returns bool) int {
	if c.is(ToLDS) {
		return 0
	}
	if c.is(Load) {
		c.vector(f, c.dst(0))
		c.accumulators(accumulators, &c.Dst[0])
		return 0
	}
	c.vector(f, c.src(0))
	c.accumulators(accumulators, &c.Src[0])
	if returns {
		c.require(c.decoding || c.Dst[0] == c.Src[0], errReturn)
		c.Dst[0] = c.Src[0]
	}
	return 1
}

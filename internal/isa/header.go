package isa

import (
	"math/bits"
	"slices"
	"sync"
)

// A family is a group of generations that share the layout of every format.
type family uint8

const (
	gfx9 family = iota
	gfx10
	gfx11
	gfx12
	numFamilies
)

var families = [NumGens]family{gfx9, gfx9, gfx9, gfx9, gfx10, gfx11, gfx11, gfx12, gfx12}

func (g Gen) family() family { return families[g] }

func (g Gen) isGFX9() bool { return families[g] == gfx9 }

// A header is the part of an instruction's first word that names the operation.
type header struct {
	mask, match uint32
	opcode      field
	words       uint8 // the least that the format takes
}

// Some operations have a header other than their format's.
const (
	formatSample = numFormats + iota // GFX12's image operations that take a sampler
	formatTyped                      // MTBUF
	formatDual3                      // VOPD3
)

// What the table adds to an opcode.
const (
	extendedOpcode = 256 // if the extension bit is set
	typedOpcode    = 512
)

// extensionBit returns the bit that, apart from its opcode field, tells operations of a header apart.
func (g Gen) extensionBit(f Format) field {
	switch {
	case f == MUBUF && g < GFX11:
		return bitAt(16) // LDS
	case f == GLOBAL && g < GFX11 && !g.hasSC():
		return bitAt(13) // LDS
	case f == formatTyped && g == GFX103:
		return bitAt(53) // the top bit of the opcode
	}
	return field{}
}

// headers has an entry for each family that brought or changed a format.
var headers = [formatDual3 + 1][numFamilies]header{
	SOP1: {gfx9: {0xff800000, 0xbe800000, field{8, 8}, 1}},
	SOP2: {gfx9: {0xc0000000, 0x80000000, field{23, 7}, 1}},
	SOPK: {gfx9: {0xf0000000, 0xb0000000, field{23, 5}, 1}},
	SOPC: {gfx9: {0xff800000, 0xbf000000, field{16, 7}, 1}},
	SOPP: {gfx9: {0xff800000, 0xbf800000, field{16, 7}, 1}},
	SMEM: {
		gfx9:  {0xfc000000, 0xc0000000, field{18, 8}, 2},
		gfx10: {0xfc000000, 0xf4000000, field{18, 8}, 2},
		gfx12: {0xfc000000, 0xf4000000, field{13, 6}, 2},
	},
	VOP1: {gfx9: {0xfe000000, 0x7e000000, field{9, 8}, 1}},
	VOP2: {gfx9: {0x80000000, 0x00000000, field{25, 6}, 1}},
	VOPC: {gfx9: {0xfe000000, 0x7c000000, field{17, 8}, 1}},
	VOP3: {
		gfx9:  {0xfc000000, 0xd0000000, field{16, 10}, 2},
		gfx10: {0xfc000000, 0xd4000000, field{16, 10}, 2},
	},
	VOP3P: {
		gfx9:  {0xff800000, 0xd3800000, field{16, 7}, 2},
		gfx10: {0xff800000, 0xcc000000, field{16, 7}, 2},
		gfx12: {0xff000000, 0xcc000000, field{16, 8}, 2},
	},
	VOPD: {gfx11: {0xfc000000, 0xc8000000, field{}, 2}},
	DS: {
		gfx9:  {0xfc000000, 0xd8000000, field{17, 8}, 2},
		gfx10: {0xfc000000, 0xd8000000, field{18, 8}, 2},
	},
	FLAT: {
		gfx9:  {0xfc00c000, 0xdc000000, field{18, 7}, 2},
		gfx11: {0xfc030000, 0xdc000000, field{18, 7}, 2},
		gfx12: {0xff000000, 0xec000000, field{14, 8}, 3},
	},
	GLOBAL: {
		gfx9:  {0xfc00c000, 0xdc008000, field{18, 7}, 2},
		gfx11: {0xfc030000, 0xdc020000, field{18, 7}, 2},
		gfx12: {0xff000000, 0xee000000, field{14, 8}, 3},
	},
	SCRATCH: {
		gfx9:  {0xfc00c000, 0xdc004000, field{18, 7}, 2},
		gfx11: {0xfc030000, 0xdc010000, field{18, 7}, 2},
		gfx12: {0xff000000, 0xed000000, field{14, 8}, 3},
	},
	TENSOR: {gfx12: {0xfc300000, 0xd0300000, field{14, 8}, 3}},
	MUBUF: {
		gfx9:  {0xfc000000, 0xe0000000, field{18, 7}, 2},
		gfx10: {0xfc000000, 0xe0000000, field{18, 8}, 2},
		gfx12: {0xfc000000, 0xc4000000, field{14, 8}, 3},
	},
	MIMG: {
		gfx9:  {0xfc000000, 0xf0000000, field{18, 7}, 2},
		gfx11: {0xfc000000, 0xf0000000, field{18, 8}, 2},
		gfx12: {0xfc000000, 0xd0000000, field{14, 8}, 3},
	},
	formatSample: {gfx12: {0xfc000000, 0xe4000000, field{14, 8}, 3}},
	formatDual3:  {gfx12: {0xff000000, 0xcf000000, field{}, 3}},
	formatTyped: {
		gfx9:  {0xfc000000, 0xe8000000, field{15, 4}, 2},
		gfx10: {0xfc000000, 0xe8000000, field{16, 3}, 2},
		gfx11: {0xfc000000, 0xe8000000, field{15, 4}, 2},
	},
}

// decodeOrder lists each format before those whose header is a prefix of its own.
var decodeOrder = [...]Format{
	VOP1, VOPC, VOP2, VOP3P, VOP3, SOP1, SOPC, SOPP, SOPK, SOP2, VOPD, SMEM, DS, GLOBAL, FLAT, SCRATCH, MUBUF, TENSOR, MIMG,
	formatSample, formatTyped, formatDual3,
}

// hasSampler reports whether the operation is an image operation that takes a sampler.
func (c *codec) hasSampler() bool { return c.info.Format == MIMG && c.is(Load) && c.info.NumSrc == 3 }

// header returns the header of format f, whose mask is zero if g lacks it.
func (g Gen) header(f Format) *header { return g.family().header(f) }

func (i family) header(f Format) *header {
	for i > 0 && headers[f][i].mask == 0 {
		i--
	}
	return &headers[f][i]
}

// headerFormat returns the row of headers for the encoding in use.
func (c *codec) headerFormat() Format {
	switch {
	case c.form == VOPD && c.Long:
		return formatDual3
	case c.form < MUBUF:
	case c.Gen >= GFX12 && c.hasSampler():
		return formatSample
	case c.Gen < GFX12 && c.is(Typed):
		return formatTyped
	}
	return c.form
}

// putHeader starts the encoding.
func (c *codec) putHeader() {
	f, opcode := c.headerFormat(), c.opcode()
	h := c.Gen.header(f)
	c.words[0], c.size = h.match, int(h.words)
	if c.isScaled() {
		opcode %= scaledOpcode
	} else if c.form >= GLOBAL {
		c.put(c.Gen.extensionBit(f), opcode/extendedOpcode&1)
		opcode %= extendedOpcode
	}
	c.put(h.opcode, opcode)
}

// opcode returns the operation's number in the encoding in use.
func (c *codec) opcode() uint32 {
	col := &columns[c.Op][c.Gen]
	switch {
	case c.form != VOP3 || col.format == VOP3 || col.format == VOPC:
		return uint32(col.opcode)
	case col.format == VOP2:
		return uint32(col.opcode) + 0x100
	case c.Gen.isGFX9():
		return uint32(col.opcode) + 0x140
	}
	return uint32(col.opcode) + 0x180
}

const candidateShift = 26

// candidates has, for the top bits of an instruction, a bit for each entry of decodeOrder that they allow.
var candidates = sync.OnceValue(func() *[numFamilies][1 << (32 - candidateShift)]uint32 {
	table := new([numFamilies][1 << (32 - candidateShift)]uint32)
	for family := range numFamilies {
		for i, f := range decodeOrder {
			h := family.header(f)
			for top := h.match >> candidateShift; h.mask != 0 && top <= (h.match|^h.mask)>>candidateShift; top++ {
				table[family][top] |= 1 << i
			}
		}
	}
	return table
})

// identify reads the header, and reports whether it names an operation.
func (c *codec) identify() bool {
	prefix := uint32(slices.Index(scalePrefixes[c.Gen], c.words[0]>>16) + 1)
	if prefix != 0 {
		c.swapPrefix()
	}
	for formats := candidates()[c.Gen.family()][c.words[0]>>candidateShift]; formats != 0; formats &= formats - 1 {
		f := decodeOrder[bits.TrailingZeros32(formats)]
		h := c.Gen.header(f)
		if c.words[0]&h.mask != h.match {
			continue
		}
		c.form, c.size, c.seen[0] = min(f, MIMG), int(h.words), h.mask
		op, added := V_DUAL, scaledOpcode*prefix+extendedOpcode*c.get(c.Gen.extensionBit(f))
		switch f {
		case formatTyped:
			c.form, added = MUBUF, added+typedOpcode
		case formatDual3:
			c.form = VOPD
		}
		if c.form != VOPD {
			op = c.Gen.lookup(c.form, c.get(h.opcode)+added)
		}
		c.setOp(op)
		c.Long = f == formatDual3 || f == VOP3 && op.FormatOn(c.Gen) != VOP3
		return op != Invalid && c.headerFormat() == f && c.isScaled() == (prefix != 0)
	}
	return false
}

func (g Gen) lookup(f Format, opcode uint32) Op {
	if ops := opcodes[g][f]; int(opcode) < len(ops) {
		return ops[opcode]
	}
	return Invalid
}

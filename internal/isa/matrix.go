package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// Matrix holds the broadcast controls of an MFMA instruction. In a sparse product
// CBSZ and ABID choose a set of indices. Where the sources are Small, CBSZ is
// the SmallFormat of the first and BLGP that of the second.
type Matrix struct {
	CBSZ, ABID, BLGP uint8
	// The rest is GFX125's. Reuse has a bit for each factor that the next product has too.
	Reuse  uint8
	Scales [2]ScaleFormat
}

// ScaleFormat is the format of the scales of a WMMA's factor.
type ScaleFormat uint8

// The formats of scales, none of which has a sign.
const (
	E8M0 ScaleFormat = iota
	E5M3
	E4M3
)

// SmallFormat is a format of floats of eight bits or fewer.
type SmallFormat uint8

// The formats, as a matrix instruction numbers them.
const (
	FP8 SmallFormat = iota // E4M3
	BF8                    // E5M2
	FP6                    // E2M3
	BF6                    // E3M2
	FP4                    // E2M1
	NumSmallFormats
)

// Bits returns the width of one float, which is also how many registers hold 32.
func (f SmallFormat) Bits() int { return [...]int{8, 8, 6, 6, 4, 8, 8, 8}[f&7] }

// Format returns the format of the Small source i.
func (m Matrix) Format(i int) SmallFormat { return SmallFormat([...]uint8{m.CBSZ, m.BLGP}[i]) }

// isScaled reports whether the operation is a product with a scale for each block of
// its sources. Bit i of OpSel and of OpSelHi, in that order, number the byte of an MFMA's scale i.
// In a WMMA, bit i of OpSel takes it from the upper half of the wave.
func (c *codec) isScaled() bool { return c.info.NumSrc == MaxSources }

func (c *codec) isSparse() bool { return c.is(MatrixOp) && c.is(Tied) }

// The scales are in two words of their own, which look like a VOP3P instruction
// and come first. The codec keeps them last, so that all other fields stay put.
// These are the upper halves of the first word.
var scalePrefixes = [NumGens][]uint32{GFX950: {0xd3ac}, GFX125: {0xcc35, 0xcc3a}}

// scaledOpcode is what the table adds to the opcode that follows the first of the prefixes. For the second it adds twice that.
const scaledOpcode = 256

func (c *codec) swapPrefix() {
	w := &c.words
	w[0], w[1], w[2], w[3] = w[2], w[3], w[0], w[1]
}

func (c *codec) mfma() {
	c.number(bitsAt(10, 8), &c.Matrix.CBSZ)
	c.number(bitsAt(63, 61), &c.Matrix.BLGP)
	if c.isScaled() {
		c.scales(0)
		c.require(c.move(bitsAt(14, 11), 1) == 1, errField) // in the place of ABID: use the scales
		c.number(bitsAt(76, 75), &c.OpSel)
		c.number(bitsAt(124, 123), &c.OpSelHi)
	} else {
		c.number(bitsAt(14, 11), &c.Matrix.ABID)
	}
	c.longSources()
	c.vector(bitsAt(7, 0), c.dst(0))
	switch {
	case !c.Gen.Has(feature.UnifiedVGPRFile):
		c.alwaysAGPR(&c.Dst[0])
		c.alwaysAGPR(&c.Src[2]) // a constant would be misread
	case c.isSparse():
		c.accumulators(bitAt(15), &c.Dst[0])
	default:
		c.accumulators(bitAt(15), &c.Dst[0], &c.Src[2])
	}
	c.accumulators(bitAt(59), &c.Src[0])
	c.accumulators(bitAt(60), &c.Src[1])
}

// alwaysAGPR accounts for an operand whose field names an AGPR by a VGPR's code.
func (c *codec) alwaysAGPR(o *Operand) {
	if c.decoding && o.isVGPR() {
		o.Reg += A0 - V0
	}
	c.require(o.isAGPR(), errOperand)
}

// scales moves the prefix and its operands. unused fills the field of a third.
func (c *codec) scales(unused uint32) {
	c.size += 2
	c.move(bitsAt(95, 80), scalePrefixes[c.Gen][c.opcode()/scaledOpcode-1])
	c.operand(bitsAt(104, 96), c.src(3))
	c.operand(bitsAt(113, 105), c.src(4))
	c.filler(bitsAt(122, 114), unused)
}

// wmma moves a product of GFX125, where the fields of op_sel hold formats or hints.
func (c *codec) wmma() {
	c.vector(bitsAt(7, 0), c.dst(0))
	c.number(bitsAt(10, 8), &c.NegHi)
	c.flag(bitAt(15), &c.Clamp)
	c.number(bitsAt(63, 61), &c.Neg)
	switch m := &c.Matrix; {
	case c.info.Src[0].Type == Small64:
		c.number(bitsAt(13, 11), &m.CBSZ)
		m.BLGP = uint8(c.move(bitsAt(60, 59), uint32(m.BLGP&3)) | c.move(bitAt(14), uint32(m.BLGP>>2))<<2)
	case c.reuses() && !c.isScaled():
		c.filler(bitsAt(60, 59), 3)
		c.number(bitAt(11), &c.OpSel)
		c.reuse(13)
	default:
		c.filler(bitsAt(60, 59), 3)
		c.filler(bitAt(14), 1)
	}
	c.longSources() // whose widths follow from the formats
	if c.isScaled() {
		c.scales(uint32(V0))
		c.maskBit(bitAt(75), &c.OpSel, 1)
		c.maskBit(bitAt(123), &c.OpSel, 2)
		c.number(bitsAt(126, 125), (*uint8)(&c.Matrix.Scales[0]))
		c.number(bitsAt(73, 72), (*uint8)(&c.Matrix.Scales[1]))
		c.reuse(77)
	}
}

func (c *codec) reuse(at uint8) { c.number(field{at, 2}, &c.Matrix.Reuse) }

// reuses reports whether the product has room for Matrix.Reuse.
func (c *codec) reuses() bool {
	return c.Gen >= GFX125 && c.Op != V_WMMA_F32_16X16X128_F8F6F4 && c.Op != V_WMMA_F32_32X16X128_F4
}

// allowMatrixModifiers completes allowVectorModifiers for a matrix product.
func (c *codec) allowMatrixModifiers(m *Mods) {
	switch {
	case c.Gen >= GFX125:
		c.allowWMMAModifiers(m)
	case c.info.Dst[0].Class&MayAGPR == 0: // WMMA
		if c.isSparse() {
			m.OpSel &= c.indexSets() - 1
		}
	case c.isSparse():
		m.Matrix = Matrix{CBSZ: c.Matrix.CBSZ, ABID: c.Matrix.ABID}
	case c.info.Src[0].Type == Small:
		m.Matrix = Matrix{CBSZ: c.Matrix.CBSZ, BLGP: c.Matrix.BLGP}
		c.require(max(c.Matrix.Format(0), c.Matrix.Format(1)) < NumSmallFormats, errField)
	default:
		m.Matrix = c.Matrix
	}
}

func (c *codec) allowWMMAModifiers(m *Mods) {
	m.OpSelHi = 0
	if c.reuses() {
		m.Matrix.Reuse = c.Matrix.Reuse
	}
	if c.info.Src[0].Type == Small64 {
		m.Matrix.CBSZ, m.Matrix.BLGP = c.Matrix.CBSZ, c.Matrix.BLGP
		c.require(max(c.Matrix.Format(0), c.Matrix.Format(1)) < NumSmallFormats, errField)
	}
	if c.isScaled() {
		m.Matrix.Scales = c.Matrix.Scales
		c.require(max(m.Matrix.Scales[0], m.Matrix.Scales[1]) <= E4M3, errField)
	}
}

// indexSets returns how many sets of indices a sparse WMMA finds in a register. OpSel picks one.
func (c *codec) indexSets() uint8 {
	sets := uint8(2)
	if c.Op == V_SWMMAC_I32_16X16X64_IU4 {
		sets = 1
	}
	if c.Wave64 && c.Op != V_SWMMAC_I32_16X16X32_IU4 {
		sets *= 2
	}
	return sets
}

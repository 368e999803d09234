package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// Matrix holds the broadcast controls of an MFMA instruction. In a sparse product
// CBSZ and ABID choose a set of indices. Where the sources are Small, CBSZ is
// the SmallFormat of the first and BLGP that of the second.
type Matrix struct{ CBSZ, ABID, BLGP uint8 }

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

// isScaled reports whether the operation is an MFMA with a scale for each block of
// its sources. Bit i of OpSel and of OpSelHi, in that order, number the byte of scale i.
func (c *codec) isScaled() bool { return c.info.NumSrc == MaxSources }

func (c *codec) isSparse() bool { return c.is(MatrixOp) && c.is(Tied) }

// The scales are in two words of their own, which look like a VOP3P instruction
// and come first. The codec keeps them last, so that all other fields stay put.
const (
	scalePrefix  = 0xd3ac // the upper half of the first word
	scaledOpcode = 128    // what the table adds to the opcode that follows
)

func (c *codec) swapPrefix() {
	w := &c.words
	w[0], w[1], w[2], w[3] = w[2], w[3], w[0], w[1]
}

func (c *codec) mfma() {
	c.number(bitsAt(10, 8), &c.Matrix.CBSZ)
	c.number(bitsAt(63, 61), &c.Matrix.BLGP)
	if c.isScaled() {
		c.scales()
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

func (c *codec) scales() {
	c.size += 2
	c.require(c.move(bitsAt(14, 11), 1) == 1, errField) // in the place of ABID: use the scales
	c.move(bitsAt(95, 80), scalePrefix)
	c.number(bitsAt(76, 75), &c.OpSel)
	c.operand(bitsAt(104, 96), c.src(3))
	c.operand(bitsAt(113, 105), c.src(4))
	c.filler(bitsAt(122, 114), 0)
	c.number(bitsAt(124, 123), &c.OpSelHi)
}

// allowMatrixModifiers completes allowVectorModifiers for a matrix product.
func (c *codec) allowMatrixModifiers(m *Mods) {
	switch {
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

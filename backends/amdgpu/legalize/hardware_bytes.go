package legalize

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// byteFloats lowers a conversion from or to 8-bit floats, and reports whether name is one.
func (c *hardwareCall) byteFloats(name string) bool {
	isBF8 := name == "cvt.f32.bf8" || name == "cvt.pk.f32.bf8"
	switch name {
	case "cvt.f32.fp8", "cvt.f32.bf8":
		c.widenBytes(isBF8, 1)
	case "cvt.pk.f32.fp8", "cvt.pk.f32.bf8":
		c.widenBytes(isBF8, 2)
	case "cvt.pk.fp8.f32":
		c.narrowToBytes(isa.V_CVT_PK_FP8_F32)
	case "cvt.pk.bf8.f32":
		c.narrowToBytes(isa.V_CVT_PK_BF8_F32)
	default:
		return false
	}
	return true
}

// widenBytes converts n bytes. It always uses the instruction for two, since
// the plain form of that for one is unreliable on gfx942.
func (c *hardwareCall) widenBytes(isBF8 bool, n int) {
	c.choose(pick(isBF8, isa.V_CVT_PK_F32_BF8, isa.V_CVT_PK_F32_FP8))
	word, part := c.sized(1), int(c.constant())
	c.require(c.Type(word) == ir.I32 && c.Type(c.v) == pick(n == 1, ir.F32, ir.Vector(ir.F32, n)) && part < 4/n)
	c.src[0] = c.lshr(word, 8*n*part)
	in, operands := c.instruction(pair)
	both, out := c.Emit(in, operands...), c.define(c.v)
	for i := range out {
		out[i] = c.bitcast(c.element(both, i), ir.F32)
	}
}

func (c *hardwareCall) narrowToBytes(op isa.Op) {
	c.choose(op)
	c.source(0)
	c.source(1)
	if c.old = c.sized(1); c.constant() != 0 {
		c.mods.OpSel = isa.OpSelDst
	}
	c.finish(1)
}

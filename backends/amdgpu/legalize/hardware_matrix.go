package legalize

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// matrixOp returns the matrix instruction that an intrinsic is named after, by
// the target's mnemonic or that of the generation that introduced it.
func (c *hardwareCall) matrixOp(prefix, name string) isa.Op {
	name = prefix + strings.ReplaceAll(name, ".", "_")
	found := isa.Invalid
	for op := range isa.NumOps {
		if !op.Is(isa.MatrixOp) {
			continue
		}
		for gen := range isa.NumGens {
			if !op.On(gen) {
				continue
			}
			types, ok := strings.CutPrefix(name, op.NameOn(gen))
			if ok && (types == "" || strings.HasPrefix(types, "_v")) && (found == isa.Invalid || c.target.Supports(op)) {
				found = op
			}
		}
	}
	return found
}

func (c *hardwareCall) mfma(name string) {
	c.choose(c.matrixOp("v_mfma_", name))
	for i := range 3 {
		c.source(i)
	}
	cbsz, abid, blgp := c.constant(), c.constant(), c.constant()
	if cbsz >= 8 || abid >= 16 || blgp >= 8 {
		c.fail("%s takes cbsz and blgp below 8, and abid below 16", c.name)
	}
	c.mods.Matrix = isa.Matrix{CBSZ: uint8(cbsz), ABID: uint8(abid), BLGP: uint8(blgp)}
	c.finishAsTabled()
}

func (c *hardwareCall) wmma(name string) {
	isTied := strings.Contains(name, ".tied")
	c.choose(c.matrixOp("v_wmma_", strings.Replace(name, ".tied", "", 1)))
	c.mods.OpSelHi = allSources
	args := c.args
	isInteger := strings.HasPrefix(name, "i32.")
	for i := range 3 {
		if isInteger && i < 2 {
			c.mods.Neg |= uint8(c.constant()&1) << i // whether the matrix is signed
		}
		c.source(i)
	}
	switch {
	case isInteger:
		c.mods.Clamp = c.constant() != 0
	case len(c.args) > 0 && c.constant() != 0:
		c.require(c.op.Is(isa.HasOpSel))
		c.mods.OpSel = 1 << 2 // 16-bit accumulators are in the high halves
	}
	c.finishAsTabled()
	if isTied {
		c.keepOtherHalves(args[2])
	}
}

// keepOtherHalves gives the result the 16-bit elements of old that it did not write.
func (c *hardwareCall) keepOtherHalves(old value) {
	c.require(c.op.Is(isa.HasOpSel) && c.Type(old) == c.Type(c.v) && c.Module.ScalarBits(c.Type(old)) == 16)
	kept, result := c.scalars(old), c.scalars(c.v)
	for i := pick(c.mods.OpSel == 0, 1, 0); i < len(result); i += 2 {
		result[i] = kept[i]
	}
}

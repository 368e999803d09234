package isel

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Floats of eight bits or fewer.

// scaledProduct takes the short instruction if both scales are the constant zero,
// which to LLVM means that there are none.
func (s *Selector) scaledProduct(v ir.Value, in *ir.Inst) {
	s.instruction(v, in)
	product := s.last()
	if s.wordsOf(s.f.Arg(v, 6))[0] == zero && s.wordsOf(s.f.Arg(v, 8))[0] == zero {
		product.Op, product.Src[3], product.Src[4] = unscaled[product.Op], none, none
		return
	}
	for i := range 2 {
		which := uint8(s.constant(v, 5+2*i)) // byte of the scale
		product.OpSel, product.OpSelHi = product.OpSel|which&1<<i, product.OpSelHi|which>>1&1<<i
	}
}

var unscaled = [...]isa.Op{
	isa.V_MFMA_SCALE_F32_16X16X128_F8F6F4: isa.V_MFMA_F32_16X16X128_F8F6F4,
	isa.V_MFMA_SCALE_F32_32X32X64_F8F6F4:  isa.V_MFMA_F32_32X32X64_F8F6F4,
}

// widenBytes always uses the instruction for two, since the plain form of that for one is unreliable on gfx942.
func (s *Selector) widenBytes(v ir.Value, in *ir.Inst) {
	op, n := isa.V_CVT_PK_F32_FP8, s.numWords(in.Type)
	if id := in.Intrinsic(); id == ir.AMDCvtF32Bf8 || id == ir.AMDCvtPkF32Bf8 {
		op = isa.V_CVT_PK_F32_BF8
	}
	s.setResult(v, s.op(op, s.binary(ir.OpLShr, s.word(s.f.Arg(v, 0)), imm(8*uint32(n)*s.constant(v, 1)))))
}

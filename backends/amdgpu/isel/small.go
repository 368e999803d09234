package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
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

// widenBytes picks its byte or word by a modifier. SDWA serves even for the first
// byte, since the plain form for one is unreliable on gfx942.
func (s *Selector) widenBytes(v ir.Value, in *ir.Inst) {
	op, x, part := intrinsic.Of(in.Intrinsic()).Ops[0], s.word(s.f.Arg(v, 0)), uint8(s.constant(v, 1)&3)
	if x.IsConstant() {
		x = s.inBank(mir.VGPR, x) // the modifiers want a register
	}
	s.setResult(v, s.op(op, x))
	selectPart := func(part isa.Sel) {
		s.last().Extra = s.m.AddMods(isa.Mods{SDWA: isa.SDWA{On: true, Dst: isa.Dword, Src: [2]isa.Sel{part}}})
	}
	switch isByte, hasSDWA := in.Type == ir.F32, op.FlagsOn(s.t.Gen)&isa.HasSDWA != 0; {
	case isByte && hasSDWA:
		selectPart(isa.Byte0 + isa.Sel(part))
	case isByte:
		s.last().OpSel = (&isa.Mods{OpSel: part}).ByteSel()
	case !hasSDWA:
		s.last().OpSel = part
	case part != 0:
		selectPart(isa.Word1)
	}
}

package emit

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The hardware registers that hold FLAT_SCRATCH on RDNA2.
const flatScratchLo, flatScratchHi = 20, 21

// setUpScratch points FLAT_SCRATCH at the wave's private memory, where the
// hardware does not. It comes before all else, since any input may be spilled.
func (e *Emitter) setUpScratch() {
	if !e.src.Inputs.Has(target.ScratchInit) {
		return
	}
	f, t := &e.f, e.src.Target
	setup := t.KernelSetup(e.src.Inputs, &e.src.Attrs)
	base, sum := setup.Reg[target.ScratchInit], isa.FlatScratch
	if !t.Has(feature.SharedSGPRFile) {
		sum = base
	}
	f.Put(verbatim(f.New(isa.S_ADD_U32, isa.R(sum, 1), isa.R(base, 1), isa.R(setup.Reg[target.ScratchWaveOffset], 1))))
	f.Put(verbatim(f.New(isa.S_ADDC_U32, isa.R(sum+1, 1), isa.R(base+1, 1), isa.C(0))))
	if t.Has(feature.SharedSGPRFile) {
		return
	}
	for i, register := range [...]int{flatScratchLo, flatScratchHi} {
		in := f.New(isa.S_SETREG_B32, isa.Operand{}, isa.R(sum+isa.Reg(i), 1))
		in.Offset = isa.HWReg(register, 0, 32)
		f.Put(verbatim(in))
	}
}

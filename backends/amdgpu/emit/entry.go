package emit

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

var scalarLoads = [...]isa.Op{1: isa.S_LOAD_B32, 2: isa.S_LOAD_B64, 4: isa.S_LOAD_B128, 8: isa.S_LOAD_B256}

// encodeEntry encodes what must come first in a kernel, and what no other pass need see.
func (e *Emitter) encodeEntry() (err error) {
	t := e.f.Target
	switch {
	case !e.f.Kernel:
		return nil
	case !t.Has(feature.FirmwarePreloads):
		return e.encodePreloadPrologue()
	}
	code := cdna5Entry()
	entry := code[:]
	if !e.startsWith(isa.S_SET_VGPR_MSB) { // which would be lost straight after a write of MODE
		entry = code[:len(code)-1]
	}
	for _, in := range entry {
		if e.bytes, err = isa.Encode(t.Arch(), e.bytes, &in); err != nil {
			break
		}
	}
	return err
}

func (e *Emitter) startsWith(op isa.Op) bool {
	for _, block := range e.f.Blocks {
		if len(block.Insts) > 0 {
			return block.Insts[0].Op == op
		}
	}
	return false
}

// cdna5Entry makes the wave's first vector access one that stands alone and does nothing, against
// the erratum UnclausedFirstAccess (llvm/llvm-project#208467, #216897). Its base is in SGPRs that
// hold no input. Then the wave turns on the mode in which only XCNT holds it up after an access.
func cdna5Entry() (code [5]isa.Inst) {
	const modeRegister, replayMode = 1, 25
	base := isa.R(isa.S0+64, 2)
	code[0].Op, code[0].Dst[0], code[0].Src[0] = isa.S_MOV_B64, base, isa.C(0)
	code[1].Op = isa.V_NOP
	code[2].Op, code[2].Src[0], code[2].Src[1], code[2].Cache = isa.GLOBAL_PREFETCH_B8, isa.R(isa.V0, 1), base, isa.ScopeSE
	code[3].Op, code[3].Src[0], code[3].Offset = isa.S_SETREG_IMM32_B32, isa.C(1), isa.HWReg(modeRegister, replayMode, 1)
	code[4].Op = isa.S_NOP
	return code
}

// encodePreloadPrologue starts a kernel whose arguments are preloaded with 256 bytes
// that load them. Firmware that does the preloading skips those (AMDGPUUsage).
func (e *Emitter) encodePreloadPrologue() (err error) {
	f, setup := &e.f, e.src.Target.KernelSetup(e.src.Inputs, &e.src.Attrs)
	if setup.Preloaded == 0 {
		return nil
	}
	put := func(in isa.Inst, offset int) {
		if in.Offset = int32(offset); err == nil {
			e.bytes, err = isa.Encode(f.Target.Arch(), e.bytes, &in)
		}
	}
	for done := 0; done < setup.Preloaded; {
		to := setup.FirstPreloaded + isa.Reg(done)
		n := 1 << (bits.Len(uint(setup.Preloaded-done)) - 1)
		if to%4 != 0 {
			n = min(n, int(to&-to))
		}
		load := isa.Inst{Op: scalarLoads[n]}
		load.Dst[0], load.Src[0] = isa.R(to, n), isa.R(setup.Reg[target.KernargPtr], 2)
		put(load, 4*done)
		done += n
	}
	put(isa.Inst{Op: isa.S_WAITCNT}, 0)
	put(isa.Inst{Op: isa.S_BRANCH}, (hsaco.EntryAlign-len(e.bytes))/4-1)
	for err == nil && len(e.bytes) < hsaco.EntryAlign {
		put(isa.Inst{Op: isa.S_NOP}, 0)
	}
	return err
}

package emit

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

var scalarLoads = [...]isa.Op{1: isa.S_LOAD_B32, 2: isa.S_LOAD_B64, 4: isa.S_LOAD_B128, 8: isa.S_LOAD_B256}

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

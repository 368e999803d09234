package engine

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

func modeOps(code isa.Op) func(*wave, *op) {
	const indexBits, operandBits = 0xff, 0xf000 // of M0
	switch code {
	case isa.S_ROUND_MODE:
		return func(w *wave, o *op) { w.setMode(0xf<<alu.ModeRoundShift, uint32(o.Offset)<<alu.ModeRoundShift) }
	case isa.S_DENORM_MODE:
		return func(w *wave, o *op) { w.setMode(0xf<<alu.ModeDenormShift, uint32(o.Offset)<<alu.ModeDenormShift) }
	case isa.S_GETREG_B32:
		return (*wave).getRegister
	case isa.S_SETREG_B32, isa.S_SETREG_IMM32_B32:
		return (*wave).setRegister
	case isa.S_SET_GPR_IDX_ON:
		return func(w *wave, o *op) {
			w.gprIndexing = true
			insert(&w.S[isa.M0], indexBits, uint32(w.read(o.Src[0])))
			insert(&w.S[isa.M0], operandBits, uint32(o.Offset)<<12)
		}
	case isa.S_SET_GPR_IDX_IDX:
		return func(w *wave, o *op) { insert(&w.S[isa.M0], indexBits, uint32(w.read(o.Src[0]))) }
	case isa.S_SET_GPR_IDX_MODE:
		return func(w *wave, o *op) { insert(&w.S[isa.M0], operandBits, uint32(o.Offset)<<12) }
	case isa.S_SET_GPR_IDX_OFF:
		return func(w *wave, _ *op) { w.gprIndexing = false }
	}
	if move, ok := relativeMoves.Lookup(code); ok {
		return move.run
	}
	return nil
}

func insert[T uint32 | uint64](into *T, mask, v T) { *into = *into&^mask | v&mask }

func (w *wave) setMode(mask, v uint32) {
	insert(&w.mode.Register, mask, v)
	w.mode = alu.NewFloatMode(w.mode.Register, w.gen.fixedNaNRules)
}

// Hardware registers.
const (
	hwMode           = 1
	hwTrapStatus     = 3  // before GFX12
	hwExceptionFlags = 18 // GFX12
	hwID             = 4  // CDNA
	hwMemBases       = 15
	hwFlatScratchLo  = 20 // RDNA
	hwFlatScratchHi  = 21
	hwID1            = 23
	hwID2            = 24
	hwClusterState   = 28 // CDNA 5
	hwShaderCycles   = 29
	hwShaderCyclesHi = 30 // GFX12
)

// modeBanks returns a setting of s_set_vgpr_msb as MODE holds it, with the destination's bits first.
func modeBanks(banks uint8) uint32 { return uint32(bits.RotateLeft8(banks, 2)) << 12 }

// hardwareField decodes the immediate of s_getreg and s_setreg.
func hardwareField(o *op) (id, shift, mask uint32) {
	imm := uint32(o.Offset)
	shift = imm >> 6 & 31
	return imm & 63, shift, (2<<(imm>>11&31) - 1) << shift
}

func (w *wave) getRegister(o *op) {
	id, shift, mask := hardwareField(o)
	var v uint64
	switch id {
	case hwMode:
		v = uint64(w.mode.Register | modeBanks(o.banks))
	case hwClusterState:
		v = w.group.clusterState()
	case hwMemBases:
		v = memory.SharedAperture>>48<<16 | memory.PrivateAperture>>48
	case hwFlatScratchLo, hwFlatScratchHi:
		v = w.flatScratch >> (32 * (id - hwFlatScratchLo))
	case hwShaderCycles, hwShaderCyclesHi:
		v = w.clock() >> (32 * (id - hwShaderCycles))
	case hwTrapStatus, hwExceptionFlags: // arithmetic raises no exceptions here
	case hwID, hwID1, hwID2: // every wave runs on the first compute unit
	default:
		fault.Raise(fault.ErrUnsupported)
	}
	w.setScalar(o.Dst[0].Reg, false, v&uint64(mask)>>shift)
}

func (w *wave) setRegister(o *op) {
	id, shift, mask := hardwareField(o)
	v := uint32(w.read(o.Src[0])) << shift
	switch {
	case id == hwMode && w.gen.has(feature.HighVGPRs):
		if (v^modeBanks(o.banks))&mask&modeBanks(0xff) != 0 {
			fault.Raise(fault.ErrUnsupported) // only s_set_vgpr_msb changes them here
		}
		w.setMode(mask&^modeBanks(0xff), v)
	case id == hwMode:
		w.setMode(mask, v)
	case (id == hwTrapStatus || id == hwExceptionFlags) && v&mask == 0:
	case (id == hwFlatScratchLo || id == hwFlatScratchHi) && !w.gen.architectedScratch:
		at := 32 * (id - hwFlatScratchLo)
		insert(&w.flatScratch, uint64(mask)<<at, uint64(v)<<at)
	default:
		fault.Raise(fault.ErrUnsupported)
	}
}

package emulator

import (
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/internal/isa"
)

// specialOps returns how to run an instruction that is neither arithmetic nor a
// plain memory access, or nil. It is a switch because a table would refer to itself.
func specialOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_NOP, isa.V_NOP, isa.S_WAITCNT_DEPCTR, isa.S_SET_INST_PREFETCH_DISTANCE, isa.S_SETPRIO, isa.S_WAKEUP,
		isa.S_ICACHE_INV, isa.S_WAITCNT_EXPCNT, isa.S_WAIT_EXPCNT, isa.S_WAIT_BVHCNT,
		isa.S_WAITCNT_VSCNT, isa.S_WAIT_STORECNT,
		isa.S_GL1_INV, isa.S_DCACHE_INV, isa.S_DCACHE_WB, isa.S_DCACHE_INV_VOL, isa.S_DCACHE_WB_VOL, isa.DS_NOP,
		isa.BUFFER_GL0_INV, isa.BUFFER_GL1_INV, isa.BUFFER_WBL2, isa.BUFFER_INV, isa.BUFFER_INVL2, isa.BUFFER_WBINVL1,
		isa.BUFFER_WBINVL1_VOL, isa.GLOBAL_WB, isa.GLOBAL_WBINV:
		return func(*wave, *op) {}
	case isa.GLOBAL_INV:
		return func(w *wave, _ *op) { w.loads.issued[vectorMemory]++ }
	case isa.S_DELAY_ALU, isa.S_CLAUSE:
		return func(w *wave, _ *op) { w.hints++ }
	case isa.S_SLEEP, isa.S_SLEEP_VAR:
		return func(w *wave, _ *op) { w.state = asleep }
	case isa.S_ENDPGM:
		return (*wave).end
	case isa.S_TRAP:
		return (*wave).trap
	case isa.S_SETHALT, isa.S_SENDMSGHALT:
		return func(*wave, *op) { raise(fmt.Errorf("%w: the wave halted", ErrTrap)) }
	case isa.S_CODE_END:
		return func(*wave, *op) { raise(errors.New("the wave ran past the end of its code")) }
	case isa.S_SENDMSG:
		return (*wave).sendMessage
	case isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64:
		return (*wave).askMessage
	case isa.S_MEMTIME, isa.S_MEMREALTIME:
		return func(w *wave, o *op) { w.returnScalar(o, w.clock()) }
	case isa.S_BARRIER:
		return func(w *wave, _ *op) { w.signalBarrier(); w.awaitBarrier() }
	case isa.S_BARRIER_SIGNAL:
		return func(w *wave, o *op) { requireWorkgroupBarrier(o.Src[0].Bits); w.signalBarrier() }
	case isa.S_BARRIER_SIGNAL_ISFIRST:
		return func(w *wave, o *op) {
			requireWorkgroupBarrier(o.Src[0].Bits)
			w.scc = w.group.arrived == 0
			w.signalBarrier()
		}
	case isa.S_BARRIER_WAIT:
		return func(w *wave, o *op) { requireWorkgroupBarrier(uint64(o.Offset)); w.awaitBarrier() }
	}
	for _, family := range [...]func(isa.Op) func(*wave, *op){branchOps, modeOps, waitOps, laneOps, byteConversion} {
		if run := family(code); run != nil {
			return run
		}
	}
	return nil
}

func branchOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_BRANCH:
		return func(w *wave, o *op) { w.branchIf(true, o) }
	case isa.S_CBRANCH_SCC0:
		return func(w *wave, o *op) { w.branchIf(!w.scc, o) }
	case isa.S_CBRANCH_SCC1:
		return func(w *wave, o *op) { w.branchIf(w.scc, o) }
	case isa.S_CBRANCH_VCCZ:
		return func(w *wave, o *op) { w.branchIf(w.mask(isa.VCC) == 0, o) }
	case isa.S_CBRANCH_VCCNZ:
		return func(w *wave, o *op) { w.branchIf(w.mask(isa.VCC) != 0, o) }
	case isa.S_CBRANCH_EXECZ:
		return func(w *wave, o *op) { w.branchIf(w.exec() == 0, o) }
	case isa.S_CBRANCH_EXECNZ:
		return func(w *wave, o *op) { w.branchIf(w.exec() != 0, o) }
	case isa.S_GETPC_B64:
		return (*wave).link
	case isa.S_SETPC_B64:
		return (*wave).jump
	case isa.S_SWAPPC_B64:
		return func(w *wave, o *op) { w.jump(o); w.link(o) }
	case isa.S_CALL_B64:
		return func(w *wave, o *op) { w.branchIf(true, o); w.link(o) }
	}
	return nil
}

func (w *wave) branchIf(taken bool, o *op) {
	if !taken {
		return
	}
	if o.target == nil {
		o.target = w.at(o.end + uint64(4*int64(int16(o.Offset))))
	}
	w.next = o.target
}

func (w *wave) link(o *op) { w.setScalar(o.Dst[0].Reg, true, w.module.base+o.end) }

func (w *wave) jump(o *op) {
	addr := w.read(o.Src[0])
	if w.module.codeAt(addr-w.module.base) == nil {
		raisef("jump to %#x, which is not code", addr)
	}
	w.next = w.at(addr - w.module.base)
}

// read returns a scalar operand.
func (w *wave) read(o isa.Operand) uint64 {
	s := newSource(o)
	return s.bits(w, 0)
}

func (w *wave) trap(o *op) {
	const debugTrap = 3 // does nothing without a debugger
	if o.Offset != debugTrap {
		raise(ErrTrap)
	}
}

// The messages that a compute kernel has use for.
const (
	messageInterrupt    = 1
	messageDeallocVGPRs = 3
	messageGetDoorbell  = 128
	messageGetRealtime  = 131
)

func (w *wave) sendMessage(o *op) {
	switch {
	case o.Offset == messageInterrupt:
		raise(ErrTrap)
	case o.Offset != messageDeallocVGPRs || w.gen.id < isa.GFX11:
		raise(ErrUnsupported)
	case w.successor(o).Op != isa.S_ENDPGM:
		raisef("the wave gives up its VGPRs but does not end")
	}
}

func (w *wave) askMessage(o *op) {
	if o.Offset != messageGetDoorbell && o.Offset != messageGetRealtime {
		raise(ErrUnsupported)
	}
	w.returnScalar(o, choose(o.Offset == messageGetRealtime, w.clock(), 0))
}

// returnScalar delivers a value that arrives as a scalar load's does.
func (w *wave) returnScalar(o *op, v uint64) {
	w.setScalar(o.Dst[0].Reg, o.Dst[0].N > 1, v)
	w.issue(o, 1<<scalarMemory)
}

func requireWorkgroupBarrier(id uint64) {
	if int16(id) != -1 {
		raise(ErrUnsupported)
	}
}

func modeOps(code isa.Op) func(*wave, *op) {
	const indexBits, operandBits = 0xff, 0xf000 // of M0
	switch code {
	case isa.S_ROUND_MODE:
		return func(w *wave, o *op) { w.setMode(0xf<<modeRoundShift, uint32(o.Offset)<<modeRoundShift) }
	case isa.S_DENORM_MODE:
		return func(w *wave, o *op) { w.setMode(0xf<<modeDenormShift, uint32(o.Offset)<<modeDenormShift) }
	case isa.S_GETREG_B32:
		return (*wave).getRegister
	case isa.S_SETREG_B32, isa.S_SETREG_IMM32_B32:
		return (*wave).setRegister
	case isa.S_SET_GPR_IDX_ON:
		return func(w *wave, o *op) {
			w.gprIndexing = true
			insert(&w.s[isa.M0], indexBits, uint32(w.read(o.Src[0])))
			insert(&w.s[isa.M0], operandBits, uint32(o.Offset)<<12)
		}
	case isa.S_SET_GPR_IDX_IDX:
		return func(w *wave, o *op) { insert(&w.s[isa.M0], indexBits, uint32(w.read(o.Src[0]))) }
	case isa.S_SET_GPR_IDX_MODE:
		return func(w *wave, o *op) { insert(&w.s[isa.M0], operandBits, uint32(o.Offset)<<12) }
	case isa.S_SET_GPR_IDX_OFF:
		return func(w *wave, _ *op) { w.gprIndexing = false }
	case isa.S_MOVRELS_B32:
		return relativeMove(isa.S_MOV_B32, wholeIndex, nil)
	case isa.S_MOVRELS_B64:
		return relativeMove(isa.S_MOV_B64, wholeIndex, nil)
	case isa.S_MOVRELD_B32:
		return relativeMove(isa.S_MOV_B32, nil, wholeIndex)
	case isa.S_MOVRELD_B64:
		return relativeMove(isa.S_MOV_B64, nil, wholeIndex)
	case isa.S_MOVRELSD_2_B32:
		return relativeMove(isa.S_MOV_B32, lowIndex, highIndex)
	case isa.V_MOVRELS_B32:
		return relativeMove(isa.V_MOV_B32, wholeIndex, nil)
	case isa.V_MOVRELD_B32:
		return relativeMove(isa.V_MOV_B32, nil, wholeIndex)
	case isa.V_MOVRELSD_B32:
		return relativeMove(isa.V_MOV_B32, wholeIndex, wholeIndex)
	case isa.V_MOVRELSD_2_B32:
		return relativeMove(isa.V_MOV_B32, lowIndex, highIndex)
	case isa.V_SWAPREL_B32:
		return relativeMove(isa.V_SWAP_B32, lowIndex, highIndex)
	}
	return nil
}

func insert[T uint32 | uint64](into *T, mask, v T) { *into = *into&^mask | v&mask }

func (w *wave) setMode(mask, v uint32) {
	insert(&w.mode.register, mask, v)
	w.mode = newFloatMode(w.mode.register, w.gen)
}

// Hardware registers.
const (
	hwMode           = 1
	hwID             = 4 // CDNA
	hwMemBases       = 15
	hwFlatScratchLo  = 20 // RDNA
	hwFlatScratchHi  = 21
	hwID1            = 23
	hwID2            = 24
	hwShaderCycles   = 29
	hwShaderCyclesHi = 30 // GFX12
)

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
		v = uint64(w.mode.register)
	case hwMemBases:
		v = sharedAperture>>48<<16 | privateAperture>>48
	case hwFlatScratchLo, hwFlatScratchHi:
		v = w.flatScratch >> (32 * (id - hwFlatScratchLo))
	case hwShaderCycles, hwShaderCyclesHi:
		v = w.clock() >> (32 * (id - hwShaderCycles))
	case hwID, hwID1, hwID2: // every wave runs on the first compute unit
	default:
		raise(ErrUnsupported)
	}
	w.setScalar(o.Dst[0].Reg, false, v&uint64(mask)>>shift)
}

func (w *wave) setRegister(o *op) {
	id, shift, mask := hardwareField(o)
	v := uint32(w.read(o.Src[0])) << shift
	switch {
	case id == hwMode:
		w.setMode(mask, v)
	case (id == hwFlatScratchLo || id == hwFlatScratchHi) && !w.gen.architectedScratch:
		at := 32 * (id - hwFlatScratchLo)
		insert(&w.flatScratch, uint64(mask)<<at, uint64(v)<<at)
	default:
		raise(ErrUnsupported)
	}
}

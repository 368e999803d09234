package engine

import (
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// specialOps returns how to run an instruction that is neither arithmetic nor a
// plain memory access, or nil. It is a switch because a table would refer to itself.
func specialOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_NOP, isa.V_NOP, isa.S_WAITCNT_DEPCTR, isa.S_SET_INST_PREFETCH_DISTANCE, isa.S_SETPRIO, isa.S_WAKEUP,
		isa.S_ICACHE_INV, isa.S_WAITCNT_EXPCNT, isa.S_WAIT_EXPCNT, isa.S_WAIT_BVHCNT,
		isa.S_WAITCNT_VSCNT, isa.S_WAIT_STORECNT, isa.S_WAIT_EVENT, isa.S_WAKEUP_BARRIER,
		isa.S_GL1_INV, isa.S_DCACHE_INV, isa.S_DCACHE_WB, isa.S_DCACHE_INV_VOL, isa.S_DCACHE_WB_VOL, isa.DS_NOP,
		isa.BUFFER_GL0_INV, isa.BUFFER_GL1_INV, isa.BUFFER_WBL2, isa.BUFFER_INV, isa.BUFFER_INVL2, isa.BUFFER_WBINVL1,
		isa.BUFFER_WBINVL1_VOL, isa.GLOBAL_WB, isa.GLOBAL_WBINV, isa.S_DELAY_ALU, isa.S_CLAUSE,
		isa.S_INCPERFLEVEL, isa.S_DECPERFLEVEL, isa.S_TTRACEDATA, isa.S_TTRACEDATA_IMM, isa.S_PREFETCH_DATA, isa.S_BUFFER_PREFETCH_DATA,
		isa.GLOBAL_PREFETCH_B8, isa.FLAT_PREFETCH_B8, isa.S_SETPRIO_INC_WG, isa.S_WAIT_XCNT,
		isa.S_SET_VGPR_MSB: // see program.successor
		return func(*wave, *op) {}
	case isa.GLOBAL_INV:
		return func(w *wave, _ *op) { w.loads.issued[vectorMemory]++ }
	case isa.S_SLEEP, isa.S_SLEEP_VAR, isa.S_MONITOR_SLEEP:
		return func(w *wave, _ *op) { w.communicate(); w.state = asleep }
	case isa.S_ENDPGM:
		return (*wave).end
	case isa.S_TRAP:
		return (*wave).trap
	case isa.S_SETHALT, isa.S_SENDMSGHALT:
		return func(*wave, *op) { fault.Raise(fmt.Errorf("%w: the wave halted", fault.ErrTrap)) }
	case isa.S_CODE_END:
		return func(*wave, *op) { fault.Raise(errors.New("the wave ran past the end of its code")) }
	case isa.S_SENDMSG:
		return (*wave).sendMessage
	case isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64:
		return (*wave).askMessage
	case isa.S_MEMTIME, isa.S_MEMREALTIME:
		return func(w *wave, o *op) { w.returnScalar(o, w.clock()) }
	case isa.S_GET_SHADER_CYCLES_U64:
		return func(w *wave, o *op) { w.setScalar(o.Dst[0].Reg, true, w.clock()) }
	}
	for _, family := range families() {
		if run := family(code); run != nil {
			return run
		}
	}
	return nil
}

// families lists the groups of instructions that have a file of their own. Each
// returns how to run an instruction, or nil if it is not one of the group's.
func families() []func(isa.Op) func(*wave, *op) {
	return []func(isa.Op) func(*wave, *op){
		branchOps,
		modeOps,
		waitOps,
		laneOps,
		smallFloatOps,
		quadDistanceOps,
		syncOps,
		barrierOps,
		asyncOps,
		nibbleOps,
		stackOps,
	}
}

func branchOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_BRANCH:
		return func(w *wave, o *op) { w.branchIf(true, o) }
	case isa.S_CBRANCH_SCC0:
		return func(w *wave, o *op) { w.branchIf(!w.SCC, o) }
	case isa.S_CBRANCH_SCC1:
		return func(w *wave, o *op) { w.branchIf(w.SCC, o) }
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
	case isa.S_ADD_PC_I64:
		return func(w *wave, o *op) { w.jumpTo(w.Code.Base + o.end + w.read(o.Src[0])) }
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
		o.target = w.at(o.branchTarget())
	}
	w.next = o.target
}

func (o *op) branchTarget() uint64 { return o.end + uint64(4*int64(int16(o.Offset))) }

func (w *wave) link(o *op) { w.setScalar(o.Dst[0].Reg, true, w.Code.Base+o.end) }

func (w *wave) jump(o *op) { w.jumpTo(w.read(o.Src[0])) }

func (w *wave) jumpTo(addr uint64) {
	if w.textAt(addr-w.Code.Base) == nil {
		fault.Raisef("jump to %#x, which is not code", addr)
	}
	w.next = w.at(addr - w.Code.Base)
}

// read returns a scalar operand.
func (w *wave) read(o isa.Operand) uint64 {
	s := newSource(o)
	return s.bits(w, 0)
}

func (w *wave) trap(o *op) {
	const debugTrap = 3 // does nothing without a debugger
	if o.Offset != debugTrap {
		fault.Raise(fault.ErrTrap)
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
	case o.Offset == messageInterrupt && w.Interrupt != nil:
		w.communicate()
		w.Interrupt(w.S[isa.M0])
	case o.Offset == messageInterrupt:
		fault.Raise(fault.ErrTrap)
	case o.Offset != messageDeallocVGPRs || !w.gen.has(feature.DeallocVGPRs):
		fault.Raise(fault.ErrUnsupported)
	case w.successor(o).Op != isa.S_ENDPGM:
		fault.Raisef("the wave gives up its VGPRs but does not end")
	}
}

func (w *wave) askMessage(o *op) {
	if o.Offset != messageGetDoorbell && o.Offset != messageGetRealtime {
		fault.Raise(fault.ErrUnsupported)
	}
	w.returnScalar(o, choose(o.Offset == messageGetRealtime, w.clock(), 0))
}

// clock returns the time, which ticks once for each instruction.
func (w *wave) clock() uint64 {
	w.communicate()
	return w.steps
}

// returnScalar delivers a value that arrives as a scalar load's does.
func (w *wave) returnScalar(o *op, v uint64) {
	w.setScalar(o.Dst[0].Reg, o.Dst[0].N > 1, v)
	w.issue(o, 1<<scalarMemory)
}

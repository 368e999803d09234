package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Hardware registers, messages and trap ids.
const (
	shaderCycles            = 29
	shaderCyclesHigh        = 30
	getRealtime             = 131
	llvmTrap, llvmDebugTrap = 2, 3
)

func (s *Selector) schedulingBarrier(v ir.Value, in *ir.Inst) {
	mask := int32(mir.AnyALU)
	if in.Intrinsic() == ir.AMDSchedBarrier {
		mask = int32(s.constant(v, 0))
	}
	s.emit(mir.Barrier, none).Offset = mask
}

func (s *Selector) barrier(ir.Value, *ir.Inst) {
	if s.t.Optimize && s.f.IsKernel() && s.m.Attrs.MaxWorkgroupSize <= s.t.WaveSize() {
		s.emit(mir.Barrier, none).Offset = mir.AnyALU // the group is one wave
		return
	}
	// A generation that lacks this instruction has it expanded on output.
	s.code = append(s.code, mir.Inst{Op: isa.S_BARRIER, Pos: s.pos})
}

// abortQueue does the trap handler's work: it interrupts the host with the
// queue's doorbell and the bit that aborts it, and halts for good. Since no
// code follows, it may take any register.
const abortQueue = `s_waitcnt lgkmcnt(0)
s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)
s_waitcnt lgkmcnt(0)
s_and_b32 s0, s0, 0x3ff
s_or_b32 m0, s0, 0x400
s_sendmsg sendmsg(MSG_INTERRUPT)
1: s_sethalt 5
s_branch 1b`

func (s *Selector) trap(_ ir.Value, in *ir.Inst) {
	if in.Intrinsic() == ir.Debugtrap {
		s.inOrder(isa.S_TRAP, llvmDebugTrap, none)
		return
	}
	s.inOrder(isa.S_TRAP, llvmTrap, none)
	if s.t.Has(feature.IgnoredTrapFault) {
		s.emit(mir.Asm, none).Extra = s.m.AddGroup(mir.Group{Text: abortQueue})
	}
}

func (s *Selector) endProgram(ir.Value, *ir.Inst) { s.inOrder(isa.S_ENDPGM, 0, none) }

func (s *Selector) readClock(v ir.Value, _ *ir.Inst) {
	if s.t.Supports(isa.S_MEMTIME) {
		s.setResult(v, s.inOrder(isa.S_MEMTIME, 0, none))
		return
	}
	if s.t.Supports(isa.S_GET_SHADER_CYCLES_U64) {
		s.setResult(v, s.inOrder(isa.S_GET_SHADER_CYCLES_U64, 0, none))
		return
	}
	read := func(register, bits int) word { return s.inOrder(isa.S_GETREG_B32, isa.HWReg(register, 0, bits), none) }
	if !s.t.Has(feature.WideCycleCounter) {
		s.set(v, read(shaderCycles, 20), zero)
		return
	}
	// If the low half wrapped between the reads, that moment is the result.
	before, low, high := read(shaderCyclesHigh, 32), read(shaderCycles, 32), read(shaderCyclesHigh, 32)
	s.emit(isa.S_CMP_EQ_U32, none, before, high)
	s.set(v, s.op(isa.S_CSELECT_B32, low, zero), high)
}

func (s *Selector) readSteadyClock(v ir.Value, _ *ir.Inst) {
	if s.t.Supports(isa.S_MEMREALTIME) {
		s.setResult(v, s.inOrder(isa.S_MEMREALTIME, 0, none))
		return
	}
	s.setResult(v, s.inOrder(isa.S_SENDMSG_RTN_B64, getRealtime, none))
}

func (s *Selector) schedulingHint(v ir.Value, _ *ir.Inst) {
	first := int32(s.constant(v, 0))
	if len(s.f.Args(v)) == 1 {
		s.emit(mir.SchedStrategy, none).Offset = first
		return
	}
	s.emit(mir.SchedGroup, none, imm(s.constant(v, 1)), imm(s.constant(v, 2))).Offset = first
}

// readPC extends the sign of the 48-bit address, which GFX12 leaves undone.
func (s *Selector) readPC(v ir.Value, _ *ir.Inst) {
	pc := s.halves(s.op(isa.S_GETPC_B64))
	if s.t.Has(feature.ZeroExtendedPC) {
		pc[1] = s.field(pc[1], 0, 16, true)
	}
	s.set(v, pc[:]...)
}

func (s *Selector) waveID(v ir.Value, _ *ir.Inst) {
	const at, bits = 25, 5
	s.set(v, s.field(mir.Fixed(isa.TTMP0+8, 1), at, bits, false))
}

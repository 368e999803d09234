package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// setMask gives the integer v the bits of a lane mask.
func (s *Selector) setMask(v ir.Value, mask mir.Operand) {
	s.setResult(v, mask)
	s.words = append(s.words, zero)
}

func (s *Selector) ballot(v ir.Value, _ *ir.Inst) { s.setMask(v, s.conds.activeBits(s.f.Arg(v, 0))) }

func (s *Selector) inverseBallot(v ir.Value, _ *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	if len(words) != s.t.MaskRegs() {
		s.unsupported()
		return
	}
	s.setResult(v, s.inBank(mir.SGPR, words...))
}

func (s *Selector) readLane(v ir.Value, in *ir.Inst) {
	switch x := s.word(s.f.Arg(v, 0)); {
	case !s.isVector(x):
		s.set(v, x)
	case in.Intrinsic() == ir.AMDReadFirstLane:
		s.set(v, s.op(isa.V_READFIRSTLANE_B32, x))
	default:
		s.set(v, s.op(isa.V_READLANE_B32, x, s.word(s.f.Arg(v, 1))))
	}
}

func (s *Selector) writeLane(v ir.Value, _ *ir.Inst) {
	args := s.f.Args(v)
	x, lane, old := s.word(args[0]), s.word(args[1]), s.wordsOf(args[2])[0]
	if lane.IsConstant() {
		lane = imm(lane.Val % uint32(s.t.WaveSize())) // as the hardware does, and it is then inline
	}
	// The instruction writes a lane that is off too, which may keep another value in that register.
	if !s.f.IsKernel() || s.diverges && s.block != ir.Entry {
		s.set(v, s.op(isa.V_CNDMASK_B32, old, x, s.onMasks(mir.MaskShift, imm(1), s.inBank(mir.SGPR, lane))))
		return
	}
	if !lane.IsConstant() && s.t.Gen.ConstantBusLimit(isa.V_WRITELANE_B32) < 2 {
		m0 := mir.Fixed(isa.M0, 1)
		s.emit(isa.S_MOV_B32, m0, s.inBank(mir.SGPR, lane))
		lane = m0
	}
	s.set(v, s.tied(isa.V_WRITELANE_B32, old, x, lane))
}

// moveDPP serves update.dpp and mov.dpp, which has no old value to keep.
func (s *Selector) moveDPP(v ir.Value, in *ir.Inst) {
	from := index(in.Intrinsic() == ir.AMDUpdateDPP)
	dpp := isa.DPP{
		Kind: isa.DPP16, Ctrl: s.constant(v, from+1), RowMask: uint8(s.constant(v, from+2) & 15),
		BankMask: uint8(s.constant(v, from+3) & 15), BoundCtrl: s.constant(v, from+4) != 0,
	}
	x, old := s.inBank(mir.VGPR, s.word(s.f.Arg(v, from))), s.wordsOf(s.f.Arg(v, 0))[0]
	if dpp.BoundCtrl && dpp.RowMask&dpp.BankMask == 15 || old == none {
		s.set(v, s.op(isa.V_MOV_B32, x))
	} else {
		s.set(v, s.tied(isa.V_MOV_B32, old, x))
	}
	s.setDPP(dpp)
}

func (s *Selector) moveDPP8(v ir.Value, _ *ir.Inst) {
	s.set(v, s.op(isa.V_MOV_B32, s.inBank(mir.VGPR, s.word(s.f.Arg(v, 0)))))
	s.setDPP(isa.DPP{Kind: isa.DPP8, Ctrl: s.constant(v, 1)})
}

// setDPP completes the last move, if the target can encode that.
func (s *Selector) setDPP(dpp isa.DPP) {
	move := isa.Inst{Op: isa.V_MOV_B32, Mods: isa.Mods{DPP: dpp}}
	move.Dst[0], move.Src[0] = isa.R(isa.V0, 1), isa.R(isa.V0, 1)
	if _, err := isa.Encode(s.t.Arch(), nil, &move); err != nil {
		s.failf("%s has no DPP control %#x", s.t.Name, dpp.Ctrl)
	}
	s.last().Extra = s.m.AddMods(move.Mods)
}

package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// intrinsic follows the intrinsic's row in internal/ir/intrinsics.txt.
func (s *Selector) intrinsic(v ir.Value, in *ir.Inst) {
	if own := selectorOf(in.Intrinsic()); own != nil {
		own(s, v, in)
	} else if input, ok := intrinsic.Input(in.Intrinsic()); ok {
		s.abi.readInput(v, input)
	} else {
		s.instruction(v, in)
	}
}

// instruction selects an intrinsic that is one instruction.
func (s *Selector) instruction(v ir.Value, in *ir.Inst) {
	id, args := in.Intrinsic(), s.f.Args(v)
	row := intrinsic.Of(id)
	op := row.Instruction(s.t, s.f, v)
	if op == isa.Invalid {
		s.unsupported()
		return
	}
	var src mir.Sources
	mods, space := row.Modifiers(op, s.f, args), target.Global
	if op.Format() == isa.DS {
		space = target.Local
	}
	for i, role := range row.Roles {
		switch role.Field {
		case intrinsic.Source:
			src[role.Index()] = s.source(op, role.Index(), args[i], &mods)
		case intrinsic.Old:
			src[mir.Hidden] = s.inBank(mir.VGPR, s.wordsOf(args[i])...)
		case intrinsic.M0:
			s.emit(isa.S_MOV_B32, mir.Fixed(isa.M0, 1), s.inBank(mir.SGPR, s.word(args[i])))
		}
		if t := s.f.Type(args[i]); t.IsPtr() {
			space = t.Space()
		}
	}
	if row.Scalar != isa.Invalid && s.allScalar(src[:]...) {
		op = row.Scalar
	}
	// The scheduler knows of accesses and waits. Any other effect is on state that it does not follow.
	isAccess := op.Is(isa.Load | isa.Store | isa.Atomic)
	if id.Is(ir.Effect) && !isAccess && op != isa.S_WAITCNT {
		s.emit(mir.Barrier, none)
		defer s.emit(mir.Barrier, none)
	}
	s.setResult(v, s.op(op, src[:]...))
	s.modify(mods)
	if op.Is(isa.WritesSrc) {
		s.last().Dst[1] = s.m.NewTuple(mir.VGPR, 1)
		s.appendWords(s.last().Dst[1])
	}
	if isAccess {
		s.last().Mem = s.describe(in, space)
	}
}

// needsVectorUnit reports whether v is in VGPRs even if it is uniform.
func (s *Selector) needsVectorUnit(v ir.Value) bool {
	switch in := s.f.Inst(v); in.Op {
	case ir.OpLoad:
		return !isUnwritten(in, s.f.Type(s.f.Arg(v, 0)).Space())
	case ir.OpIntrinsic:
		row := intrinsic.Of(in.Intrinsic())
		return row.Ops != nil && row.Scalar == isa.Invalid && row.Ops[0].Format().IsVALU()
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFPExt, ir.OpFPTrunc, ir.OpSIToFP, ir.OpUIToFP:
		return s.scalarFloat(in) == isa.Invalid
	}
	return false
}

func (s *Selector) bitField(v ir.Value, in *ir.Inst) {
	x, offset, width := s.word(s.f.Arg(v, 0)), s.word(s.f.Arg(v, 1)), s.word(s.f.Arg(v, 2))
	if offset.N+width.N == 0 && offset.Val < 32 && width.Val-1 < 31 && offset.Val+width.Val <= 32 {
		s.set(v, s.field(x, offset.Val, width.Val, in.Intrinsic() == ir.AMDSbfe))
	} else {
		s.instruction(v, in)
	}
}

// signedDot marks both operands as signed where the instruction takes either sign.
func (s *Selector) signedDot(v ir.Value, in *ir.Inst) {
	if s.instruction(v, in); s.err == nil && s.last().Op.Is(isa.HasMods) {
		s.last().Neg = 0b11
	}
}

func (s *Selector) abs(v ir.Value, _ *ir.Inst) {
	x := s.word(s.f.Arg(v, 0))
	if s.isVector(x) {
		s.set(v, s.op(isa.V_MAX_I32, x, s.binary(ir.OpSub, zero, x)))
		return
	}
	s.set(v, s.op(isa.S_ABS_I32, x))
}

func (s *Selector) countOnes(v ir.Value, _ *ir.Inst) {
	x := s.word(s.f.Arg(v, 0))
	if s.isVector(x) {
		s.set(v, s.op(isa.V_BCNT_U32_B32, x, zero))
		return
	}
	s.set(v, s.op(isa.S_BCNT1_I32_B32, x))
}

// aperture reads the register as 64 bits, the only way that gives its high half.
func (s *Selector) aperture(v ir.Value, in *ir.Inst) {
	base := isa.SharedBase
	if in.Intrinsic() == ir.AMDAperturePrivate {
		base = isa.PrivateBase
	}
	if base == isa.PrivateBase && s.t.Has(feature.SharedScratch) {
		s.failf("%s has no private aperture", s.t.Name)
	}
	s.set(v, s.halves(s.op(isa.S_MOV_B64, mir.Fixed(base, 2)))[1])
}

func (s *Selector) scratchBase(v ir.Value, _ *ir.Inst) {
	s.setResult(v, s.op(isa.S_MOV_B64, mir.Fixed(isa.ScratchBase, 2)))
}

func (s *Selector) readReturnAddress(v ir.Value, _ *ir.Inst) { s.setResult(v, s.abi.returnAddress) }

// fenceValue copies registers, so that no fusion looks through it.
func (s *Selector) fenceValue(v ir.Value, _ *ir.Inst) {
	words := s.wordsOf(s.f.Arg(v, 0))
	s.set(v, words...)
	for i, w := range words {
		if w.IsVirtual() {
			s.wordsOf(v)[i] = mir.Use(s.copyTo(s.m.BankOf(w), w))
		}
	}
}

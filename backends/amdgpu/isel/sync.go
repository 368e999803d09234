package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// signalAsFirst sets SCC first, since a wave that is alone in its workgroup leaves it as it is.
func (s *Selector) signalAsFirst(v ir.Value, _ *ir.Inst) {
	s.emit(mir.Barrier, none)
	s.emit(isa.S_CMP_EQ_U32, none, zero, zero)
	s.emit(isa.S_BARRIER_SIGNAL_ISFIRST, none, s.word(s.f.Arg(v, 0)))
	s.set(v, s.op(isa.S_CSELECT_B32, imm(1), zero))
	s.emit(mir.Barrier, none)
}

func (s *Selector) barrierState(v ir.Value, _ *ir.Inst) {
	id := s.word(s.f.Arg(v, 0))
	if !id.IsConstant() || !isa.IsInline(s.m.Bits(id), isa.B32) {
		s.emit(isa.S_MOV_B32, mir.Fixed(isa.M0, 1), s.inBank(mir.SGPR, id))
		id = mir.Fixed(isa.M0, 1)
	}
	s.setResult(v, s.inOrder(isa.S_GET_BARRIER_STATE, 0, id))
}

// namedBarrier puts the barrier's number in M0, and any count of members in bits 16 on.
func (s *Selector) namedBarrier(v ir.Value, in *ir.Inst) {
	const field = 63
	args, m0 := s.f.Args(v), mir.Fixed(isa.M0, 1)
	bits := s.binary(ir.OpAnd, s.binary(ir.OpLShr, s.word(args[0]), imm(4)), imm(field))
	if len(args) == 2 {
		bits = s.binary(ir.OpOr, bits, s.binary(ir.OpShl, s.binary(ir.OpAnd, s.word(args[1]), imm(field)), imm(16)))
	}
	s.emit(isa.S_MOV_B32, m0, s.inBank(mir.SGPR, bits))
	s.setResult(v, s.inOrder(intrinsic.Of(in.Intrinsic()).Ops[0], 0, m0))
}

// awaitExport sets the bit that asks for the wait on GFX12, and clears the one that would skip it on GFX11.
func (s *Selector) awaitExport(ir.Value, *ir.Inst) { s.inOrder(isa.S_WAIT_EVENT, 2, none) }

// globalWaveSync names its resource in bits 16 to 21 of M0.
func (s *Selector) globalWaveSync(v ir.Value, in *ir.Inst) {
	var src mir.Sources
	args := s.f.Args(v)
	if data := s.word(args[0]); len(args) == 2 && s.t.Has(feature.AlignedVGPRs) {
		src[0] = s.inBank(mir.VGPR, data, data) // it must be an even VGPR
	} else if len(args) == 2 {
		src[0] = s.inBank(mir.VGPR, data)
	}
	src[mir.M0Source] = s.inBank(mir.SGPR, s.binary(ir.OpShl, s.word(args[len(args)-1]), imm(16)))
	s.emit(mir.Barrier, none)
	s.emit(intrinsic.Of(in.Intrinsic()).Ops[0], none, src[:]...)
	s.emit(mir.Barrier, none)
}

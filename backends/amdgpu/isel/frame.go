package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

func (s *Selector) alloca(v ir.Value, in *ir.Inst) {
	count, _ := s.f.Uint(s.f.Arg(v, 0))
	over, size := bits.Mul64(count, s.f.Module.SizeOf(in.AuxType()))
	align, slack := max(in.Align(), 4), uint64(0)
	if !s.memory.inFrame(v) {
		align, slack = target.StackAlign, align-target.StackAlign
	}
	offset := ir.AlignUp(uint64(s.m.Frame.Size), align)
	if limit := s.t.MaxFrame(); over != 0 || size > limit || offset+slack+size > limit {
		s.failf("private memory exceeds the limit of %d bytes for each work-item", limit)
		return
	}
	s.m.Frame.Size, s.values[v].extra = int(ir.AlignUp(offset+slack+size, 4)), int32(offset)
	address := s.binary(ir.OpAdd, defined(s.m.Frame.Base), imm(offset+slack))
	if slack > 0 {
		address = s.binary(ir.OpAnd, address, imm(-in.Align()))
	}
	s.set(v, address)
}

func (s *Selector) saveStack(v ir.Value, _ *ir.Inst) {
	if s.set(v, zero); s.m.Frame.Dynamic || s.m.Frame.HasCalls {
		s.emit(mir.Barrier, none)
		s.set(v, s.op(isa.S_MOV_B32, stackPointer))
	}
}

func (s *Selector) restoreStack(v ir.Value, _ *ir.Inst) {
	top := s.inBank(mir.SGPR, s.word(s.f.Arg(v, 0)))
	s.emit(mir.Barrier, none)
	s.emit(isa.S_MOV_B32, stackPointer, top)
	s.emit(mir.Barrier, none)
}

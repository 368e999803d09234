package isel

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// isStatic reports whether an alloca has a place in the frame.
func (s *Selector) isStatic(alloca ir.Value) bool {
	_, isConstant := s.f.Uint(s.f.Arg(alloca, 0))
	return isConstant && s.f.Inst(alloca).Block == ir.Entry
}

// inFrame reports whether v is at a fixed offset from the frame's base.
func (s *Selector) inFrame(v ir.Value) bool {
	in := s.f.Inst(v)
	return in.Op == ir.OpAlloca && s.isStatic(v) && (s.f.IsKernel() || in.Align() <= target.StackAlign)
}

func (s *Selector) alloca(v ir.Value, in *ir.Inst) {
	element := s.f.Module.SizeOf(in.AuxType())
	if !s.isStatic(v) {
		s.dynamicAlloca(v, uint32(element), uint32(in.Align()))
		return
	}
	count, _ := s.f.Uint(s.f.Arg(v, 0))
	over, size := bits.Mul64(count, element)
	align, slack := max(in.Align(), 4), uint64(0)
	if !s.inFrame(v) {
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

// dynamicAlloca moves the stack pointer, which all lanes share.
func (s *Selector) dynamicAlloca(v ir.Value, element, align uint32) {
	count := s.f.Arg(v, 0)
	if s.Facts.Divergent(count) {
		s.failf("the size of an alloca must not differ between work-items")
		return
	}
	roundUp := func(x word, align uint32) word {
		return s.binary(ir.OpAnd, s.binary(ir.OpAdd, x, imm(align-1)), imm(-align))
	}
	size := s.binary(ir.OpMul, s.inBank(mir.SGPR, s.word(count)), imm(element))
	start := roundUp(s.readStackPointer(), max(align, target.StackAlign))
	s.writeStackPointer(roundUp(s.binary(ir.OpAdd, start, size), target.StackAlign))
	s.set(v, start)
}

func (s *Selector) readStackPointer() word {
	s.emit(mir.Barrier, none)
	return s.op(isa.S_MOV_B32, stackPointer)
}

func (s *Selector) writeStackPointer(w word) {
	s.emit(mir.Barrier, none)
	s.emit(isa.S_MOV_B32, stackPointer, w)
	s.emit(mir.Barrier, none)
}

func (s *Selector) saveStack(v ir.Value, _ *ir.Inst) {
	if s.set(v, zero); s.m.Frame.Dynamic || s.m.Frame.HasCalls {
		s.set(v, s.readStackPointer())
	}
}

func (s *Selector) restoreStack(v ir.Value, _ *ir.Inst) {
	if saved := s.f.Arg(v, 0); s.m.Frame.Dynamic && !s.Facts.Divergent(saved) {
		s.writeStackPointer(s.inBank(mir.SGPR, s.word(saved)))
	}
}

package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const workItemIDBits = 10

// enter defines what the function finds in registers.
func (s *Selector) enter() {
	s.inputs, s.returnAddress = [target.NumInputs]mir.Operand{}, none
	if s.f.IsKernel() {
		s.enterKernel()
		return
	}
	s.returnAddress = s.input(mir.SGPR, target.ReturnAddress, 2)
	for in := range target.WorkItemIDX {
		if s.m.Inputs.Has(in) && in.InCallee() != 0 {
			s.inputs[in] = s.input(mir.SGPR, in.InCallee(), in.Regs())
		}
	}
	if s.m.Inputs>>target.WorkItemIDX != 0 {
		s.inputs[target.WorkItemIDX] = s.input(mir.VGPR, target.WorkItemIDs, 1)
	}
	s.receiveArguments()
}

func (s *Selector) input(bank mir.Bank, at isa.Reg, n int) mir.Operand {
	o := s.m.NewTuple(bank, n)
	s.emit(mir.Input, o.Pin(at))
	return o
}

func (s *Selector) enterKernel() {
	setup := s.t.KernelSetup(s.m.Inputs)
	for in := range target.WorkItemIDX {
		if s.m.Inputs.Has(in) && !s.inTrapRegisters(in) {
			s.inputs[in] = s.input(mir.SGPR, setup.Reg[in], in.Regs())
		}
	}
	for in := target.WorkItemIDX; in <= target.WorkItemIDZ; in++ {
		if in == target.WorkItemIDX || s.m.Inputs.Has(in) && !s.t.Has(feature.PackedWorkItemID) {
			s.inputs[in] = s.input(mir.VGPR, isa.V0+isa.Reg(in-target.WorkItemIDX), 1)
		}
	}
}

func (s *Selector) inTrapRegisters(in target.Input) bool {
	return s.t.Has(feature.ArchitectedSGPRs) && in >= target.WorkgroupIDX && in <= target.WorkgroupIDZ
}

func (s *Selector) readInput(v ir.Value, in target.Input) {
	switch {
	case in >= target.WorkItemIDX:
		s.set(v, s.workItemID(in))
	case s.inTrapRegisters(in):
		s.set(v, s.workgroupID(in))
	case s.f.Inst(v).Intrinsic() == ir.AMDKernargSegmentPtr && s.f.IsKernel() && s.inputs[in] != none:
		s.setResult(v, s.inputs[in])
	default:
		words := s.calleeInput(in)
		s.set(v, words[:in.Regs()]...)
	}
}

// calleeInput returns a scalar input as a callee sees it.
func (s *Selector) calleeInput(in target.Input) pair {
	switch o := s.inputs[in]; {
	case o == none:
		return pair{zero, zero}
	case o.N == 1:
		return pair{o}
	case in == target.KernargPtr && s.f.IsKernel():
		return s.wideAdd(s.halves(o), pair{imm(s.ImplicitOffset), zero})
	default:
		return s.halves(o)
	}
}

// workgroupID reads X from TTMP9, and Y and Z from the halves of TTMP7.
func (s *Selector) workgroupID(in target.Input) word {
	if in == target.WorkgroupIDX {
		return mir.Use(s.copyTo(mir.SGPR, mir.Fixed(isa.TTMP0+9, 1)))
	}
	return s.field(mir.Fixed(isa.TTMP0+7, 1), 16*uint32(in-target.WorkgroupIDY), 16, false)
}

func (s *Selector) workItemID(in target.Input) word {
	dim := int(in - target.WorkItemIDX)
	ids := defined(s.inputs[target.WorkItemIDX])
	switch {
	case !s.f.IsKernel():
	case s.m.Attrs.MaxWorkItemID(dim) == 0:
		return zero
	case !s.t.Has(feature.PackedWorkItemID):
		return defined(s.inputs[in])
	case dim == 0 && s.m.Inputs>>target.WorkItemIDY == 0:
		return ids // the other fields are not enabled, and are zero
	}
	return s.field(ids, uint32(dim*workItemIDBits), workItemIDBits, false)
}

// packedWorkItemIDs returns the ids as the calling convention passes them.
func (s *Selector) packedWorkItemIDs() word {
	ids := defined(s.inputs[target.WorkItemIDX])
	for in := target.WorkItemIDY; in <= target.WorkItemIDZ; in++ {
		shift := imm(workItemIDBits * int(in-target.WorkItemIDX))
		ids = s.binary(ir.OpOr, ids, s.binary(ir.OpShl, defined(s.inputs[in]), shift))
	}
	return ids
}

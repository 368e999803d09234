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
func (cc *convention) enter() {
	cc.inputs, cc.returnAddress, cc.preloaded = [target.NumInputs]mir.Operand{}, none, cc.preloaded[:0]
	if cc.f.IsKernel() {
		cc.enterKernel()
		return
	}
	cc.returnAddress = cc.input(mir.SGPR, target.ReturnAddress, 2)
	for in := range target.WorkItemIDX {
		if cc.m.Inputs.Has(in) && in.InCallee() != 0 {
			cc.inputs[in] = cc.input(mir.SGPR, in.InCallee(), in.Regs())
		}
	}
	if cc.m.Inputs>>target.WorkItemIDX != 0 {
		cc.inputs[target.WorkItemIDX] = cc.input(mir.VGPR, target.WorkItemIDs, 1)
	}
	cc.receiveArguments()
}

func (cc *convention) input(bank mir.Bank, at isa.Reg, n int) mir.Operand {
	o := cc.m.NewTuple(bank, n)
	cc.emit(mir.Input, o.Pin(at))
	return o
}

func (cc *convention) enterKernel() {
	setup := cc.t.KernelSetup(cc.m.Inputs, &cc.m.Attrs)
	for at := 0; at < setup.Preloaded; at += 2 { // in pairs, for pointers to stay where they are
		o := cc.input(mir.SGPR, setup.FirstPreloaded+isa.Reg(at), min(setup.Preloaded-at, 2))
		for i := range int(o.N) {
			cc.preloaded = append(cc.preloaded, cc.m.Part(o, i, 1))
		}
	}
	for in := range target.WorkItemIDX {
		if cc.m.Inputs.Has(in) && !cc.inTrapRegisters(in) {
			cc.inputs[in] = cc.input(mir.SGPR, setup.Reg[in], in.Regs())
		}
	}
	for in := target.WorkItemIDX; in <= target.WorkItemIDZ; in++ {
		if in == target.WorkItemIDX || cc.m.Inputs.Has(in) && !cc.t.Has(feature.PackedWorkItemID) {
			cc.inputs[in] = cc.input(mir.VGPR, isa.V0+isa.Reg(in-target.WorkItemIDX), 1)
		}
	}
}

// preloadedAt returns those of the n dwords at p that arrived in registers.
func (cc *convention) preloadedAt(p ir.Value, n int) []word {
	base, offset := cc.memory.withoutOffset(p)
	if cc.f.Inst(base).Intrinsic() != ir.AMDKernargSegmentPtr || offset%4 != 0 || uint64(offset/4) >= uint64(len(cc.preloaded)) {
		return nil
	}
	words := cc.preloaded[offset/4:]
	return words[:min(n, len(words))]
}

func (cc *convention) inTrapRegisters(in target.Input) bool {
	return cc.t.Has(feature.ArchitectedSGPRs) && in >= target.WorkgroupIDX && in <= target.WorkgroupIDZ
}

func (cc *convention) readInput(v ir.Value, in target.Input) {
	switch {
	case in >= target.WorkItemIDX:
		cc.set(v, cc.workItemID(in))
	case cc.inTrapRegisters(in):
		cc.set(v, cc.workgroupID(in))
	case cc.f.Inst(v).Intrinsic() == ir.AMDKernargSegmentPtr && cc.f.IsKernel() && cc.inputs[in] != none:
		cc.setResult(v, cc.inputs[in])
	default:
		words := cc.calleeInput(in)
		cc.set(v, words[:in.Regs()]...)
	}
}

// calleeInput returns a scalar input as a callee sees it.
func (cc *convention) calleeInput(in target.Input) pair {
	switch o := cc.inputs[in]; {
	case o == none:
		return pair{zero, zero}
	case o.N == 1:
		return pair{o}
	case in == target.KernargPtr && cc.f.IsKernel():
		return cc.wideAdd(cc.halves(o), pair{imm(cc.ImplicitOffset), zero})
	default:
		return cc.halves(o)
	}
}

// gridPosition reads X from TTMP9, and Y and Z from the halves of TTMP7.
func (cc *convention) gridPosition(in target.Input) word {
	if in == target.WorkgroupIDX {
		return mir.Use(cc.copyTo(mir.SGPR, mir.Fixed(isa.TTMP0+9, 1)))
	}
	return cc.field(mir.Fixed(isa.TTMP0+7, 1), 16*uint32(in-target.WorkgroupIDY), 16, false)
}

func (cc *convention) workItemID(in target.Input) word {
	dim := int(in - target.WorkItemIDX)
	ids := defined(cc.inputs[target.WorkItemIDX])
	switch {
	case !cc.f.IsKernel():
	case cc.m.Attrs.MaxWorkItemID(dim) == 0:
		return zero
	case !cc.t.Has(feature.PackedWorkItemID):
		return defined(cc.inputs[in])
	case dim == 0 && cc.m.Inputs>>target.WorkItemIDY == 0:
		return ids // the other fields are not enabled, and are zero
	}
	return cc.field(ids, uint32(dim*workItemIDBits), workItemIDBits, false)
}

// packedWorkItemIDs returns the ids as the calling convention passes them.
func (cc *convention) packedWorkItemIDs() word {
	ids := defined(cc.inputs[target.WorkItemIDX])
	for in := target.WorkItemIDY; in <= target.WorkItemIDZ; in++ {
		shift := imm(workItemIDBits * int(in-target.WorkItemIDX))
		ids = cc.binary(ir.OpOr, ids, cc.binary(ir.OpShl, defined(cc.inputs[in]), shift))
	}
	return ids
}

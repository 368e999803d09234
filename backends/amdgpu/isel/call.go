package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

var (
	stackPointer = mir.Fixed(target.StackPointer, 1)
	stackMemory  = mir.Mem{Spaces: mir.PrivateMemory}
)

func (s *Selector) receiveArguments() {
	s.m.Frame.Base = stackPointer
	if s.m.Frame.HasCalls || s.m.Frame.Dynamic {
		s.m.Frame.Base = mir.Fixed(target.FramePointer, 1)
	}
	s.receiveInRegisters() // the allocator needs the inputs first
	s.receiveOnStack()
}

func (s *Selector) receiveInRegisters() {
	var places target.Arguments
	for i, param := range s.f.Params {
		switch at := places.Next(s.f.Module, s.f.AttrsOf(i)); {
		case s.f.Type(param) == ir.I1 || s.numWords(s.f.Type(param)) != 1:
			s.failf("parameter %d has not been split into words", i)
		case at.OnStack:
		case at.Reg.IsScalar():
			s.set(param, s.input(mir.SGPR, at.Reg, 1))
		default:
			s.set(param, s.input(mir.VGPR, at.Reg, 1))
		}
	}
}

func (s *Selector) receiveOnStack() {
	var places target.Arguments
	for i, param := range s.f.Params {
		switch at := places.Next(s.f.Module, s.f.AttrsOf(i)); {
		case s.f.AttrsOf(i).Has("byval"):
			s.set(param, s.binary(ir.OpAdd, s.m.Frame.Base, imm(at.Offset)))
		case at.OnStack:
			address := s.frameAddress(s.m.Frame.Base, int64(at.Offset), isa.SCRATCH_LOAD_B32)
			s.set(param, s.vectorLoad(isa.SCRATCH_LOAD_B32, 1, address, stackMemory))
		}
	}
	s.m.Frame.Size += places.StackBytes
}

func (s *Selector) leave(ret ir.Value) {
	if s.f.IsKernel() {
		s.emit(isa.S_ENDPGM, none)
		return
	}
	group := mir.Group{Src: []mir.Operand{s.returnAddress.Pin(target.ReturnAddress)}}
	for _, result := range s.f.Args(ret) {
		for i, w := range s.wordsOf(result) {
			group.Src = s.pass(group.Src, w, isa.V0+isa.Reg(i))
		}
	}
	s.emit(mir.Return, none).Extra = s.m.AddGroup(group)
}

// pass adds to a group the operand that puts w in register at.
func (s *Selector) pass(operands []mir.Operand, w word, at isa.Reg) []mir.Operand {
	switch {
	case w == none:
		return operands
	case at >= isa.V0:
		w = mir.Use(s.perLane(w))
	case w.Kind != mir.Virtual:
		w = mir.Use(s.copyTo(mir.SGPR, w))
	}
	return append(operands, w.Pin(at))
}

func (s *Selector) call(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	callee, args := args[len(args)-1], args[:len(args)-1]
	if s.f.Op(callee) == ir.OpAsm {
		s.inlineAssembly(v, &s.f.Module.Asm[s.f.Inst(callee).Aux], args)
		return
	}
	group := mir.Group{Callee: s.f.Callee(v), Src: []mir.Operand{s.inBank(mir.SGPR, s.wordsOf(callee)...)}}
	group.Src = s.passArguments(s.passInputs(group.Src, group.Callee), s.f.SiteOf(v), args)
	s.set(v)
	if in.Type != ir.Void {
		for i := range s.numWords(in.Type) {
			result := s.m.NewTuple(mir.VGPR, 1)
			s.words = append(s.words, result)
			group.Dst = append(group.Dst, result.Pin(isa.V0+isa.Reg(i)))
		}
	}
	s.emit(mir.Call, none).Extra = s.m.AddGroup(group)
}

func (s *Selector) passInputs(operands []mir.Operand, callee *ir.Func) []mir.Operand {
	needed := s.m.Inputs
	if callee != nil {
		needed = s.InputsOf(callee)
	}
	for in := range target.WorkItemIDX {
		if needed.Has(in) && in.InCallee() != 0 && !s.inTrapRegisters(in) {
			words := s.calleeInput(in)
			for i, w := range words[:in.Regs()] {
				operands = s.pass(operands, w, in.InCallee()+isa.Reg(i))
			}
		}
	}
	if needed>>target.WorkItemIDX != 0 {
		operands = s.pass(operands, s.packedWorkItemIDs(), target.WorkItemIDs)
	}
	return operands
}

// storeArguments comes before the registers are gathered, so that they are not held meanwhile.
func (s *Selector) storeArguments(site *ir.Site, args []ir.Value) {
	var places target.Arguments
	for i, arg := range args {
		if at := places.Next(s.f.Module, site.AttrsOf(i)); at.OnStack && !site.AttrsOf(i).Has("byval") {
			data := s.inBank(mir.VGPR, s.word(arg))
			address := s.frameAddress(stackPointer, int64(at.Offset), isa.SCRATCH_STORE_B32)
			s.access(isa.SCRATCH_STORE_B32, none, address, data, none).Mem = stackMemory
		}
	}
}

func (s *Selector) passArguments(operands []mir.Operand, site *ir.Site, args []ir.Value) []mir.Operand {
	s.storeArguments(site, args)
	var places target.Arguments
	for i, arg := range args {
		switch at := places.Next(s.f.Module, site.AttrsOf(i)); {
		case at.OnStack:
		case at.Reg.IsScalar():
			operands = s.pass(operands, s.inBank(mir.SGPR, s.word(arg)), at.Reg)
		default:
			operands = s.pass(operands, s.wordsOf(arg)[0], at.Reg)
		}
	}
	return operands
}

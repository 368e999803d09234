package isel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// convention follows the calling convention: for a function's inputs and
// arguments, its calls and its returns.
type convention struct {
	*valueMap
	memory        *addresser
	inputs        [target.NumInputs]mir.Operand
	returnAddress mir.Operand // absent in a kernel
	preloaded     []word      // the first dwords of a kernel's arguments
}

var (
	stackPointer = mir.Fixed(target.StackPointer, 1)
	stackMemory  = mir.Mem{Spaces: mir.PrivateMemory}
)

func (cc *convention) receiveArguments() {
	cc.m.Frame.Base = stackPointer
	if cc.m.Frame.HasCalls || cc.m.Frame.Dynamic {
		cc.m.Frame.Base = mir.Fixed(target.FramePointer, 1)
	}
	cc.receiveInRegisters() // the allocator needs the inputs first
	cc.receiveOnStack()
}

func (cc *convention) receiveInRegisters() {
	var places target.Arguments
	for i, param := range cc.f.Params {
		switch at := places.Next(cc.f.Module, cc.f.AttrsOf(i)); {
		case cc.f.Type(param) == ir.I1 || cc.numWords(cc.f.Type(param)) != 1:
			cc.failf("parameter %d has not been split into words", i)
		case at.OnStack:
		case at.Reg.IsScalar():
			cc.set(param, cc.input(mir.SGPR, at.Reg, 1))
		default:
			cc.set(param, cc.input(mir.VGPR, at.Reg, 1))
		}
	}
}

func (cc *convention) receiveOnStack() {
	var places target.Arguments
	for i, param := range cc.f.Params {
		switch at := places.Next(cc.f.Module, cc.f.AttrsOf(i)); {
		case cc.f.AttrsOf(i).Has("byval"):
			cc.set(param, cc.binary(ir.OpAdd, cc.m.Frame.Base, imm(at.Offset)))
		case at.OnStack:
			address := cc.memory.frameAddress(cc.m.Frame.Base, int64(at.Offset), isa.SCRATCH_LOAD_B32)
			cc.set(param, cc.memory.vectorLoad(isa.SCRATCH_LOAD_B32, 1, address, stackMemory))
		}
	}
	cc.m.Frame.Size += places.StackBytes
}

func (cc *convention) leave(ret ir.Value) {
	if cc.f.IsKernel() {
		cc.emit(isa.S_ENDPGM, none)
		return
	}
	group := mir.Group{Src: []mir.Operand{cc.returnAddress.Pin(target.ReturnAddress)}}
	for _, result := range cc.f.Args(ret) {
		for i, w := range cc.wordsOf(result) {
			group.Src = cc.pass(group.Src, w, isa.V0+isa.Reg(i))
		}
	}
	cc.emit(mir.Return, none).Extra = cc.m.AddGroup(group)
}

// pass adds to a group the operand that puts w in register at.
func (cc *convention) pass(operands []mir.Operand, w word, at isa.Reg) []mir.Operand {
	switch {
	case w == none:
		return operands
	case at >= isa.V0:
		w = mir.Use(cc.perLane(w))
	case w.Kind != mir.Virtual:
		w = mir.Use(cc.copyTo(mir.SGPR, w))
	}
	return append(operands, w.Pin(at))
}

func (s *Selector) call(v ir.Value, in *ir.Inst) {
	args := s.f.Args(v)
	callee, args := args[len(args)-1], args[:len(args)-1]
	if s.f.Op(callee) == ir.OpAsm {
		(&asmStatement{valueMap: &s.valueMap}).inlineAssembly(v, &s.f.Module.Asm[s.f.Inst(callee).Aux], args)
	} else {
		s.abi.call(v, in, callee, args)
	}
}

func (cc *convention) call(v ir.Value, in *ir.Inst, callee ir.Value, args []ir.Value) {
	group := mir.Group{Callee: cc.f.Callee(v), Src: []mir.Operand{cc.inBank(mir.SGPR, cc.wordsOf(callee)...)}}
	group.Src = cc.passArguments(cc.passInputs(group.Src, group.Callee), cc.f.SiteOf(v), args)
	cc.set(v)
	if in.Type != ir.Void {
		for i := range cc.numWords(in.Type) {
			result := cc.m.NewTuple(mir.VGPR, 1)
			cc.words = append(cc.words, result)
			group.Dst = append(group.Dst, result.Pin(isa.V0+isa.Reg(i)))
		}
	}
	cc.emit(mir.Call, none).Extra = cc.m.AddGroup(group)
}

func (cc *convention) passInputs(operands []mir.Operand, callee *ir.Func) []mir.Operand {
	needed := cc.m.Inputs
	if callee != nil {
		needed = cc.InputsOf(callee)
	}
	for in := range target.WorkItemIDX {
		if needed.Has(in) && in.InCallee() != 0 && !cc.inTrapRegisters(in) {
			words := cc.calleeInput(in)
			for i, w := range words[:in.Regs()] {
				operands = cc.pass(operands, w, in.InCallee()+isa.Reg(i))
			}
		}
	}
	if needed>>target.WorkItemIDX != 0 {
		operands = cc.pass(operands, cc.packedWorkItemIDs(), target.WorkItemIDs)
	}
	return operands
}

// storeArguments comes before the registers are gathered, so that they are not held meanwhile.
func (cc *convention) storeArguments(site *ir.Site, args []ir.Value) {
	var places target.Arguments
	for i, arg := range args {
		if at := places.Next(cc.f.Module, site.AttrsOf(i)); at.OnStack && !site.AttrsOf(i).Has("byval") {
			data := cc.inBank(mir.VGPR, cc.word(arg))
			address := cc.memory.frameAddress(stackPointer, int64(at.Offset), isa.SCRATCH_STORE_B32)
			cc.memory.access(isa.SCRATCH_STORE_B32, none, address, data, none).Mem = stackMemory
		}
	}
}

func (cc *convention) passArguments(operands []mir.Operand, site *ir.Site, args []ir.Value) []mir.Operand {
	cc.storeArguments(site, args)
	var places target.Arguments
	for i, arg := range args {
		switch at := places.Next(cc.f.Module, site.AttrsOf(i)); {
		case at.OnStack:
		case at.Reg.IsScalar():
			operands = cc.pass(operands, cc.inBank(mir.SGPR, cc.word(arg)), at.Reg)
		default:
			operands = cc.pass(operands, cc.wordsOf(arg)[0], at.Reg)
		}
	}
	return operands
}

package target

import (
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Input is a value that the hardware or a caller supplies unasked.
type Input uint8

// The inputs. The scalar ones are in the order of a kernel's initial SGPRs.
const (
	ScratchResource Input = iota
	DispatchPtr
	QueuePtr
	KernargPtr // in a function that is not a kernel: the implicit arguments
	DispatchID
	ScratchInit
	WorkgroupIDX
	WorkgroupIDY
	WorkgroupIDZ
	ScratchWaveOffset
	WorkItemIDX
	WorkItemIDY
	WorkItemIDZ
	NumInputs
)

// Inputs is a set of Input.
type Inputs uint16

// CalleeInputs are those that the calling convention passes.
const CalleeInputs Inputs = 1<<DispatchPtr | 1<<QueuePtr | 1<<KernargPtr | 1<<DispatchID |
	0b111<<WorkgroupIDX | 0b111<<WorkItemIDX

// Has reports whether in is a member.
func (s Inputs) Has(in Input) bool { return s>>in&1 != 0 }

// With returns the set with in added.
func (s Inputs) With(in Input) Inputs { return s | 1<<in }

var inputTable = [NumInputs]struct {
	regs     int
	inCallee isa.Reg
}{
	ScratchResource: {4, 0}, DispatchPtr: {2, 4}, QueuePtr: {2, 6}, KernargPtr: {2, 8}, DispatchID: {2, 10},
	ScratchInit: {regs: 2}, WorkgroupIDX: {1, 12}, WorkgroupIDY: {1, 13}, WorkgroupIDZ: {1, 14},
	ScratchWaveOffset: {regs: 1},
	WorkItemIDX:       {1, WorkItemIDs}, WorkItemIDY: {1, WorkItemIDs}, WorkItemIDZ: {1, WorkItemIDs},
}

// Regs returns how many registers the input takes.
func (in Input) Regs() int { return inputTable[in].regs }

// InCallee returns where a function that is not a kernel finds the input.
func (in Input) InCallee() isa.Reg { return inputTable[in].inCallee }

// Setup is a kernel's initial scalar registers.
type Setup struct {
	Reg       [NumInputs]isa.Reg // of each scalar input that is enabled
	UserSGPRs int
	SGPRs     int // user and system
	// The first Preloaded dwords of the arguments are the last user SGPRs.
	FirstPreloaded isa.Reg
	Preloaded      int
}

func (t *Target) maxUserSGPRs() int {
	if t.Has(feature.FirmwarePreloads) {
		return 32
	}
	return 16
}

// KernelSetup lays out the registers of a kernel that has the given inputs.
func (t *Target) KernelSetup(inputs Inputs, a *Attributes) Setup {
	var s Setup
	place := func(first, last Input) {
		for in := first; in <= last; in++ {
			if inputs.Has(in) && (!t.Has(feature.ArchitectedSGPRs) || in < WorkgroupIDX) {
				s.Reg[in] = isa.S0 + isa.Reg(s.SGPRs)
				s.SGPRs += in.Regs()
			}
		}
	}
	place(ScratchResource, ScratchInit)
	s.FirstPreloaded, s.Preloaded = isa.S0+isa.Reg(s.SGPRs), min(a.PreloadWords, t.maxUserSGPRs()-s.SGPRs)
	s.SGPRs += s.Preloaded
	if t.Has(feature.UserSGPRFault) && !t.Wave64 {
		const initialised = 16
		padded := initialised
		for in := WorkgroupIDX; in <= WorkgroupIDZ; in++ {
			if inputs.Has(in) {
				padded--
			}
		}
		s.SGPRs = max(s.SGPRs, padded)
	}
	s.UserSGPRs = s.SGPRs
	place(WorkgroupIDX, ScratchWaveOffset)
	return s
}

// The calling convention.
const (
	argumentVGPRs = 31 // v0 to v30; the rest go on the stack
	ResultVGPRs   = 32
	StackAlign    = 16

	WorkItemIDs   = isa.V0 + 31 // ten bits each
	ReturnAddress = isa.S0 + 30
	StackPointer  = isa.S0 + 32
	FramePointer  = isa.S0 + 33
)

// CalleeSaved reports whether a call preserves r.
func CalleeSaved(r isa.Reg) bool {
	switch {
	case r >= isa.A0:
		return r >= isa.A0+32
	case r >= isa.V0:
		return r >= isa.V0+40 && r < isa.V0+isa.BankSize && (r-isa.V0)&8 != 0
	}
	// AMDGPUUsage still lists every SGPR from s32 on, but LLVM 22 keeps stripes of eight.
	return r >= StackPointer && r < isa.VCC && (r&8 == 0 || r >= isa.S0+96)
}

// The inreg arguments go in the SGPRs on either side of the inputs, and then like the rest.
const (
	ArgumentSGPRsBelowInputs = 4
	argumentSGPRs            = 18

	numInputSGPRs = 12
)

// A Place is where an argument travels.
type Place struct {
	Reg     isa.Reg
	OnStack bool
	Offset  int // from the caller's stack pointer
}

// Arguments places the arguments of one call, in order.
type Arguments struct {
	SGPRs, VGPRs, StackBytes int
}

// Next places a dword, or the whole object if it has the attribute byval.
func (a *Arguments) Next(m *ir.Module, attrs ir.Attrs) Place {
	size, align := uint64(4), uint64(4)
	switch byval, ok := attrs.Get("byval"); {
	case ok:
		size, align = max(size, m.SizeOf(byval.Type)), max(align, ByValueAlign(m, attrs))
	case attrs.Has("inreg") && a.SGPRs < argumentSGPRs:
		r := isa.S0 + isa.Reg(a.SGPRs)
		if a.SGPRs++; a.SGPRs > ArgumentSGPRsBelowInputs {
			r += numInputSGPRs
		}
		return Place{Reg: r}
	case a.VGPRs < argumentVGPRs:
		a.VGPRs++
		return Place{Reg: isa.V0 + isa.Reg(a.VGPRs-1)}
	}
	offset := ir.AlignUp(uint64(a.StackBytes), align)
	a.StackBytes = int(ir.AlignUp(offset+size, 4))
	return Place{OnStack: true, Offset: int(offset)}
}

// ByValueAlign returns the alignment of a byval argument.
func ByValueAlign(m *ir.Module, attrs ir.Attrs) uint64 {
	if align, ok := attrs.Get("align"); ok {
		return align.Int
	}
	byval, _ := attrs.Get("byval")
	return m.AlignOf(byval.Type)
}

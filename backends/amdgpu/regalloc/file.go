package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// reg is a register's number within its file.
type reg = int16

const (
	nowhere reg = -1
	vcc         = reg(isa.VCC)
)

// file describes the bank being allocated.
type file struct {
	f    *mir.Func
	bank mir.Bank
	base isa.Reg
	size reg // how many registers can be named, VCC aside
	// allowed holds the registers that any value may have. VCC is not among
	// them: only a pin or the plan puts a value there.
	allowed            regSet
	limit              reg // allowed ends here
	reserved, pinnedAt regSet
	touched            regSet
	namedVGPRs         regSet // by the code that Scalar is given
	namesAGPRs         bool
	spare              reg
	laneBudget         int // see Allocator.LaneVGPRs
}

func (rf *file) open(f *mir.Func, bank mir.Bank, laneVGPRs int) {
	*rf = file{f: f, bank: bank, laneBudget: laneVGPRs, base: isa.V0, size: reg(f.Target.Gen.MaxVGPRs())}
	if bank == mir.SGPR {
		rf.base, rf.size = isa.S0, reg(rf.f.Target.NumSGPRs())
	}
}

// index returns the number of r within the file, if it is managed there.
func (rf *file) index(r isa.Reg) (reg, bool) {
	if rf.bank == mir.VGPR {
		return reg(r - isa.V0), r.IsVGPR()
	}
	return reg(r), reg(r) < rf.size || r == isa.VCC || r == isa.VCCHi
}

func (rf *file) physical(r reg, n uint8) mir.Operand { return mir.Fixed(rf.base+isa.Reg(r), int(n)) }

func (rf *file) isKernel() bool { return rf.f.Frame.Base.Kind == mir.Absent }

// sizeFile settles which registers may be handed out. Pins raise the budget,
// as the function counts as using every register below its highest.
func (rf *file) sizeFile() {
	budget := rf.f.MaxVGPRs
	if rf.bank == mir.SGPR {
		budget = rf.f.MaxSGPRs
	}
	rf.limit = min(rf.size, reg(max(budget, rf.pinnedAt.and(below(rf.size)).end())))
	if rf.bank == mir.SGPR {
		rf.reserveScalars()
	} else {
		rf.reserveLanes()
	}
	rf.allowed = below(rf.limit).without(rf.reserved)
}

func (rf *file) reserveScalars() {
	if frame := &rf.f.Frame; !rf.isKernel() || frame.HasCalls || frame.Dynamic {
		rf.reserved.add(stackPointer, 2)
	}
	end := rf.limit
	if !rf.isKernel() {
		end = min(end, returnAddress) // so that the pair needs no saving
	}
	taken := rf.pinnedAt.or(rf.reserved)
	for rf.spare = end&^1 - 2; rf.spare >= 0 && taken.hasAny(rf.spare, 2); {
		rf.spare -= 2
	}
	if rf.spare < 0 {
		for rf.spare = 0; taken.hasAny(rf.spare, 2); {
			rf.spare += 2
		}
	}
	rf.reserved.add(rf.spare, 2)
}

func (rf *file) reserveLanes() {
	left := rf.laneBudget
	for r := rf.limit - 1; r >= 0 && left > 0; r-- {
		if !rf.pinnedAt.has(r) && !rf.reserved.has(r) && rf.mayHoldLanes(r) {
			rf.reserved.add(r, 1)
			left--
		}
	}
}

// grow raises the budget by one register, unless the file ends there.
func (rf *file) grow() bool {
	if rf.limit == rf.size {
		return false
	}
	rf.limit++
	rf.allowed = below(rf.limit).without(rf.reserved)
	return true
}

// alignment returns what a tuple's first register must be a multiple of.
func (rf *file) alignment(n uint8) reg {
	switch {
	case n == 1 || rf.bank == mir.VGPR && !rf.alignsVGPRs():
		return 1
	case n == 2 || rf.bank == mir.VGPR:
		return 2
	}
	return 4
}

// tooManyScalars refuses a function whose spilled SGPRs crowd out its VGPRs.
func (rf *file) tooManyScalars() error {
	return rf.f.IR.Errorf(ir.None, "too many uniform values and lane masks are alive at once: they would fill %d vector registers", rf.laneBudget).
		WithHint("split the function, or keep some of its values in an array")
}

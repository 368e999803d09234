// Package regalloc gives physical registers to a function's virtual ones.
//
// One algorithm serves both banks, in two halves. The plan joins values that
// want to share a register, or to lie side by side, into webs, and packs the
// webs into the lowest registers that are free for their whole lives. It is
// only advice. The walk then goes forwards through the blocks and makes the
// code right: it follows the plan where it can, and moves, spills and reloads
// values where it cannot. With a complete plan it adds nothing but the copies
// that the webs could not absorb.
package regalloc

import (
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Allocator holds buffers that are reused from function to function.
type Allocator struct {
	// Check has each result verified by a data-flow analysis.
	Check bool
	// LaneVGPRs is how many VGPRs of the budget Vector leaves for spilled SGPRs.
	LaneVGPRs int

	f *mir.Func
	file
	code
	liveness
	webs
	planner
	walker
	mover
	rewriter
}

// LaneShortage is Scalar's error when no VGPRs are left to spill SGPRs to.
// The function must be selected again, and allocated with LaneVGPRs at VGPRs.
type LaneShortage struct{ VGPRs int }

func (e *LaneShortage) Error() string {
	return fmt.Sprintf("spilled scalar registers need %d vector registers", e.VGPRs)
}

// tooManyScalars refuses a function whose spilled SGPRs crowd out its VGPRs.
func (a *Allocator) tooManyScalars() error {
	return a.f.IR.Errorf(ir.None, "too many uniform values and lane masks are alive at once: they would fill %d vector registers", a.LaneVGPRs).
		WithHint("split the function, or keep some of its values in an array")
}

// Vector allocates the VGPRs of f, on the per-lane graph. It leaves scalar
// operands and scalar phis alone.
func (a *Allocator) Vector(f *mir.Func) error {
	if err := a.run(f, mir.VGPR); errors.Is(err, errTooWide) && a.LaneVGPRs > 0 {
		return a.tooManyScalars()
	} else if err != nil {
		return err
	}
	f.Used.VGPRs, f.Used.AGPRs, f.Used.SpilledVGPRs = a.touched.end(), f.Used.AGPRs+a.agprSlots, a.spills
	f.Frame.Size = a.slotBase + 4*(a.slots-a.agprSlots)
	return nil
}

// Scalar allocates the SGPRs of f, on the per-wave graph. It then adds the
// prologue and epilogue, and completes f.Used and f.Frame.
func (a *Allocator) Scalar(f *mir.Func) error {
	if err := a.run(f, mir.SGPR); err != nil {
		return err
	}
	a.addFrameCode()
	f.Used.VCC = a.touched.has(vcc) || a.touched.has(vcc+1)
	f.Used.SGPRs, f.Used.SpilledSGPRs = a.touched.and(below(vcc)).end(), a.spills
	f.Used.VGPRs = max(f.Used.VGPRs, a.namedVGPRs.end())
	return nil
}

func (a *Allocator) run(f *mir.Func, bank mir.Bank) error {
	var original *mir.Func
	if a.Check {
		original = snapshot(f)
	}
	a.f = f
	a.openFile(bank)
	a.scan()
	a.sizeFile()
	a.findLiveIns()
	a.findSegments()
	a.weave()
	a.plan()
	if err := a.walk(); err != nil {
		return err
	}
	a.resolveEdges()
	a.storeSpilled()
	if err := a.layOutSlots(); err != nil {
		return err
	}
	a.rewrite()
	if a.Check {
		return check(original, f, bank, a.origins)
	}
	return nil
}

// reg is a register's number within its file.
type reg = int16

const (
	nowhere reg = -1
	vcc         = reg(isa.VCC)
)

// file describes the bank being allocated.
type file struct {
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
}

func (a *Allocator) openFile(bank mir.Bank) {
	a.file = file{bank: bank, base: isa.V0, size: maxRegs}
	if bank == mir.SGPR {
		a.base, a.size = isa.S0, reg(a.f.Target.NumSGPRs())
	}
}

// index returns the number of r within the file, if it is managed there.
func (a *Allocator) index(r isa.Reg) (reg, bool) {
	if a.bank == mir.VGPR {
		return reg(r - isa.V0), r.IsVGPR()
	}
	return reg(r), reg(r) < a.size || r == isa.VCC || r == isa.VCCHi
}

func (a *Allocator) physical(r reg, n uint8) mir.Operand { return mir.Fixed(a.base+isa.Reg(r), int(n)) }

func (a *Allocator) isKernel() bool { return a.f.Frame.Base.Kind == mir.Absent }

// sizeFile settles which registers may be handed out. Pins raise the budget,
// as the function counts as using every register below its highest.
func (a *Allocator) sizeFile() {
	budget := a.f.MaxVGPRs
	if a.bank == mir.SGPR {
		budget = a.f.MaxSGPRs
	}
	a.limit = min(a.size, reg(max(budget, a.pinnedAt.and(below(a.size)).end())))
	if a.bank == mir.SGPR {
		a.reserveScalars()
	} else {
		a.reserveLanes()
	}
	a.allowed = below(a.limit).without(a.reserved)
}

func (a *Allocator) reserveScalars() {
	if frame := &a.f.Frame; !a.isKernel() || frame.HasCalls || frame.Dynamic {
		a.reserved.add(stackPointer, 2)
	}
	end := a.limit
	if !a.isKernel() {
		end = min(end, returnAddress) // so that the pair needs no saving
	}
	taken := a.pinnedAt.or(a.reserved)
	for a.spare = end&^1 - 2; a.spare >= 0 && taken.hasAny(a.spare, 2); {
		a.spare -= 2
	}
	if a.spare < 0 {
		for a.spare = 0; taken.hasAny(a.spare, 2); {
			a.spare += 2
		}
	}
	a.reserved.add(a.spare, 2)
}

func (a *Allocator) reserveLanes() {
	left := a.LaneVGPRs
	for r := a.limit - 1; r >= 0 && left > 0; r-- {
		if !a.pinnedAt.has(r) && !a.reserved.has(r) && a.mayHoldLanes(r) {
			a.reserved.add(r, 1)
			left--
		}
	}
}

// grow raises the budget by one register, unless the file ends there.
func (a *Allocator) grow() bool {
	if a.limit == a.size {
		return false
	}
	a.limit++
	a.allowed = below(a.limit).without(a.reserved)
	return true
}

// alignment returns what a tuple's first register must be a multiple of.
func (a *Allocator) alignment(n uint8) reg {
	switch {
	case n == 1 || a.bank == mir.VGPR && !a.alignsVGPRs():
		return 1
	case n == 2 || a.bank == mir.VGPR:
		return 2
	}
	return 4
}

// reset empties a list, and keeps its memory.
func reset[T any](s *[]T) { *s = dense.Zeroed(*s, 0) }

package regalloc

import (
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// Allocator holds buffers that are reused from function to function.
type Allocator struct {
	// Check has each result verified by a data-flow analysis.
	Check bool
	// LaneVGPRs is how many VGPRs of the budget Vector leaves for spilled SGPRs.
	LaneVGPRs int
	// KeepsLimit stops Vector from trying to do with fewer VGPRs than its plan takes.
	KeepsLimit bool

	isPlanned bool // Fits has left its analysis and plan for Vector

	code
	sets     mergeSets
	live     liveness
	planner  planner
	walker   walker
	rewriter rewriter
}

// ErrLimitTooLow is Vector's error when it tried to do with fewer VGPRs, and had to
// spill. The function must be selected again, and allocated with KeepsLimit.
var ErrLimitTooLow = errors.New("the registers of the next step of occupancy are too few")

// LaneShortage is Scalar's error when no VGPRs are left to spill SGPRs to.
// The function must be selected again, and allocated with LaneVGPRs at VGPRs.
type LaneShortage struct{ VGPRs int }

func (e *LaneShortage) Error() string {
	return fmt.Sprintf("spilled scalar registers need %d vector registers", e.VGPRs)
}

// Vector allocates the VGPRs of f, on the per-lane graph. It leaves scalar
// operands and scalar phis alone.
func (a *Allocator) Vector(f *mir.Func) error {
	if err := a.run(f, mir.VGPR); errors.Is(err, errTooWide) && a.LaneVGPRs > 0 {
		return a.tooManyScalars()
	} else if err != nil {
		return err
	}
	f.Used.VGPRs, f.Used.AGPRs, f.Used.SpilledVGPRs = a.touched.end(), f.Used.AGPRs+a.rewriter.agprSlots, f.Used.SpilledVGPRs+a.spills
	f.Frame.Size = a.rewriter.frameEnd()
	return nil
}

// Scalar allocates the SGPRs of f, on the per-wave graph. It then adds the
// prologue and epilogue, and completes f.Used and f.Frame.
func (a *Allocator) Scalar(f *mir.Func) error {
	if err := a.run(f, mir.SGPR); err != nil {
		return err
	}
	a.rewriter.addFrameCode()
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
	defer a.recycle()
	if !a.isPlanned {
		a.analyse(f, bank)
		a.planner.plan()
	}
	a.planner.saveWaves()
	for _, change := range a.changes {
		f.Blocks[change.block].Insts[change.index].Op = change.op
	}
	if err := a.walker.walk(); err != nil {
		return err
	}
	if a.planner.isLowered && a.spills > 0 {
		return ErrLimitTooLow
	}
	(&resolver{&a.walker}).resolveEdges()
	a.walker.storeSpilled()
	if err := a.rewriter.layOutSlots(); err != nil {
		return err
	}
	a.recycleRanges()
	a.rewriter.rewrite()
	if a.Check {
		return check(original, f, bank, a.rewriter.origins)
	}
	return nil
}

// analyse finds the live ranges and the merge sets.
func (a *Allocator) analyse(f *mir.Func, bank mir.Bank) {
	a.connect()
	a.open(f, bank, a.LaneVGPRs)
	a.scan()
	a.sizeFile()
	a.live.findLiveIns()
	a.live.findSegments()
	(&coalescer{&a.code, &a.sets}).coalesce()
}

func (a *Allocator) recycle() {
	a.isPlanned = false
	dense.Recycle(&a.values)
	dense.Recycle(&a.blocks)
	a.recycleRanges()
}

// recycleRanges gives up all that the rewriter does not read.
func (a *Allocator) recycleRanges() {
	dense.Recycle(&a.insts)
	dense.Recycle(&a.operands)
	dense.Recycle(&a.members)
	dense.Recycle(&a.mentions)
	dense.Recycle(&a.queue)
	dense.Recycle(&a.sets.bundles)
	dense.Recycle(&a.sets.segments)
	dense.Recycle(&a.live.found)
	dense.Recycle(&a.planner.taken)
	dense.Recycle(&a.walker.placements)
	dense.Recycle(&a.planner.packables)
	a.planner.sorter.Recycle()
	a.live.liveIn.Recycle()
}

// connect hands each phase the results that it reads.
func (a *Allocator) connect() {
	c, w := &a.code, &a.walker
	a.live.code, a.live.sets = c, &a.sets
	a.planner.code, a.planner.mergeSets, a.planner.keepsLimit = c, &a.sets, a.KeepsLimit
	w.code, w.mergeSets, w.live, w.nextUses.code, w.mover.code, w.arranger.walker = c, &a.sets, &a.live, c, c, w
	w.plan = &a.planner
	a.rewriter.code, a.rewriter.mover, a.rewriter.tracksOrigins = c, &w.mover, a.Check
}

// reset empties a list, and keeps its memory.
func reset[T any](s *[]T) { *s = dense.Zeroed(*s, 0) }

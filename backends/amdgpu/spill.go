package amdgpu

import "github.com/wavec-dev/wavec/backends/amdgpu/regalloc"

const (
	spillStage  = "spill"
	spillRounds = 3
)

func (w *worker) schedule() error {
	w.scheduler.Run(&w.machine, w.allocator.LaneVGPRs, func() bool { return w.isFarOverBudget() && w.reschedules() && w.canSpill() })
	shed(w, &w.scheduler)
	return w.provideScratch()
}

func (w *worker) canSpill() bool {
	return w.Runner.Enabled(spillStage, w.f) && regalloc.CanSpill(&w.machine)
}

// reschedules reports whether reloads should be scheduled, so that they issue early.
// Those from AGPRs need no such help, and the scheduler cannot move what names them.
func (w *worker) reschedules() bool {
	return w.machine.MaxAGPRs == 0 && w.Runner.Enabled(scheduleStage, w.f)
}

// isFarOverBudget reports whether most values must live in memory. A few registers
// of slack then cost next to nothing, and trying to do without them is a waste of time.
func (w *worker) isFarOverBudget() bool { return w.machine.Peak > 2*w.machine.MaxVGPRs }

// spill leaves the allocator more slack each time, until the function fits its budget.
func (w *worker) spill() error {
	m := &w.machine
	step := max(m.MaxVGPRs/64, 1)
	if m.Peak+spillRounds*step <= m.MaxVGPRs-w.allocator.LaneVGPRs || !w.canSpill() {
		return nil
	}
	w.reserveLanes()
	if w.isFarOverBudget() && w.reschedules() {
		w.spillTo(spillRounds * step)
		return nil
	}
	for slack := step; slack <= spillRounds*step && !w.allocator.Fits(m); slack += step {
		if w.reschedules() {
			w.scheduler.OrderForPressure(m)
		}
		if !w.spillTo(slack) {
			break
		}
	}
	return nil
}

func (w *worker) spillTo(slack int) bool {
	spilled := w.allocator.Spill(&w.machine, slack)
	if w.reschedules() {
		w.scheduler.Run(&w.machine, w.allocator.LaneVGPRs+slack, nil)
		shed(w, &w.scheduler)
	}
	return spilled
}

// reserveLanes sets aside the VGPRs that spilled SGPRs are likely to need. Were they
// found missing later, the function would have to be selected again.
func (w *worker) reserveLanes() {
	m, lanes := &w.machine, w.target.WaveSize()
	if vgprs := (m.ScalarPeak - m.MaxSGPRs + lanes - 1) / lanes; vgprs <= m.MaxVGPRs/8 {
		w.allocator.LaneVGPRs = max(w.allocator.LaneVGPRs, vgprs)
	}
}

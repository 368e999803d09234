package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
)

// Workgroups run one after another, and their waves take turns. If none
// finishes for a while, it may be waiting for one that has not started, so
// more become resident.
//
// A stall is the instructions since a workgroup last finished. Without MaxSteps,
// one of MaxStall is taken for a kernel that never ends. Well before that, all the
// workgroups that fit are resident, and the oldest has had time to finish.
const (
	admitTurns     = 32 // of each resident workgroup, after which their number doubles
	admitShare     = 32 // of the longest stall, after which it doubles at the latest
	hurryShare     = 8  // of it, after which the oldest gets half of the time
	aloneShare     = 4  // of it, for which a workgroup that does not communicate has no company
	reportInterval = 1 << 16
)

// A scheduler decides the order of workgroups. It is itself the first worker.
type scheduler struct {
	*worker
	pace
	next        uint64 // the number of the first workgroup that has not started
	resident    []*workgroup
	maxResident int
	// These are the steps when a workgroup last finished, and when one last did or started.
	lastFinish, lastChange uint64
	reported               uint64 // the steps at the last report of progress
}

func newScheduler(ctx context.Context, d *Dispatch) (*scheduler, error) {
	s := &scheduler{worker: newDispatch(ctx, d).newWorker()}
	if err := s.check(); err != nil {
		return nil, err
	}
	s.maxResident = int(min(s.MaxMemory/s.groupBytes(), uint64(maxResidentWaves/s.wavesIn(s.Block))))
	s.workers = min(cmp.Or(max(s.Workers, 0), runtime.GOMAXPROCS(0)), s.maxResident)
	s.size = uint64(2 * s.workers)
	return s, nil
}

func (s *scheduler) release() {
	s.groupCost = s.cost() / max(s.next, 1)
	for _, k := range slices.Backward(s.helpers) {
		k.release()
	}
	s.worker.release() // last, so that it is taken first
}

func (s *scheduler) schedule() (err error) {
	defer fault.Catch(func(cause error) { err = s.explain(cause) })
	for len(s.resident) > 0 || s.next < s.total {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		if err := s.yield(s.step()); err != nil {
			return fmt.Errorf("kernel %s: %w", s.Kernel.Name, err)
		}
		s.report(s.steps)
	}
	return nil
}

// step runs a batch of workgroups, or a round of the resident ones.
func (s *scheduler) step() (idle bool) {
	if len(s.resident) == 0 && !s.hasClusters() && s.maySpeculate() {
		s.speculate()
		return false
	}
	s.admit(1)
	idle = s.runRound()
	if s.retire() {
		s.lastFinish, s.lastChange = s.steps, s.steps
	} else if s.isStalled() {
		s.admit(min(2*len(s.resident), s.maxResident))
		s.lastChange = s.steps
	}
	return idle
}

func (s *scheduler) isStalled() bool {
	n, steps := len(s.resident), s.steps-s.lastChange
	if n == 1 && !s.resident[0].communicates {
		return steps > s.MaxStall/aloneShare
	}
	return steps > min(uint64(n*admitTurns*turn), s.MaxStall/admitShare)
}

// explain gives an error its place. A race or uninitialised memory that came before it is the likelier cause.
func (s *scheduler) explain(cause error) *fault.Fault {
	if f, ok := errors.AsType[*fault.Fault](cause); ok {
		return f
	}
	w := s.current
	f := w.fault(cause)
	if w.checks == nil || errors.Is(cause, fault.ErrDivergentBarrier) {
		return f
	}
	undefinedUse := w.group.checks.undefinedUse
	if errors.Is(cause, fault.ErrStepLimit) {
		return cmp.Or(undefinedUse, f)
	}
	return cmp.Or(w.raceWithOthers(), undefinedUse, f)
}

// raceWithOthers runs the rest of a faulting wave's workgroup for a while: the wave may
// have read what they were yet to write.
func (w *wave) raceWithOthers() (race *fault.Fault) {
	defer fault.Catch(func(err error) {
		if errors.Is(err, fault.ErrRace) {
			race, _ = errors.AsType[*fault.Fault](err)
		}
	})
	for _, other := range w.group.waves {
		if other != w {
			other.advance(admitTurns*turn, admitTurns*turn)
		}
	}
	return nil
}

// runRound gives each resident wave a turn. In a long stall the oldest workgroup then
// runs as long again: at an even pace, many slow ones would look like endless ones.
func (s *scheduler) runRound() (idle bool) {
	start, limit, idle := s.steps, cmp.Or(s.MaxSteps, s.lastFinish+s.MaxStall), true
	for _, g := range s.resident {
		idle = s.runTurns(g, limit) && idle
	}
	if s.steps-s.lastFinish > s.MaxStall/hurryShare {
		for oldest, until := s.resident[0], 2*s.steps-start; oldest.live > 0 && s.steps < until; {
			idle = s.runTurns(oldest, limit) && idle
		}
	}
	if idle && s.Interrupt != nil {
		s.lastFinish += s.steps - start
	}
	return idle
}

// yield lets the caller work. It may then have unmapped memory that it shares.
func (s *scheduler) yield(idle bool) error {
	if s.Yield == nil {
		return nil
	}
	for _, k := range append(s.helpers, s.worker) {
		k.recent = slices.DeleteFunc(k.recent, func(v *view) bool { return v.Shared })
	}
	return s.Yield(idle)
}

func (s *scheduler) report(steps uint64) {
	if s.Progress != nil && steps >= s.reported+reportInterval {
		s.reported = steps
		s.Progress(Progress{Finished: s.next - uint64(len(s.resident)), Workgroups: s.total, Steps: steps})
	}
}

// retire removes the finished workgroups and reports whether there were any.
func (s *scheduler) retire() bool {
	before := len(s.resident)
	s.resident = slices.DeleteFunc(s.resident, func(g *workgroup) bool {
		if g.live == 0 {
			s.spare = append(s.spare, g)
		}
		return g.live == 0
	})
	return len(s.resident) < before
}

// admit starts workgroups until n are resident, in whole clusters, or none is left.
func (s *scheduler) admit(n int) {
	_, members := s.clusterSize()
	for ; (len(s.resident) < n || s.next%members != 0) && s.next < s.total; s.next++ {
		s.resident = append(s.resident, s.startGroup(s.next))
	}
}

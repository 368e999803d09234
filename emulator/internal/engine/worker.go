package engine

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// A worker runs workgroups on one goroutine.
type worker struct {
	*dispatch
	*program
	counters
	current     *wave
	spare       []*workgroup
	files       []registerFile // that no wave has
	journal     *journal       // of the workgroup that runs ahead of its turn, or nil
	journals    []journal
	arena       arena
	views       map[*memory.Region]*view
	recent      []*view // searched before the address space is
	bench       workbench
	lastProgram program // see reuse.go
}

type workgroup struct {
	id, size [3]uint32
	waves    []*wave
	lds      []byte
	garbage  memory.Garbage
	checks   *groupChecks // nil unless races are checked
	kept     *groupChecks // for the next workgroup that is
	// communicates is set once the workgroup may be waiting for another.
	communicates bool
	live         int    // waves that have not ended
	arrived      int    // live waves that have signalled the barrier
	phase        uint64 // barriers completed
	named        *[maxNamedBarriers]namedBarrier
	cluster      *cluster // or nil
	inCluster    uint32   // its number there
}

func (p *program) wavesIn(size [3]uint32) int {
	return (int(size[0]*size[1]*size[2]) + p.waveSize - 1) / p.waveSize
}

// position returns the position and size of the workgroup with that number.
func (d *dispatch) position(number uint64) (id, size [3]uint32) {
	cluster, members := d.clusterSize()
	member, number := uint32(number%members), number/members
	for i, n := range d.groups {
		n /= cluster[i]
		id[i], number, member = uint32(number%uint64(n))*cluster[i]+member%cluster[i], number/uint64(n), member/cluster[i]
		size[i] = min(d.Block[i], d.Grid[i]-id[i]*d.Block[i])
	}
	return id, size
}

func (k *worker) startGroup(number uint64) *workgroup {
	g := pop(&k.spare)
	if g == nil {
		g = new(workgroup)
	}
	*g = workgroup{waves: g.waves, lds: resized(g.lds, int(k.LDS)), kept: g.kept, garbage: memory.NewGarbage(number)}
	if g.id, g.size = k.position(number); k.hasClusters() {
		k.joinCluster(g, number)
	}
	g.live = k.wavesIn(g.size)
	g.waves = slices.Grow(g.waves[:cap(g.waves)], max(g.live-cap(g.waves), 0))[:g.live]
	g.garbage.Fill(g.lds)
	for i := range g.waves {
		if g.waves[i] == nil {
			g.waves[i] = &wave{worker: k}
		}
		g.waves[i].start(g, i)
	}
	if k.Races {
		k.startChecks(g, number)
	}
	k.waves += uint64(g.live)
	return g
}

// pop returns the last item, or the zero value.
func pop[T any](items *[]T) (last T) {
	if n := len(*items); n > 0 {
		last, *items = (*items)[n-1], (*items)[:n-1]
	}
	return last
}

// resized returns n items of any content, in the same memory if they fit.
func resized[T any](items []T, n int) []T {
	if cap(items) < n {
		return make([]T, n)
	}
	return items[:n]
}

// turn is about how many instructions a wave runs before the next one does.
const turn = 4096

// runTurns gives each wave of a workgroup a turn, within a limit on the worker's
// steps, and reports whether all of them went to sleep or wait at the barrier.
func (k *worker) runTurns(g *workgroup, limit uint64) (idle bool) {
	stuck, idle := true, true
	for _, w := range g.waves {
		if w.state == asleep {
			w.state = running
		}
		if w.state != running {
			continue
		}
		k.current, stuck = w, false
		if k.steps >= limit {
			fault.Raise(k.stepLimit(g))
		}
		w.advance(turn, limit-k.steps)
		idle = idle && w.state == asleep
	}
	if g.live == 0 && g.checks != nil && g.checks.undefinedUse != nil {
		fault.Raise(g.checks.undefinedUse)
	}
	if stuck {
		k.current = g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.state != ended })]
		if k.current.state == atNamedBarrier {
			fault.Raise(fmt.Errorf("%w: all %d waves wait, this one at a named barrier", fault.ErrDeadlock, g.live))
		}
		fault.Raise(fmt.Errorf("%w: all %d waves wait, but only %d have signalled", fault.ErrDeadlock, g.live, g.arrived))
	}
	return idle
}

func (k *worker) stepLimit(g *workgroup) error {
	err := fmt.Errorf("%w after %d instructions", fault.ErrStepLimit, k.steps)
	if k.MaxSteps == 0 {
		err = fmt.Errorf("%w: no workgroup has finished in %d instructions", fault.ErrStepLimit, k.MaxStall)
	}
	if g.arrived > 0 {
		return fmt.Errorf("%w, while %d other waves wait at a barrier", err, g.arrived)
	}
	return err
}

package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A worker runs workgroups on one goroutine.
type worker struct {
	*dispatch
	*program
	counters
	current   *wave
	groupCost uint64 // what a workgroup has cost so far, or in the last dispatch, or 0
	shape     groupShape
	spare     []*workgroup
	journal   *journal // of the workgroup that runs ahead of its turn, or nil
	arena     arena
	views     map[*memory.Region]*view
	recent    []*view // searched before the address space is
	bench     workbench
}

// newWorker takes over what it can from one that an earlier dispatch has released.
func (d *dispatch) newWorker() *worker {
	k := d.Code.takeWorker(d.Kernel)
	if shape := (groupShape{d.LDS, d.Scratch, k.wavesIn(d.Block), d.Races}); shape != k.shape {
		k.shape, k.spare = shape, nil
	}
	k.dispatch, k.counters = d, counters{}
	return k
}

// A groupShape is what the memory of a workgroup depends on.
type groupShape struct {
	lds, scratch uint64
	waves        int
	checked      bool
}

func (c *Code) takeWorker(kernel *hsaco.Kernel) *worker {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	idle := c.idle[kernel]
	if len(idle) == 0 {
		return &worker{program: newProgram(c, kernel), views: map[*memory.Region]*view{}}
	}
	c.idle[kernel] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// maxKept bounds the memory for waves, and that for journals, that an idle worker keeps.
const maxKept = 2 << 20

// release lets a later dispatch of the kernel have the worker.
func (k *worker) release() {
	c := k.Code
	k.spare = slices.Clone(k.spare[:min(len(k.spare), int(bit(k.groupBytes() <= maxKept)))])
	k.arena.chunks = slices.Clone(k.arena.chunks[:min(len(k.arena.chunks), maxKept/(chunkRegs*4*maxLanes))])
	k.dispatch, k.current, k.recent, k.bench.window = nil, nil, nil, window{}
	clear(k.views)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle[k.kernel] = append(c.idle[k.kernel], k)
}

type workgroup struct {
	id, size [3]uint32
	waves    []*wave
	lds      []byte
	garbage  memory.Garbage
	checks   *groupChecks // nil unless races are checked
	// communicates is set once the workgroup may be waiting for another.
	communicates bool
	live         int    // waves that have not ended
	arrived      int    // live waves that have signalled the barrier
	phase        uint64 // barriers completed
}

func (p *program) wavesIn(size [3]uint32) int {
	return (int(size[0]*size[1]*size[2]) + p.waveSize - 1) / p.waveSize
}

// position returns the position and size of the workgroup with that number.
func (d *dispatch) position(number uint64) (id, size [3]uint32) {
	for i, n := range d.groups {
		id[i], number = uint32(number%uint64(n)), number/uint64(n)
		size[i] = min(d.Block[i], d.Grid[i]-id[i]*d.Block[i])
	}
	return id, size
}

func (k *worker) startGroup(number uint64) *workgroup {
	if len(k.spare) == 0 {
		k.spare = append(k.spare, k.newGroup())
	}
	g := k.spare[len(k.spare)-1]
	k.spare = k.spare[:len(k.spare)-1]
	*g = workgroup{waves: g.waves, lds: g.lds, checks: g.checks, garbage: memory.NewGarbage(number)}
	g.id, g.size = k.position(number)
	g.live = k.wavesIn(g.size)
	g.waves = g.waves[:g.live]
	g.garbage.Fill(g.lds)
	for i, w := range g.waves {
		w.start(g, i)
	}
	if k.Races {
		k.startChecks(g, number)
	}
	k.waves += uint64(g.live)
	return g
}

func (k *worker) newGroup() *workgroup {
	g := &workgroup{lds: make([]byte, k.LDS), waves: make([]*wave, k.wavesIn(k.Block))}
	for i := range g.waves {
		g.waves[i] = k.newWave()
	}
	return g
}

func (k *worker) newWave() *wave {
	regs := k.vgprs + k.agprs
	w := &wave{worker: k, file: make([]lanes, firstVGPR+regs), allLanes: math.MaxUint64 >> (maxLanes - k.waveSize)}
	w.v = w.file[firstVGPR:]
	w.loads.pending = make([]pendingLoad, int(isa.V0)+regs)
	return w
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
		k.current = g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.state == atBarrier })]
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

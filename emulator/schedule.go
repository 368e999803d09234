package emulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/internal/isa"
)

// Workgroups run one after another, and their waves take turns. If none
// finishes for a while, it may be waiting for one that has not started, so
// more become resident.
const (
	turn             = 4096 // instructions
	patience         = 32   // turns
	maxResidentWaves = 2048
	reportInterval   = 1 << 16 // instructions
)

// A stall is the instructions since a workgroup last finished. Without MaxSteps,
// one this long is taken for a kernel that never ends. Well before that, all the
// workgroups that fit are resident, and the oldest has had time to finish.
const (
	defaultMaxStall = 100_000_000
	admitShare      = 32 // of the longest stall, after which more become resident at the latest
	hurryShare      = 8  // of it, after which the oldest gets half of the time
)

// A dispatch is one run of a kernel.
type dispatch struct {
	*program
	launch               Launch
	dims                 int
	groups               [3]uint32
	ldsSize, scratchSize uint64
	kernargs, packet     *Buffer
	printed              *Buffer
	host                 *hostcalls
	userData             []uint32
	maxResident          int

	nextID     [3]uint32 // Z reaches its limit once all have started
	resident   []*workgroup
	spare      []*workgroup
	current    *wave
	flatQueues queueSet // those that the running flat access has used
	bench      workbench

	steps, hints uint64
	lastFinish   uint64   // the steps when a workgroup last finished
	progress     Progress // as last reported, but for Finished
	stats        Stats
}

type workgroup struct {
	id, size [3]uint32
	waves    []*wave
	lds      []byte
	live     int    // waves that have not ended
	arrived  int    // live waves that have signalled the barrier
	phase    uint64 // barriers completed
}

func (d *dispatch) wavesIn(size [3]uint32) int {
	return (int(size[0]*size[1]*size[2]) + d.waveSize - 1) / d.waveSize
}

// clock returns the time, which ticks once for each instruction.
func (d *dispatch) clock() uint64 { return d.steps }

func (d *dispatch) schedule(ctx context.Context) (err error) {
	defer catch(func(cause error) { err = d.current.fault(cause) })
	lastChange := d.steps
	for d.admit(1); len(d.resident) > 0; d.admit(1) {
		if err := ctx.Err(); err != nil {
			return err
		}
		d.runRound()
		if err := d.serveHostcalls(); err != nil {
			return fmt.Errorf("kernel %s: %w", d.kernel.Name, err)
		}
		d.report()
		if d.retire() {
			d.lastFinish, lastChange = d.steps, d.steps
		} else if n := len(d.resident); d.steps-lastChange > min(uint64(n*patience*turn), d.module.maxStall/admitShare) {
			d.admit(min(2*n, d.maxResident))
			lastChange = d.steps
		}
	}
	return nil
}

// runRound gives each resident wave a turn. In a long stall the oldest workgroup then
// runs as long again: at an even pace, many slow ones would look like endless ones.
func (d *dispatch) runRound() {
	start := d.steps
	for _, g := range d.resident {
		d.runTurns(g)
	}
	if d.steps-d.lastFinish > d.module.maxStall/hurryShare {
		for oldest, until := d.resident[0], 2*d.steps-start; oldest.live > 0 && d.steps < until; {
			d.runTurns(oldest)
		}
	}
}

func (d *dispatch) report() {
	if d.launch.Progress != nil && d.steps-d.progress.Steps >= reportInterval {
		d.progress.Steps, d.progress.Workgroups = d.steps, uint64(d.groups[0])*uint64(d.groups[1])*uint64(d.groups[2])
		d.launch.Progress(d.progress)
	}
}

// runTurns gives each wave of a workgroup a turn.
func (d *dispatch) runTurns(g *workgroup) {
	progress := false
	for _, w := range g.waves {
		if w.state == asleep {
			w.state = running
		}
		if w.state != running {
			continue
		}
		d.current, progress = w, true
		left := cmp.Or(d.launch.MaxSteps, d.lastFinish+d.module.maxStall) - d.steps
		if left == 0 {
			raise(d.stepLimit(g))
		}
		w.advance(min(turn, left))
	}
	if !progress {
		d.current = g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.state == atBarrier })]
		raise(fmt.Errorf("%w: all %d waves wait, but only %d have signalled", ErrDeadlock, g.live, g.arrived))
	}
}

func (d *dispatch) stepLimit(g *workgroup) error {
	err := fmt.Errorf("%w after %d instructions", ErrStepLimit, d.steps)
	if d.launch.MaxSteps == 0 {
		err = fmt.Errorf("%w: no workgroup has finished in %d instructions", ErrStepLimit, d.module.maxStall)
	}
	if g.arrived > 0 {
		return fmt.Errorf("%w, while %d other waves wait at a barrier", err, g.arrived)
	}
	return err
}

// retire removes the finished workgroups and reports whether there were any.
func (d *dispatch) retire() bool {
	before := len(d.resident)
	d.resident = slices.DeleteFunc(d.resident, func(g *workgroup) bool {
		if g.live == 0 {
			d.spare = append(d.spare, g)
			d.progress.Finished++
		}
		return g.live == 0
	})
	return len(d.resident) < before
}

// admit starts workgroups until n are resident or none is left.
func (d *dispatch) admit(n int) {
	for len(d.resident) < n && d.nextID[2] < d.groups[2] {
		d.resident = append(d.resident, d.startGroup(d.nextID))
		for i := range d.nextID {
			if d.nextID[i]++; d.nextID[i] < d.groups[i] || i == 2 {
				break
			}
			d.nextID[i] = 0
		}
	}
}

func (d *dispatch) startGroup(id [3]uint32) *workgroup {
	if len(d.spare) == 0 {
		d.spare = append(d.spare, d.newGroup())
	}
	g := d.spare[len(d.spare)-1]
	d.spare = d.spare[:len(d.spare)-1]
	*g = workgroup{id: id, waves: g.waves, lds: g.lds}
	for i, block := range d.launch.Block {
		g.size[i] = min(block, d.launch.Grid[i]-id[i]*block)
	}
	g.live = d.wavesIn(g.size)
	g.waves = g.waves[:g.live]
	d.module.garbage.fill(g.lds)
	for i, w := range g.waves {
		w.start(g, i)
	}
	d.stats.Waves += uint64(g.live)
	return g
}

func (d *dispatch) newGroup() *workgroup {
	g := &workgroup{lds: make([]byte, d.hardwareLDS()), waves: make([]*wave, d.wavesIn(d.launch.Block))}
	regs := d.vgprs + d.agprs
	for i := range g.waves {
		g.waves[i] = &wave{dispatch: d, v: make([]lanes, regs), loads: scoreboard{pending: make([]pendingLoad, int(isa.V0)+regs)}}
	}
	return g
}

func (w *wave) signalBarrier() {
	g := w.group
	if w.signalled > g.phase {
		raisef("the wave signals the barrier twice")
	}
	w.signalled = g.phase + 1
	g.arrived++
	g.releaseBarrier()
}

func (w *wave) awaitBarrier() {
	// A lone wave has no barrier. A wait without a signal never ends.
	if g := w.group; len(g.waves) > 1 && (w.signalled == 0 || w.signalled > g.phase) {
		w.state = atBarrier
	} else {
		w.signalled = 0
	}
}

// end finishes the wave. A barrier does not wait for waves that have ended.
func (w *wave) end(*op) {
	g := w.group
	w.state = ended
	g.live--
	if w.signalled > g.phase {
		g.arrived--
	}
	g.releaseBarrier()
}

func (g *workgroup) releaseBarrier() {
	if g.arrived < g.live {
		return
	}
	g.arrived = 0
	g.phase++
	for _, w := range g.waves {
		if w.state == atBarrier {
			w.state, w.signalled = running, 0
		}
	}
}

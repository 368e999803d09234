package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Uses of uninitialised LDS and scratch are found by differential execution.
// Each has a second copy that starts as zeros, not garbage, and gets the same
// stores. When a wave first loads bytes in which the two differ, it gets a twin
// that takes them from the copy, and then runs the same instructions. If the two
// ever branch, address memory or store to global memory differently, the
// uninitialised bytes decided that. So a select that drops them, or a mask that
// clears them, is no use, and no instruction needs a rule of its own.

// undefinedState is a wave's part in that.
type undefinedState struct {
	twin          *wave // kept, or nil
	kept          wave
	readUndefined bool // the running instruction has, and there is no twin yet
	zeroedScratch []byte
	sources       [maxLanes]undefinedLoad // each lane's last
	latest        undefinedLoad
	// These sum up what the running instruction has done in each lane: [0] for the wave and [1] for its twin.
	addresses, stored [2]lanes
	sumsUp            bool
}

type undefinedLoad struct {
	pc, addr uint64
	lane     int
	space    space
}

func (w *wave) isTwin() bool { return w.real != nil }

func (w *wave) zeroed(s space) []byte {
	return choose(s == localSpace, w.group.checks.zeroedLDS, w.checks.zeroedScratch)
}

func (w *wave) zeroScratch(lanes uint64) {
	c := w.checks
	c.zeroedScratch = resized(c.zeroedScratch, len(w.scratch))
	for lane := range simd.Each(lanes) {
		clear(c.zeroedScratch[uint64(lane)*w.Scratch:][:w.Scratch])
	}
}

// followUndefined keeps the zeroed copy up to date, and looks at what a load will get.
func (w *wave) followUndefined(o *op, win *window, stored []lanes) {
	c, zeroed := w.checks, w.zeroed(win.space)
	switch {
	case w.group.checks.undefinedUse != nil:
	case c.twin != nil:
		if w.digest(win, nil); stored == nil {
			w.noteUndefined(o, win, zeroed)
		}
	case stored != nil:
		win.Store(zeroed)
	default:
		w.noteUndefined(o, win, zeroed)
	}
}

func (w *wave) noteUndefined(o *op, win *window, zeroed []byte) {
	c := w.checks
	undefined := win.Differ(win.data, zeroed, &w.bench.compared)
	if undefined == win.Lanes {
		w.group.checks.notePadding(win, zeroed)
	}
	for lane := range simd.Each(undefined) {
		if !c.readUndefined && c.twin == nil {
			c.readUndefined, c.sources = true, [maxLanes]undefinedLoad{}
		}
		at := win.Offset(lane)
		for win.data[at] == zeroed[at] {
			at++
		}
		c.latest = undefinedLoad{o.pc, at - choose(win.space == privateSpace, uint64(lane)*w.Scratch, 0), int(lane), win.space}
		c.sources[lane] = c.latest
	}
}

// runChecked runs an instruction that the checkers have a part in.
func (w *wave) runChecked(o *op) {
	c := w.checks
	o.fence.apply(c.thread)
	if o.served { // the service sees the wave's registers alone
		c.twin = nil
	}
	if c.twin != nil {
		w.runWithTwin(o)
		return
	}
	// A twin would need the registers as they are now, and the load may overwrite its own operands.
	var saved []lanes
	if dst := o.Dst[0]; o.unit != scalarMemoryUnit && slices.ContainsFunc(o.Src[:], dst.Overlaps) {
		saved = append(w.bench.saved[:0], w.registers(dst.Reg, int(dst.N))...)
	}
	if o.run(w, o); c.readUndefined {
		c.twin, c.readUndefined = w.newTwin(), false
		if saved != nil {
			copy(c.twin.registers(o.Dst[0].Reg, len(saved)), saved)
		}
		w.runOnTwin(o, w.next)
	}
}

func (w *wave) newTwin() *wave {
	t := &w.checks.kept
	t.worker, t.allLanes, t.file = w.worker, w.allLanes, append(t.file[:0], w.file...)
	t.v = t.file[firstVGPR:]
	t.real, t.group, t.index, t.lds, t.usesScratch = w, w.group, w.index, w.group.checks.zeroedLDS, math.MaxUint64
	t.S, t.SCC, t.mode, t.flatScratch = w.S, w.SCC, w.mode, w.flatScratch
	return t
}

func (w *wave) runWithTwin(o *op) {
	c, t, next := w.checks, w.checks.twin, w.next
	accesses := o.unit == ldsUnit || o.unit == vectorMemoryUnit || o.unit == scalarMemoryUnit
	if a := o.access; o.unit == ldsUnit && a != nil && a.vaddr.N == 1 && w.vector(a.vaddr.Reg).SameUpTo(t.vector(a.vaddr.Reg), w.waveSize) {
		accesses = false // that register is all that could differ
	}
	if c.sumsUp = accesses; accesses {
		c.addresses, c.stored = [2]lanes{}, [2]lanes{}
	}
	o.run(w, o)
	if o.unit == otherUnit || o.unit == hintUnit { // these compute nothing from registers
		t.mode, t.S[isa.M0] = w.mode, choose(o.Op.Is(isa.WritesM0), w.S[isa.M0], t.S[isa.M0])
		t.SCC = choose(o.Op.Is(isa.WritesSCC), w.SCC, t.SCC)
		return
	}
	switch faulted := w.runOnTwin(o, next); {
	case faulted:
		w.reportUndefined(o, 1<<max(t.lane, 0), "an address")
	case accesses && c.addresses[0] != c.addresses[1]:
		w.reportUndefined(o, differing(&c.addresses), "an address")
	case accesses && c.stored[0] != c.stored[1]:
		w.reportUndefined(o, differing(&c.stored), "a store to global memory")
	case t.exec() != w.exec():
		w.reportUndefined(o, t.exec()^w.exec(), "a branch")
	case o.unit == branchUnit && cmp.Or(t.next, o.next) != cmp.Or(w.next, o.next):
		w.reportUndefined(o, w.exec(), "a branch")
	}
}

func (w *wave) runFusedOnTwin(s *superinstruction) {
	t := w.checks.twin
	if s.run(t); t.exec() != w.exec() {
		w.reportUndefined(w.at(s.last), t.exec()^w.exec(), "a branch")
	}
}

func (w *wave) runOnTwin(o *op, next *op) (faulted bool) {
	defer fault.Catch(func(error) { faulted = true })
	t := w.checks.twin
	t.op, t.next, t.lane, t.scratch = w.op, next, -1, w.checks.zeroedScratch
	o.run(t, o)
	return false
}

func differing(pair *[2]lanes) (mask uint64) {
	for lane := range maxLanes {
		mask |= uint64(bit(pair[0][lane] != pair[1][lane])) << lane
	}
	return mask
}

// sums returns where the wave or the twin adds up its accesses.
func (w *wave) sums() (addresses, stored *lanes) {
	c, side := cmp.Or(w.real, w).checks, bit(w.isTwin())
	return &c.addresses[side], &c.stored[side]
}

func mix(sum *uint32, v uint64) { *sum = (*sum+1)*0x01000193 ^ uint32(v) ^ uint32(v>>32)*0x9e3779b1 }

func (w *wave) digest(win *window, stored []lanes) {
	if !cmp.Or(w.real, w).checks.sumsUp {
		return
	}
	addresses, values := w.sums()
	var base uint64
	if win.view != nil {
		base = win.view.Addr
	}
	used, padding := uint64(1)<<(8*min(win.Size, 4))-1, w.group.checks.padding
	for lane := range simd.Each(win.Lanes) {
		mix(&addresses[lane], base+win.Offset(lane))
		for i := range stored {
			mix(&values[lane], uint64(padding.cleared(stored[i][lane]))&used)
		}
	}
}

func (w *wave) digestOperands(o *op, win *window) {
	_, values := w.sums()
	for lane := range simd.Each(win.Lanes) {
		for i := range o.access.data {
			mix(&values[lane], o.access.data[i].bits(w, int(lane)))
		}
	}
}

// copyResult gives a twin what the wave's atomic returned from global memory.
func (w *wave) copyResult(o *op, win *window) {
	for i := range isa.Reg(choose(o.Dst[0].Kind == isa.Register, win.Size/4, 0)) {
		for lane := range simd.Each(win.Lanes) {
			w.vector(o.Dst[0].Reg + i)[lane] = w.real.vector(o.Dst[0].Reg + i)[lane]
		}
	}
}

func (w *wave) reportUndefined(o *op, lanes uint64, use string) {
	c, lane := w.checks, simd.First(lanes)
	load := choose(c.sources[lane].space != nowhere, c.sources[lane], c.latest)
	where := fmt.Sprintf("address %d of private memory", load.addr)
	if load.space == localSpace {
		where = w.describeLDS(load.addr)
	}
	f := w.faultAt(o.pc, lane, fmt.Errorf("%w reaches %s", fault.ErrUninitialised, use))
	f.Earlier = w.faultAt(load.pc, load.lane, fmt.Errorf("the last load of bytes that nothing had written was from %s", where))
	w.group.checks.undefinedUse = f
	for _, other := range w.group.waves {
		other.checks.twin = nil
	}
}

package sched

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
)

// lister is a top-down list scheduler (Gibbons and Muchnick, 1986) that hides
// latencies without passing a limit on register pressure.
//
// It starts from the order for few registers, the baseline. A unit's deadline is
// when it must issue for the baseline to run without a stall. At each step the
// ready unit with the earliest deadline that would not stall goes next:
//
//	baseline     deadline     result
//	a = load        -39       a = load
//	b = a + 1         1       c = load      in the shadow of the first
//	c = load        -37       b = a + 1
//	d = c * b         6       d = c * b
//
// Issuing a unit early raises the pressure from here to its place in the baseline.
// A profile of the pressure along the rest of the baseline tells whether that fits,
// so no choice can force a spill later, as it can in a greedy list scheduler.
type lister struct {
	*graph
	model *target.Timings
	// limit is the pressure that loads and matrix work may reach, and peak the most
	// VGPRs that any region has needed so far.
	limit pressure
	peak  int32
	// earned is the most that the baseline or an early load has needed. Arithmetic may rise
	// within that: its stalls are short, and other waves fill them.
	earned  int32
	starved bool // a load of the last region found no room to issue early

	now      int32
	pipeFree [target.NumPipes]int32

	region   *region
	live     pressure
	baseline []int32
	head     int   // the first unit of the baseline that is not placed
	stall    int32 // how long that would wait
	profiles [2]dense.Profile
	nearest  [2]obstacle // the last that this step has met, which stands in the way of later units too
	// earlierReader links the uses of each value, backwards through the baseline.
	earlierReader []reader
	keys          []int64 // to sort by deadline and position
	byDeadline    []int32
	ready         dense.Set[int32] // indexed like byDeadline
}

// An obstacle is a rise in pressure before a position in the baseline.
type obstacle struct{ position, rise int32 }

// A reader is a unit, and where graph.regs has its use of a value.
type reader struct{ unit, use int32 }

const (
	// window is how many ready units are considered at each step.
	window = 24
	// eagerness stretches the latency of loads that matrix instructions wait for.
	// Memory is slower than the model when every wave of a tile reads at once.
	eagerness = 2
	// longestALU is the stall beyond which the baseline must be waiting for memory.
	longestALU = 11
	// operandReserve is the VGPRs that prefetches leave for loads from LDS.
	operandReserve = 16
)

// run reorders the region, whose order is its baseline.
func (l *lister) run(r *region) {
	l.region, l.live, l.head = r, r.entry, 0
	l.baseline = append(dense.Emptied(l.baseline, len(l.orderOf(r))), l.orderOf(r)...)
	l.buildProfiles()
	l.setDeadlines()
	l.starved = false
	l.ready.Reset(len(l.baseline), false)
	for _, u := range l.baseline {
		if l.units[u].waiting == 0 {
			l.release(u)
		}
	}
	for i := range l.baseline {
		u := l.choose()
		l.orderOf(r)[i] = u
		l.place(u)
	}
}

// buildProfiles finds what each unit adds to the pressure in the baseline.
func (l *lister) buildProfiles() {
	for i, u := range l.baseline {
		unit := &l.units[u]
		unit.placed, unit.position, unit.waiting = false, int32(i), int32(len(l.predsOf(u)))
		for use := unit.uses; use < unit.defs; use++ {
			v := &l.values[l.regs[use]]
			if v.readers++; v.readers == 1 {
				v.lastReader.unit = noUnit
			}
			l.earlierReader[use], v.lastReader = v.lastReader, reader{u, use}
		}
	}
	// A unit has two steps of the VGPR profile: up to its surge, and down from it.
	scalars, vectors := l.profiles[mir.SGPR].Reset(len(l.baseline)), l.profiles[mir.VGPR].Reset(2*len(l.baseline))
	for i, u := range l.baseline {
		var change pressure
		for _, reg := range l.usesOf(u) {
			if v := &l.values[reg]; v.lastReader.unit == u && !v.outlives(l.region) {
				change[v.bank]--
			}
		}
		for _, reg := range l.defsOf(u) {
			if v := &l.values[reg]; v.readers > 0 || v.outlives(l.region) {
				change[v.bank]++
			}
		}
		unit := &l.units[u]
		unit.change = [2]int8{int8(change[0]), int8(change[1])}
		scalars[i], vectors[2*i], vectors[2*i+1] = change[mir.SGPR], unit.surge(), change[mir.VGPR]-unit.surge()
	}
}

// setDeadlines works back from the units' times in a baseline without stalls. Where
// there are matrix instructions only they have such a time, as they bound the
// region's speed. The rest is due when they need it, or at the end.
func (l *lister) setDeadlines() {
	var end, matrixFree int32
	for _, u := range l.baseline {
		unit := &l.units[u]
		unit.deadline, unit.feedsLoad = end, unit.kind.isLoad()
		end += unit.slots()
		if unit.pipe == target.MatrixPipe {
			unit.deadline, matrixFree = matrixFree, matrixFree+int32(unit.timing.Busy)
		} else if l.region.hasMatrix {
			unit.deadline = math.MaxInt32
		}
	}
	end = max(end, matrixFree)
	l.spread(matrixFree)
	for _, u := range slices.Backward(l.baseline) {
		unit := &l.units[u]
		unit.deadline = min(unit.deadline, end)
		if unit.kind.isLoad() { // a later region may need it at once
			unit.deadline = min(unit.deadline, end-l.lead(unit, int32(unit.timing.Latency)))
		}
		for _, p := range l.predsOf(u) {
			pred := &l.units[p]
			pred.deadline = min(pred.deadline, unit.deadline-1)
			pred.feedsLoad = pred.feedsLoad || unit.feedsLoad && pred.kind == pure && pred.pipe != target.MatrixPipe
		}
		l.forProducers(u, func(p int32, latency int32) {
			if pred := &l.units[p]; p >= l.region.units.from {
				pred.deadline = min(pred.deadline, unit.deadline-l.lead(pred, latency))
			}
		})
	}
	l.keys = dense.Emptied(l.keys, len(l.baseline))
	for i, u := range l.baseline {
		l.keys = append(l.keys, int64(l.units[u].deadline)<<32|int64(i))
	}
	slices.Sort(l.keys)
	l.byDeadline = dense.Emptied(l.byDeadline, len(l.baseline))
	for rank, key := range l.keys {
		u := l.baseline[int32(key)]
		l.units[u].rank, l.byDeadline = int32(rank), append(l.byDeadline, u)
	}
}

// spread makes the units that iglp.opt names due at even steps through the matrix work.
func (l *lister) spread(duration int32) {
	if l.region.spreads == 0 || !l.region.hasMatrix {
		return
	}
	members := slices.DeleteFunc(slices.Clone(l.baseline), func(u int32) bool { return !l.units[u].class().isIn(l.region.spreads) })
	for i, u := range members {
		l.units[u].deadline = int32(int(duration) * i / len(members))
	}
}

// lead returns how long before its reader a unit should issue.
func (l *lister) lead(u *unit, latency int32) int32 {
	if u.kind.isLoad() && l.region.hasMatrix {
		return eagerness * latency
	}
	return latency
}

// forProducers visits the units whose results u waits for, each with its latency.
func (l *lister) forProducers(u int32, visit func(p, latency int32)) {
	unit, last := &l.units[u], int32(noUnit)
	for _, reg := range l.usesOf(u) {
		p := l.values[reg].unit
		if p == last || p == noUnit {
			continue
		}
		switch pred := &l.units[p]; {
		case pred.pipe == target.MatrixPipe && unit.pipe == target.MatrixPipe && reg == unit.overwrites:
			visit(p, int32(pred.timing.Busy)) // the accumulator is forwarded
		case pred.pipe == target.VectorPipe && unit.needsForwarding:
			visit(p, int32(l.model.Forward))
		default:
			visit(p, int32(pred.timing.Latency))
		}
		last = p
	}
	if !unit.drains {
		return
	}
	for _, p := range l.predsOf(u) {
		if pred := &l.units[p]; pred.kind.isLoad() {
			visit(p, int32(pred.timing.Latency))
		}
	}
}

// release makes ready a unit whose predecessors are all placed.
func (l *lister) release(u int32) {
	earliest := int32(0)
	l.forProducers(u, func(p, latency int32) { earliest = max(earliest, l.units[p].time+latency) })
	l.units[u].time = earliest
	l.ready.Add(l.units[u].rank)
}

// start returns when a ready unit could issue.
func (l *lister) start(u *unit) int32 {
	start := max(l.now, u.time, l.pipeFree[u.pipe])
	if u.isPacked && l.model.PackedBlocksMatrix {
		return max(start, l.pipeFree[target.MatrixPipe])
	}
	return start
}

func (l *lister) choose() int32 {
	for l.units[l.baseline[l.head]].placed {
		l.head++
	}
	best := l.baseline[l.head] // which is ready, and fits
	bestStart := l.start(&l.units[best])
	l.stall, l.nearest = bestStart-l.now, [2]obstacle{}
	for n, rank := 0, l.ready.Next(0); n < window && rank >= 0; n, rank = n+1, l.ready.Next(rank+1) {
		u := l.byDeadline[rank]
		if bestStart == l.now && rank >= l.units[best].rank {
			break
		}
		unit := &l.units[u]
		if start := l.start(unit); (start < bestStart || start == bestStart && rank < l.units[best].rank) && l.mayRise(u) {
			best, bestStart = u, start
		}
	}
	return best
}

// mayRise reports whether u can issue ahead of the units before it in the baseline.
func (l *lister) mayRise(u int32) bool {
	unit := &l.units[u]
	if unit.follows != noUnit && !l.units[unit.follows].placed || l.wouldCopy(u) {
		return false
	}
	limit := l.limit
	switch {
	case unit.kind == vectorLoad && l.region.hasMatrix:
		limit[mir.VGPR] -= operandReserve
	case !l.region.hasMatrix && !unit.kind.isLoad() && (!unit.feedsLoad || l.stall <= longestALU):
		limit[mir.VGPR] = min(limit[mir.VGPR], l.earned)
	}
	if unit.isEarly && l.live[mir.VGPR]+unit.surge() > limit[mir.VGPR] {
		return false
	}
	for bank, growth := range l.growthAbove(l.region, u) {
		if growth > 0 && l.exceeds(bank, unit.position, limit[bank]-l.live[bank]-growth) {
			l.starved = l.starved || unit.kind.isLoad()
			return false
		}
	}
	return true
}

// exceeds reports whether the baseline's pressure rises by more than room between its head and a position.
func (l *lister) exceeds(bank int, position, room int32) bool {
	known := &l.nearest[bank]
	if room < 0 || position >= known.position && known.rise > room {
		return true
	}
	rise := l.profiles[bank].Rise(l.head<<bank, int(position)<<bank)
	if rise > room {
		*known = obstacle{position, rise}
	}
	return rise > room
}

// wouldCopy reports whether u belongs in the register of a value that others have yet to read.
func (l *lister) wouldCopy(u int32) bool {
	old := l.units[u].overwrites
	readers := l.values[old].readers
	return readers > 1 || readers == 1 && !slices.Contains(l.usesOf(u), old)
}

func (l *lister) place(u int32) {
	unit := &l.units[u]
	if int(unit.position) != l.head {
		l.leaveBaseline(u)
	}
	l.live = l.live.plus(l.placeAbove(l.region, u))
	if l.peak = max(l.peak, l.live[mir.VGPR]); unit.kind.isLoad() {
		l.earned = max(l.earned, l.live[mir.VGPR])
	}
	l.ready.Remove(unit.rank)
	unit.time = l.start(unit) + max(unit.slots()-1, 0)
	l.now = unit.time + min(unit.slots(), 1)
	l.pipeFree[unit.pipe] = unit.time + int32(unit.timing.Busy)
	for _, succ := range l.succs.Of(int(u)) {
		if l.units[succ].waiting--; l.units[succ].waiting == 0 {
			l.release(succ)
		}
	}
}

// leaveBaseline takes a unit that issues early out of the profiles. A value that
// it was the last to read now dies at the reader before.
func (l *lister) leaveBaseline(u int32) {
	if unit := &l.units[u]; unit.isEarly {
		l.profiles[mir.VGPR].Add(2*int(unit.position), 2*int(unit.position)+1, -unit.surge())
	}
	l.adjust(u, mir.SGPR, -l.units[u].change[mir.SGPR])
	l.adjust(u, mir.VGPR, -l.units[u].change[mir.VGPR])
	for _, reg := range l.usesOf(u) {
		v := &l.values[reg]
		if v.lastReader.unit != u || v.readers == 1 || v.outlives(l.region) {
			continue
		}
		for v.lastReader.unit == u || l.units[v.lastReader.unit].placed {
			v.lastReader = l.earlierReader[v.lastReader.use]
		}
		l.adjust(v.lastReader.unit, v.bank, -1)
	}
}

func (l *lister) adjust(u int32, bank mir.Bank, amount int8) {
	if amount != 0 {
		l.units[u].change[bank] += amount
		l.profiles[bank].AddFrom(int(l.units[u].position)<<bank+int(bank), int32(amount))
	}
}

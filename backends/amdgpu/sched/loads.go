package sched

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

// batcher issues loads together, so that one trip to memory serves them all.
//
// At each load it looks ahead for others that need no result of the batch, and
// takes them up with the arithmetic that makes their addresses.
type batcher struct {
	out []int32
	// profile holds the VGPR pressure after each unit of out.
	profile []int32
	batch   []int32
	slice   []int32
	stack   []int32
	// A unit's stamp is epoch once it is known to need a load of the batch.
	epoch int32
}

const (
	lookAhead = 400 // units
	maxBatch  = 32  // loads
	maxSlice  = 24  // units that make an address
	maxClause = 8   // loads whose addresses are made before the first is issued
	maxSlide  = 48  // units that a batch rises by, to hide its latency
)

func (k kind) isLoad() bool { return k >= vectorLoad }

// batchLoads returns the most VGPRs that the region then needs, or zero if it has no loads.
func (s *Scheduler) batchLoads(r *region) int32 {
	if !slices.ContainsFunc(s.units[r.units.from:r.units.to], func(u unit) bool { return u.kind.isLoad() }) {
		return 0
	}
	s.startAbove(r)
	s.out, s.profile = s.orderOf(r)[:0], s.profile[:0]
	for i, u := range s.given {
		switch unit := &s.units[u]; {
		case unit.placed:
		case unit.kind.isLoad():
			start := len(s.out)
			s.gather(r, s.given[i:min(i+lookAhead, len(s.given))])
			s.formClauses(start)
			s.slide(start)
		default:
			s.issue(r, u)
		}
	}
	return slices.Max(s.profile)
}

func (s *Scheduler) issue(r *region, u int32) {
	s.placeAbove(r, u)
	s.out, s.profile = append(s.out, u), append(s.profile, s.live[mir.VGPR])
}

func (u *unit) growth() pressure { return pressure{int32(u.change[0]), int32(u.change[1])} }

// gather issues the load that ahead starts with, and the others that can go with it.
func (s *Scheduler) gather(r *region, ahead []int32) {
	s.epoch++
	s.issue(r, ahead[0])
	s.units[ahead[0]].stamp = s.epoch
	// The pressure that the order would reach by here, and the most on the way.
	running, peak := s.live, s.live
	loads := 1
	for _, u := range ahead[1:] {
		unit := &s.units[u]
		if unit.placed {
			continue
		}
		if unit.kind.isLoad() && joinsBatch(s.units[ahead[0]].kind, unit.kind) && s.findSlice(u) {
			cost := s.costOfSlice()
			if !fits(peak, cost, s.limit) && unit.kind != scalarLoad {
				return
			}
			if fits(peak, cost, s.limit) {
				for _, member := range s.slice {
					s.issue(r, member)
				}
				unit.stamp, peak, running = s.epoch, peak.plus(cost), running.plus(unit.growth())
				if loads++; loads == maxBatch {
					return
				}
				continue
			}
		}
		running = running.plus(unit.growth())
		peak = peak.max(running)
	}
}

// joinsBatch reports whether a load should rise into the batch that first
// starts. Each kind has its own counter, but scalar loads cost no VGPRs to wait for.
func joinsBatch(first, other kind) bool { return first == other || first == scalarLoad }

// findSlice lists, in an order that they can run in, load and the units that
// must come before it. It fails if they are many, or any but pure.
func (s *Scheduler) findSlice(load int32) bool {
	s.slice, s.stack = s.slice[:0], append(s.stack[:0], load)
	for len(s.stack) > 0 {
		u := s.stack[len(s.stack)-1]
		next, blocked := int32(noUnit), len(s.stack)+len(s.slice) > maxSlice
		for _, p := range s.predsOf(u) {
			pred := &s.units[p]
			blocked = blocked || pred.stamp == s.epoch || !pred.placed && pred.kind != pure
			if !pred.placed && !slices.Contains(s.slice, p) {
				next = p
			}
		}
		switch {
		case blocked:
			for _, u := range s.stack {
				s.units[u].stamp = s.epoch
			}
			return false
		case next != noUnit:
			s.stack = append(s.stack, next)
		default:
			s.slice, s.stack = append(s.slice, u), s.stack[:len(s.stack)-1]
		}
	}
	slices.Sort(s.slice)
	return true
}

// costOfSlice returns the most that taking the slice up adds to the pressure
// at any unit that it passes.
func (s *Scheduler) costOfSlice() (cost pressure) {
	var sum pressure
	for _, u := range slices.Backward(s.slice) {
		sum = sum.plus(s.units[u].growth())
		cost = cost.max(sum)
	}
	return cost
}

// formClauses moves the arithmetic within the batch at out[start:] up, so
// that its loads come in unbroken runs.
func (s *Scheduler) formClauses(start int) {
	run, loads := start, 0 // where the run of loads starts, and its length
	for i := start; i < len(s.out); i++ {
		u := s.out[i]
		if s.units[u].kind.isLoad() {
			if loads++; loads == maxClause {
				run, loads = i+1, 0
			}
			continue
		}
		copy(s.out[run+1:], s.out[run:i])
		s.out[run] = u
		run++
	}
}

// slide takes the batch at out[start:] up past the arithmetic that it does
// not need, as far as that takes no more registers than the batch itself.
func (s *Scheduler) slide(start int) {
	if start == 0 {
		return
	}
	s.epoch++
	batch := s.out[start:]
	for _, u := range batch {
		for _, p := range s.predsOf(u) {
			s.units[p].stamp = s.epoch
		}
	}
	to := start
	for to > max(start-maxSlide, 1) && s.profile[to-2] <= s.profile[start-1] {
		if above := &s.units[s.out[to-1]]; above.stamp == s.epoch || above.kind != pure {
			break
		}
		to--
	}
	s.batch = append(s.batch[:0], batch...)
	copy(s.out[to+len(batch):], s.out[to:start])
	copy(s.out[to:], s.batch)
}

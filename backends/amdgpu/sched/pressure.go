package sched

import (
	"math"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// orderer puts units in an order that needs few registers: the baseline.
//
// Its two passes keep the order that they are given, but for moves that cannot
// raise the number of VGPRs anywhere. Where that leaves many, it also tries a
// greedy bottom-up order (Goodman and Hsu's CSR, 1988). That takes the products of
// a tile slice by slice, so that few factors are live at once.
type orderer struct {
	*graph
	given, kept []int32
	ready       heap
	watches     []watch
	live        pressure
	sgprs       int32 // the most that may be live
	isGreedy    bool
}

// run orders the region, and returns its highest pressure. It leaves alone
// one that stays well below the VGPRs that other regions have needed.
func (s *orderer) run(r *region, needed int32) pressure {
	const margin = 6
	if given := s.givenPeak(r); !r.hasMatrix && given[mir.VGPR]+margin <= needed && given[mir.SGPR] <= s.sgprs {
		for u := r.units.from; u < r.units.to; u++ {
			s.order[u] = u
		}
		return given
	}
	s.isGreedy = false
	s.sink(r)
	peak := s.raise(r)
	if int(peak[mir.VGPR]) <= min(s.f.Target.MostVGPRsLike(0), s.f.MaxVGPRs) && !r.hasMatrix {
		return peak
	}
	s.isGreedy, s.kept = true, append(s.kept[:0], s.orderOf(r)...)
	s.sink(r)
	if greedy := s.raise(r); greedy[mir.VGPR] < peak[mir.VGPR] && greedy[mir.SGPR] <= max(peak[mir.SGPR], s.sgprs) {
		return greedy
	}
	copy(s.orderOf(r), s.kept)
	return peak
}

// givenPeak returns the highest pressure in the order of selection.
func (s *orderer) givenPeak(r *region) (peak pressure) {
	for _, p := range s.pressures[r.units.from : r.units.to+1] {
		peak = peak.max(p)
	}
	return peak
}

// watch is a unit to look at again when a value's life changes.
type watch struct{ unit, next int32 }

func (s *orderer) watch(v *value, u int32) {
	s.watches = append(dense.Roomy(s.watches), watch{u, v.watchers})
	v.watchers = int32(len(s.watches) - 1)
}

// sink goes from the bottom up, and takes each unit down to its first use if
// its sources then take no more registers than its results did.
func (s *orderer) sink(r *region) {
	s.watches, s.live = append(s.watches[:0], watch{}), s.pressures[r.units.to]
	for u := r.units.from; u < r.units.to; u++ {
		s.units[u].waiting, s.units[u].placed = int32(len(s.succs.Of(int(u)))), false
		for _, reg := range s.regs[s.units[u].uses:s.units[u].end] {
			v := &s.values[reg]
			v.live, v.watchers = v.outlives(r), 0
		}
	}
	for u := r.units.from; u < r.units.to; u++ {
		if s.units[u].waiting == 0 {
			s.offerToSink(u, true)
		}
	}
	order, latest := s.orderOf(r), r.units.to-1
	for i := len(order) - 1; i >= 0; i-- {
		for s.units[latest].placed {
			latest--
		}
		u := latest
		for len(s.ready) > 0 {
			if candidate := int32(s.ready.pop()); !s.units[candidate].placed {
				u = candidate
				break
			}
		}
		order[i] = u
		s.placeBelow(u)
	}
	s.ready = s.ready[:0]
}

// offerToSink takes a unit whose users are all placed.
func (s *orderer) offerToSink(u int32, isNew bool) {
	var sum tally
	for _, reg := range s.defsOf(u) {
		if v := &s.values[reg]; v.live {
			sum -= one(v.bank)
		}
	}
	for _, reg := range s.usesOf(u) {
		if v := &s.values[reg]; !v.live {
			sum += one(v.bank)
		}
	}
	growth := sum.pressure()
	if s.isWorthSinking(u, growth) {
		s.ready.push(math.MaxInt32<<32 | int64(u))
		return
	}
	if s.isGreedy {
		s.ready.push(s.greedyPriority(u, growth)<<32 | int64(u))
	}
	if !isNew {
		return
	}
	for _, reg := range s.usesOf(u) {
		if v := &s.values[reg]; !v.live {
			s.watch(v, u)
		}
	}
}

// greedyPriority keeps a unit between its barriers, and there prefers the least growth.
func (s *orderer) greedyPriority(u int32, growth pressure) int64 {
	const steps = 1 << 8
	unit := &s.units[u]
	if u > 0 && s.units[u-1].phase < unit.phase { // the barrier itself
		return int64(unit.phase) * steps
	}
	return int64(unit.phase)*steps + int64(steps/2-min(growth[mir.VGPR], steps/2-1))
}

func (s *orderer) isWorthSinking(u int32, growth pressure) bool {
	switch {
	case s.units[u].kind == effect || growth[mir.VGPR] > 0:
		return false
	case growth[mir.SGPR] <= 0:
		return true
	}
	return growth[mir.VGPR] < 0 && s.live[mir.SGPR] < s.sgprs
}

func (s *orderer) placeBelow(u int32) {
	s.units[u].placed = true
	for _, reg := range s.defsOf(u) {
		if v := &s.values[reg]; v.live {
			s.live[v.bank]--
		}
	}
	for _, reg := range s.usesOf(u) {
		v := &s.values[reg]
		if v.live {
			continue
		}
		v.live = true
		s.live[v.bank]++
		for w := v.watchers; w != 0; w = s.watches[w].next {
			if watcher := s.watches[w].unit; !s.units[watcher].placed {
				s.offerToSink(watcher, false)
			}
		}
	}
	for _, p := range s.predsOf(u) {
		if s.units[p].waiting--; s.units[p].waiting == 0 {
			s.offerToSink(p, true)
		}
	}
}

// startAbove prepares a pass from the top down over the order so far.
func (s *orderer) startAbove(r *region) {
	s.live, s.given = r.entry, append(s.given[:0], s.orderOf(r)...)
	for u := r.units.from; u < r.units.to; u++ {
		s.units[u].placed = false
		for _, reg := range s.usesOf(u) {
			s.values[reg].readers++
		}
	}
}

// raise goes from the top down, and takes up each unit that frees VGPRs as
// far as its sources allow. It returns the region's highest pressure.
func (s *orderer) raise(r *region) (peak pressure) {
	s.startAbove(r)
	s.watches = s.watches[:1]
	for _, u := range s.given {
		for _, reg := range s.usesOf(u) {
			s.values[reg].watchers = 0
		}
	}
	for _, u := range s.given {
		if s.units[u].waiting = int32(len(s.predsOf(u))); s.units[u].waiting == 0 {
			s.offerToRaise(r, u, true)
		}
	}
	order, given := s.orderOf(r), s.given
	peak = s.live
	for i := range order {
		for s.units[given[0]].placed {
			given = given[1:]
		}
		u := given[0]
		for len(s.ready) > 0 {
			if candidate := int32(-s.ready.pop()); !s.units[candidate].placed {
				u = candidate
				break
			}
		}
		peak[mir.VGPR] = max(peak[mir.VGPR], s.live[mir.VGPR]+s.units[u].surge())
		s.live = s.live.plus(s.placeAbove(r, u))
		order[i], peak = u, peak.max(s.live)
		s.wakeAbove(r, u)
	}
	s.ready = s.ready[:0]
	return peak
}

func (s *orderer) wakeAbove(r *region, u int32) {
	for _, reg := range s.usesOf(u) {
		v := &s.values[reg]
		for w := v.watchers; w != 0 && v.readers == 1; w = s.watches[w].next {
			if watcher := s.watches[w].unit; !s.units[watcher].placed {
				s.offerToRaise(r, watcher, false)
			}
		}
	}
	for _, succ := range s.succs.Of(int(u)) {
		if s.units[succ].waiting--; s.units[succ].waiting == 0 {
			s.offerToRaise(r, succ, true)
		}
	}
}

// offerToRaise takes a unit whose sources are all placed.
func (s *orderer) offerToRaise(r *region, u int32, isNew bool) {
	growth := s.growthAbove(r, u)
	if growth[mir.VGPR] < 0 && growth[mir.SGPR] <= 0 {
		s.ready.push(-int64(u))
		return
	}
	if !isNew {
		return
	}
	for _, reg := range s.usesOf(u) {
		if v := &s.values[reg]; v.readers > 1 && !v.outlives(r) {
			s.watch(v, u)
		}
	}
}

// heap yields its greatest number first.
type heap []int64

func (h *heap) push(x int64) {
	*h = append(*h, x)
	for s, i := *h, len(*h)-1; i > 0 && s[(i-1)/2] < x; i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], x
	}
}

func (h *heap) pop() int64 {
	top := (*h)[0]
	x := dense.Pop((*[]int64)(h))
	s, i := *h, 0
	for child := 1; child < len(s); child = 2*i + 1 {
		if child+1 < len(s) && s[child+1] > s[child] {
			child++
		}
		if s[child] <= x {
			break
		}
		s[i], i = s[child], child
	}
	if len(s) > 0 {
		s[i] = x
	}
	return top
}

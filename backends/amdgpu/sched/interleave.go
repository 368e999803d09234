package sched

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// delays holds how many instructions should come between a vector instruction
// and one that reads its result. On CDNA each that is missing is an s_nop, and
// on RDNA a stall.
type delays struct{ plain, mask, trans uint8 }

func delaysOn(g isa.Gen) delays {
	switch {
	case g.Has(feature.ForwardingHazards):
		return delays{mask: 2, trans: 1}
	case g.Has(feature.ManualWaitStates):
		return delays{}
	}
	return delays{plain: 3, trans: 4}
}

func (d delays) after(in *mir.Inst) uint8 {
	if in.IsPseudo() {
		return 0
	}
	switch info := in.Op.Info(); {
	case !info.Format.IsVALU():
		return 0
	case info.Flags&isa.Trans != 0:
		return d.trans
	case info.Dst[0].Class&isa.MayVGPR == 0:
		return d.mask
	}
	return d.plain
}

// fillWindow is how many units ahead may be taken to fill a delay.
const fillWindow = 24

// interleave fills the delays with arithmetic from further on, as long as the
// pressure stays within most. A unit's stamp is the time from which it can issue.
func (s *Scheduler) interleave(r *region, most pressure) {
	s.startAbove(r)
	for _, u := range s.given {
		s.units[u].waiting, s.units[u].stamp = int32(len(s.predsOf(u))), 0
	}
	order, given, now := s.orderOf(r), s.given, int32(0)
	for i := range order {
		if next := &s.units[given[0]]; next.stamp > now && next.kind == pure {
			if j := s.findFiller(r, given[:min(len(given), fillWindow)], now, most); j > 0 {
				u := given[j]
				copy(given[1:], given[:j])
				given[0] = u
			}
		}
		u := given[0]
		order[i], given = u, given[1:]
		s.placeAbove(r, u)
		unit := &s.units[u]
		now = max(now, unit.stamp) + unit.insts.to - unit.insts.from
		for _, succ := range s.succs.Of(int(u)) {
			s.units[succ].waiting--
			s.units[succ].stamp = max(s.units[succ].stamp, now+int32(unit.delay))
		}
		for _, p := range s.predsOf(u) {
			s.units[p].awaited = true
		}
	}
}

// findFiller returns the index of a unit that can issue now, or zero.
func (s *Scheduler) findFiller(r *region, ahead []int32, now int32, most pressure) int {
	running, peak, counted := s.live, s.live, 0
	for j, u := range ahead {
		if unit := &s.units[u]; unit.waiting != 0 || unit.stamp > now || unit.kind != pure || s.needsNewLoad(u) {
			continue
		}
		for ; counted < j; counted++ { // most searches find no candidate, and need no pressure
			running = running.plus(s.units[ahead[counted]].growth())
			peak = peak.max(running)
		}
		if fits(peak, s.growthAbove(r, u), most) {
			return j
		}
	}
	return 0
}

// fits reports whether what grows stays within most.
func fits(peak, growth, most pressure) bool {
	for bank, n := range growth {
		if n > 0 && peak[bank]+n > most[bank] {
			return false
		}
	}
	return true
}

// needsNewLoad reports whether u would be the first to wait for some load.
func (s *Scheduler) needsNewLoad(u int32) bool {
	for _, p := range s.predsOf(u) {
		if pred := &s.units[p]; pred.kind.isLoad() && !pred.awaited {
			return true
		}
	}
	return false
}

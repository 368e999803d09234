// Package sched orders the instructions of each block before allocation.
//
// It first orders them for few registers, which shows how many waves the function
// could keep on a SIMD at best, and then as the scheduling intrinsics ask. Last, a
// list scheduler spends the registers that those waves have to spare on hiding
// latencies: loads issue early, and other work overlaps matrix instructions.
package sched

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/dense"
)

// Scheduler holds buffers that are reused from function to function.
type Scheduler struct {
	graph
	builder builder
	orderer orderer
	grouper grouper
	lister  lister
}

// pressure counts the registers of each bank.
type pressure [2]int32

func (p pressure) plus(q pressure) pressure { return pressure{p[0] + q[0], p[1] + q[1]} }

func (p pressure) max(q pressure) pressure { return pressure{max(p[0], q[0]), max(p[1], q[1])} }

// A tally is a pressure in one word. Unlike an array, it stays in a register through a loop.
type tally int64

func one(bank mir.Bank) tally { return 1 << (32 * (bank & 1)) }

func (t tally) pressure() pressure { return pressure{int32(t), int32((t + 1<<31) >> 32)} }

// OrderForPressure reorders f for few registers alone.
func (s *Scheduler) OrderForPressure(f *mir.Func) {
	s.findBaselines(f)
	s.finish()
}

// finish puts the instructions in the order of their units.
func (s *Scheduler) finish() {
	for i := range s.regions {
		s.apply(&s.regions[i])
	}
	dense.Recycle(&s.units)
	dense.Recycle(&s.preds)
	dense.Recycle(&s.regs)
	dense.Recycle(&s.values)
	dense.Recycle(&s.order)
	dense.Recycle(&s.pressures)
	dense.Recycle(&s.lister.earlierReader)
	dense.Recycle(&s.lister.keys)
	dense.Recycle(&s.orderer.watches)
	s.succs.Recycle()
	s.lister.profiles[mir.SGPR].Recycle()
	s.lister.profiles[mir.VGPR].Recycle()
}

// findBaselines returns the most VGPRs that they need.
func (s *Scheduler) findBaselines(f *mir.Func) int32 {
	g := &s.graph
	s.f, s.builder.graph, s.orderer.graph, s.grouper.graph, s.lister.graph = f, g, g, g, g
	s.builder.build()
	// Some SGPRs go to the masks of package flow, and some are lost to alignment.
	s.orderer.sgprs = int32(f.MaxSGPRs * 3 / 4)
	s.order = dense.Zeroed(s.order, len(s.units))
	var peak pressure
	for i := range s.regions {
		r := &s.regions[i]
		if peak = peak.max(s.orderer.run(r, peak[mir.VGPR])); r.hasHints {
			s.grouper.run(r)
		}
	}
	f.Peak, f.ScalarPeak = int(peak[mir.VGPR]), int(peak[mir.SGPR])
	return peak[mir.VGPR]
}

// Run reorders f, which is on the per-lane graph and has no registers yet. It
// hides no latency with the last slack VGPRs of the budget, and none at all if
// isPremature says so, once f has the peaks of the order for few registers.
func (s *Scheduler) Run(f *mir.Func, slack int, isPremature func() bool) {
	needed := s.findBaselines(f)
	if isPremature != nil && isPremature() {
		s.finish()
		return
	}
	s.lister.model, s.lister.earlierReader = f.Target.Timings(), dense.Zeroed(s.lister.earlierReader, len(s.regs))
	most := s.affordable(needed, slack)
	if slices.ContainsFunc(s.regions, s.isMatrixLoop) {
		most = s.tradeWaves(needed, most, slack)
	}
	s.list(needed, most, false)
	s.finish()
	f.Peak = int(s.lister.peak)
}

func (s *Scheduler) isInLoop(r *region) bool { return s.f.Blocks[r.block].Depth > 0 }

func (s *Scheduler) isMatrixLoop(r region) bool { return r.hasMatrix && s.isInLoop(&r) }

// list schedules with at most so many VGPRs. It returns the time that the loops take,
// and whether more registers might shorten it. A trial leaves the order as it was.
func (s *Scheduler) list(needed, most int32, isTrial bool) (time int32, starved bool) {
	l := &s.lister
	l.peak, l.earned, l.now, l.pipeFree = needed, needed, 0, [target.NumPipes]int32{}
	for i := range s.units {
		s.units[i].time = math.MinInt16
	}
	for i := range s.regions {
		r, start := &s.regions[i], l.now
		// The allocator packs loops first. Elsewhere it needs more room.
		margin := most/10 + 1
		if s.isInLoop(r) {
			margin = most/32 + 1
		} else if isTrial {
			continue
		}
		l.limit = pressure{mir.SGPR: s.orderer.sgprs, mir.VGPR: most - margin}
		if l.run(r); isTrial {
			copy(s.orderOf(r), l.baseline)
			time, starved = time+l.now-start, starved || l.starved
		}
	}
	return time, starved
}

// tradeWaves returns more VGPRs than most, if a wave then gets through its loops so
// much sooner that it makes up for the waves that are lost.
func (s *Scheduler) tradeWaves(needed, most int32, slack int) int32 {
	const steps = 2
	t := s.f.Target
	time, starved := s.list(needed, most, true)
	best, bestCost := most, float64(time)/s.lister.model.WaveWorth
	for step, vgprs := 0, most; step < steps && starved; step++ {
		next := int32(min(t.MostVGPRsLike(int(vgprs)+1), s.f.MaxVGPRs-slack))
		if next <= vgprs {
			break
		}
		vgprs = next
		time, starved = s.list(needed, vgprs, true)
		if cost := float64(time) * float64(t.MostVGPRsLike(int(vgprs))) / float64(most); cost < bestCost {
			best, bestCost = vgprs, cost
		}
	}
	return best
}

// affordable returns the most VGPRs that cost no wave more than needed does.
func (s *Scheduler) affordable(needed int32, slack int) int32 {
	f := s.f
	share := func(needed int32) int32 { return int32(min(f.Target.MostVGPRsLike(int(needed)), f.MaxVGPRs-slack)) }
	if f.Target.SeparatesAGPRs() { // the fuller file sets the occupancy
		agprs := min(int32(f.MaxAGPRs), s.accumulators())
		return agprs + share(max(needed-agprs, agprs))
	}
	most := share(needed)
	if f.WantsAGPRs(int(needed)) {
		most += min(int32(f.MaxAGPRs), s.accumulators())
	}
	return most
}

// accumulators counts the registers of the matrix results that a loop carries, which can move to AGPRs.
func (s *Scheduler) accumulators() (n int32) {
	for b, block := range s.f.Blocks {
		for _, phi := range block.Phis {
			if def := s.values[phi.Args[len(phi.Args)-1]].unit; block.Loop == int32(b) && def != noUnit && s.units[def].pipe == target.MatrixPipe {
				n++
			}
		}
	}
	return n
}

// apply puts a region's instructions in the order of its units, by following
// the cycles of that permutation.
func (s *Scheduler) apply(r *region) {
	first, insts := s.units[r.units.from].insts.from, s.f.Blocks[r.block].Insts
	from := s.preds[:0] // for each place, the instruction that belongs there
	for _, u := range s.orderOf(r) {
		for i := s.units[u].insts.from; i < s.units[u].insts.to; i++ {
			from = append(from, i-first)
		}
	}
	insts = insts[first:]
	for start := range int32(len(from)) {
		if from[start] == start {
			continue
		}
		held, at := insts[start], start
		for from[at] != start {
			next := from[at]
			insts[at], from[at], at = insts[next], at, next
		}
		insts[at], from[at] = held, at
	}
}

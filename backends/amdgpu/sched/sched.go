// Package sched orders the instructions of each block before allocation.
//
// It first orders them for few registers, which shows how many waves the function
// could keep on a SIMD at best, and then as the scheduling intrinsics ask. Last, a
// list scheduler spends the registers that those waves have to spare on hiding
// latencies: loads issue early, and other work overlaps matrix instructions.
package sched

import (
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
	scratch []mir.Inst
}

// pressure counts the registers of each bank.
type pressure [2]int32

func (p pressure) plus(q pressure) pressure { return pressure{p[0] + q[0], p[1] + q[1]} }

func (p pressure) max(q pressure) pressure { return pressure{max(p[0], q[0]), max(p[1], q[1])} }

// Run reorders f, which is on the per-lane graph and has no registers yet.
func (s *Scheduler) Run(f *mir.Func) {
	g := &s.graph
	s.f, s.builder.graph, s.orderer.graph, s.grouper.graph, s.lister.graph = f, g, g, g, g
	s.builder.build()
	// Some SGPRs go to the masks of package flow, and some are lost to alignment.
	s.orderer.sgprs = int32(f.MaxSGPRs * 3 / 4)
	s.order = dense.Zeroed(s.order, len(s.units))
	var peak pressure
	for i := range s.regions {
		r := &s.regions[i]
		if peak = peak.max(s.orderer.run(r)); r.hasHints {
			s.grouper.run(r)
		}
	}
	l := &s.lister
	l.model, l.peak, l.now, l.pipeFree = f.Target.Timings(), peak[mir.VGPR], 0, [target.NumPipes]int32{}
	l.limit = pressure{mir.SGPR: s.orderer.sgprs, mir.VGPR: s.affordable(peak[mir.VGPR])}
	l.earlierReader = dense.Zeroed(l.earlierReader, len(s.regs))
	for i := range s.regions {
		l.run(&s.regions[i])
		s.apply(&s.regions[i])
	}
}

// affordable returns the most VGPRs that cost no wave more than needed does,
// less a margin for what the allocator cannot pack.
func (s *Scheduler) affordable(needed int32) int32 {
	most := int32(min(s.f.Target.MostVGPRsLike(int(needed)), s.f.MaxVGPRs))
	return min(max(most-most/16-1, needed), most)
}

// apply puts a region's instructions in the order of its units.
func (s *Scheduler) apply(r *region) {
	order, first := s.orderOf(r), r.units.from
	for len(order) > 0 && order[0] == first {
		order, first = order[1:], first+1
	}
	if len(order) == 0 {
		return
	}
	insts := s.f.Blocks[r.block].Insts
	s.scratch = dense.Emptied(s.scratch, len(insts))
	for _, u := range order {
		s.scratch = append(s.scratch, insts[s.units[u].insts.from:s.units[u].insts.to]...)
	}
	copy(insts[s.units[first].insts.from:], s.scratch)
}

// Package memmodel gives accesses and fences the cache bits, waits, write-backs
// and invalidations that the AMDGPU memory model asks for. The rows are for
// CDNA without tgsplit and for WGP mode on RDNA, which CU mode only relaxes.
package memmodel

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A level is a scope, as far as caches tell scopes apart.
type level uint8

const (
	wave level = iota
	workgroup
	agent
	system
	cluster // between workgroup and agent, on the generation that has clusters
	numLevels
)

var levels = [...]level{
	ir.System: system, ir.Agent: agent, ir.Cluster: cluster, ir.Workgroup: workgroup, ir.Wavefront: wave, ir.SingleThread: wave,
}

const (
	loads  listing.Counters = 1 << listing.LoadCount
	stores listing.Counters = 1 << listing.StoreCount
	all                     = loads | stores | 1<<listing.SampleCount
)

// A sync is the ordering that one access or fence asks for.
type sync struct {
	*listing.Func
	*model
	level  level
	spaces mir.Spaces // that it orders
	// crosses is set if LDS must be ordered against global memory. Among
	// themselves, LDS operations are in order already.
	crosses  bool
	releases bool
}

func newSync(f *listing.Func, mem mir.Mem) sync {
	s := sync{f, &models[f.Target.Gen], levels[mem.Scope&^ir.OneAS], mem.Spaces, mem.Scope&ir.OneAS == 0, mem.Order.Releases()}
	if s.level == cluster && !f.Target.Has(feature.Clusters) {
		s.level = agent
	}
	if s.spaces == 0 {
		s.spaces = mir.AnyMemory
	}
	return s
}

// cacheLevel returns the level for cache bits and invalidations. In CU mode a workgroup's
// waves share their first cache, and only a release has to wait for accesses to reach it.
func (s sync) cacheLevel() level {
	if s.level == workgroup && s.Target.CUMode {
		return wave
	}
	return s.level
}

// Fence puts the code of a fence.
func Fence(f *listing.Func, mem mir.Mem) {
	s := newSync(f, mem)
	if mem.Order.Releases() {
		s.release()
	} else {
		s.wait(s.spaces, loads|stores) // the atomic that it pairs with may return nothing
	}
	if mem.Order.Acquires() {
		s.acquire()
	}
}

// Access puts a memory instruction, with the code that mem asks for around it.
func Access(f *listing.Func, in *listing.Inst, mem mir.Mem) {
	switch {
	case mem.Order >= ir.Monotonic && in.Is(listing.VMEM|listing.LDS) && (in.Op.Format() != isa.SCRATCH || f.Target.Has(feature.SharedScratch)):
		atomic(newSync(f, mem), in, mem.Order)
	case mem.Order <= ir.Unordered && in.Is(listing.VMEM) && in.Op.Is(isa.Load|isa.Store):
		plain(f, in, mem.Flags)
	default:
		f.Put(in)
	}
}

func atomic(s sync, in *listing.Inst, order ir.Ordering) {
	accessed := mir.GlobalMemory
	switch {
	case in.Is(listing.LDS):
		accessed, s.level = mir.LocalMemory, min(s.level, workgroup)
	case in.Is(listing.Generic):
		accessed = mir.AnyMemory
	}
	if s.spaces = accessed; s.crosses {
		s.spaces = mir.AnyMemory
	}
	access := accessOf(in)
	if access != update {
		in.Kind |= listing.AtomicMove
	}
	if in.Is(listing.VMEM) {
		in.Cache |= s.scoped[access][s.cacheLevel()]
	}
	switch {
	case access != load && order.Releases():
		s.release()
	case order == ir.SeqCst:
		s.wait(s.spaces, all)
	}
	s.Put(in)
	if access != store && order.Acquires() {
		s.wait(accessed, completion(in))
		s.acquire()
	}
}

func plain(f *listing.Func, in *listing.Inst, flags mir.MemFlags) {
	m, access, volatile := &models[f.Target.Gen], accessOf(in), flags&mir.Volatile != 0
	if flags&mir.NonTemporal != 0 && (!volatile || m.separateHints) {
		in.Cache |= m.nonTemporal[access]
	}
	if volatile {
		in.Cache, in.Kind = in.Cache|m.volatile[access], in.Kind|listing.Volatile
	}
	if access == store && m.drainsForSystemStore && in.Cache&isa.ScopeMask == isa.ScopeSystem {
		putWait(f, all|1<<listing.ScalarCount)
	}
	if f.Put(in); volatile {
		putWait(f, completion(in))
	}
}

func accessOf(in *listing.Inst) access {
	switch {
	case in.Op.Is(isa.Load):
		return load
	case in.Op.Is(isa.Store):
		return store
	}
	return update
}

// completion returns the counter that tells when a VMEM access is done.
func completion(in *listing.Inst) listing.Counters {
	if in.Dst[0].Kind == isa.Absent {
		return stores
	}
	return loads
}

func (s sync) release() {
	if s.isolatesMaintenance() {
		s.wait(s.spaces&mir.GlobalMemory, all)
	}
	s.maintain(s.writeBack[s.level])
	s.wait(s.spaces, all)
	if s.spaces&mir.LocalMemory != 0 && s.level >= workgroup {
		putWait(s.Func, listing.LoadsIntoLDS)
	}
}

func (s sync) acquire() {
	for _, op := range s.invalidate[s.cacheLevel()] {
		s.maintain(op)
	}
	if s.isolatesMaintenance() {
		s.wait(s.spaces&mir.GlobalMemory, loads)
	}
}

func (s sync) isolatesMaintenance() bool {
	return s.maintainsOutOfOrder && (s.level == agent || s.level == system)
}

func (s sync) maintain(op cacheOp) {
	if op.op != isa.Invalid && s.spaces&mir.GlobalMemory != 0 {
		in := s.Blank(op.op)
		in.Cache = op.bits
		s.Put(s.Describe(in))
	}
}

// wait waits for the operations on spaces, of which global counts those on global memory.
func (s sync) wait(spaces mir.Spaces, global listing.Counters) {
	var counters listing.Counters
	if spaces&mir.GlobalMemory != 0 && (s.cacheLevel() >= s.unorderedFrom || s.releases && s.level >= s.unorderedFrom) {
		counters = global
	}
	if spaces&mir.LocalMemory != 0 && s.level >= workgroup && s.crosses {
		counters |= 1 << listing.LDSCount
	}
	putWait(s.Func, counters)
}

func putWait(f *listing.Func, counters listing.Counters) {
	if counters != 0 {
		in := f.Immediate(isa.S_WAITCNT, 0)
		in.Kind, in.Ref = in.Kind|listing.SoftWait, uint32(counters)
		f.Put(in)
	}
}

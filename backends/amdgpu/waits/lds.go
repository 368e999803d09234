package waits

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A load into LDS counts as a vector load, and nothing in the hardware orders it
// with LDS instructions. The scoreboard takes it to write one of two registers
// that do not exist, which the accesses that may overlap it then read.
const (
	scopedLDS = isa.ExecHi + 1 + iota // written by the loads that have listing.LoadScope
	otherLDS
)

var allLDS = []listing.Run{{First: scopedLDS, End: otherLDS + 1}}

// ldsWrittenBy returns what stands for the bytes that a load into LDS writes. As in
// LLVM, inline assembly is left to do its own waiting.
func ldsWrittenBy(load *listing.Inst) []listing.Run {
	switch {
	case load.Is(listing.Verbatim):
		return nil
	case load.Is(listing.LoadScope):
		return []listing.Run{{First: scopedLDS, End: scopedLDS + 1}}
	}
	return []listing.Run{{First: otherLDS, End: otherLDS + 1}}
}

// ldsEvents returns the events of an access that may reach LDS.
func ldsEvents(in *listing.Inst) events {
	switch {
	case !in.Op.Is(isa.Load|isa.Store|isa.Atomic) || in.Is(listing.Verbatim):
		return usedLDS
	case in.Is(listing.LoadScope):
		return usedLDS | accessedLDS
	}
	return usedLDS | accessedLDS | accessedScopedLDS
}

// orderLDS lowers w so that loads into LDS and other accesses to it keep their order.
func (s *scoreboard) orderLDS(w *counts, in *listing.Inst) {
	switch {
	case in.Is(listing.Verbatim):
	case in.Is(listing.ToLDS):
		overlapping := accessedLDS
		if in.Is(listing.LoadScope) {
			overlapping = accessedScopedLDS
		}
		if s.pending[ldsCount]&overlapping != 0 {
			w[ldsCount] = 0
		}
	case ldsEvents(in)&accessedScopedLDS != 0:
		s.require(w, allLDS, loadCount)
	case ldsEvents(in)&accessedLDS != 0:
		s.require(w, []listing.Run{{First: otherLDS, End: otherLDS + 1}}, loadCount)
	}
}

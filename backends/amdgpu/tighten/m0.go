package tighten

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// HoistM0 moves the write of a load into LDS's M0 above the instruction before it,
// which then stands in for the wait state that the load needs.
func HoistM0(f *listing.Func) {
	if f.Kinds&listing.ToLDS == 0 {
		return
	}
	for _, block := range f.Blocks {
		for insts := block.Insts; len(insts) >= 3; insts = insts[1:] {
			before, move, load := insts[0], insts[1], insts[2]
			if load.Is(listing.ToLDS) && move.Op == isa.S_MOV_B32 && move.Is(listing.WritesM0) && !move.Is(listing.Verbatim) &&
				before.Is(listing.VALU|listing.SALU) && !before.Is(immovable) && independent(before, move) {
				insts[0], insts[1] = move, before
			}
		}
	}
}

package tighten

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// DropRepeats removes each scalar move that an earlier one of its block has already
// made. The allocator rematerialises a tuple, such as a buffer resource, for each use.
func DropRepeats(f *listing.Func) {
	var history moveHistory
	for b := range f.Blocks {
		history.forget()
		f.Blocks[b].Insts = slices.DeleteFunc(f.Blocks[b].Insts, history.repeats)
	}
}

// moveHistory knows the last write to each numbered SGPR.
type moveHistory struct {
	now, forgotten int32
	writes         [isa.VCC]struct {
		at   int32
		move *listing.Inst // nil if it was anything else
	}
}

func (h *moveHistory) forget() { h.forgotten = h.now }

// repeats is asked about each instruction in turn, and notes those that stay.
func (h *moveHistory) repeats(in *listing.Inst) bool {
	h.now++
	if in.Is(listing.Verbatim | listing.Call) {
		h.forget()
		return false
	}
	var move *listing.Inst
	if from := in.Src[0]; in.Op == isa.S_MOV_B32 && in.Dst[0].Reg < isa.VCC && (from.Kind != isa.Register || from.Reg < isa.VCC) {
		last := h.writes[in.Dst[0].Reg]
		isSame := last.at > h.forgotten && last.move != nil && last.move.Src[0] == from
		if isSame && (from.Kind != isa.Register || h.writes[from.Reg].at < last.at) {
			return true
		}
		move = in
	}
	for _, run := range in.Writes() {
		for r := run.First; r < min(run.End, isa.VCC); r++ {
			h.writes[r].at, h.writes[r].move = h.now, move
		}
	}
	return false
}

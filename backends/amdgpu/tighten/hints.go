package tighten

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A Hinter inserts S_CLAUSE, which keeps a run of loads together, and
// S_DELAY_ALU, which lets another wave issue while this one would stall. Neither
// changes what the code computes.
type Hinter struct {
	timings *target.Timings
	// The clocks run on from function to function, so results needs no clearing.
	now     moment
	results [isa.A0]result
	settled uint32 // the cycle up to which every VALU result is written

	last  *listing.Inst // an S_DELAY_ALU with room for a second delay
	since int           // instructions after it
}

type moment struct{ cycle, valus, trans uint32 }

// A result is a register's last write by an ALU.
type result struct {
	moment
	unit listing.Kind
}

// How many instructions back a delay can name, and the longest skip and clause.
const (
	valuReach, transReach = 4, 3
	longestSkip           = 5
	longestClause         = 32
)

func (h *Hinter) latency(pipe target.Pipe) uint32 { return uint32(h.timings.Pipes[pipe].Latency) }

// Run inserts the hints into a function that is otherwise final.
func (h *Hinter) Run(f *listing.Func) {
	gen := f.Target.Gen
	if !isa.S_CLAUSE.On(gen) {
		return
	}
	h.timings = f.Target.Timings()
	h.now.cycle += h.latency(target.TranscendentalPipe)
	for b := range f.Blocks {
		insts, clauseEnd := f.Blocks[b].Insts, 0
		h.last = nil
		for i, in := range insts {
			if i >= clauseEnd && in.Is(listing.SMEM|listing.VMEM) {
				if clauseEnd = i + clauseLength(insts[i:]); clauseEnd-i > 1 {
					f.Put(f.Immediate(isa.S_CLAUSE, int32(clauseEnd-i-1)))
					h.since++
				}
			}
			if isa.S_DELAY_ALU.On(gen) {
				h.step(f, in)
			}
			f.Put(in)
		}
		f.Blocks[b].Insts = f.Take()
	}
}

func clauseLength(insts []*listing.Inst) int {
	format, n := insts[0].Op.Format(), 0
	for _, in := range insts[:min(len(insts), longestClause)] {
		if in.Op.Format() != format || format == isa.MIMG || !in.Op.Is(isa.Load) || in.Op.Is(isa.Async) || in.Is(listing.Verbatim|listing.ToLDS) {
			break
		}
		n++
	}
	return n
}

func (h *Hinter) step(f *listing.Func, in *listing.Inst) {
	const alu = listing.VALU | listing.SALU
	if in.Is(alu) && !in.Is(listing.Verbatim) {
		h.delay(f, in)
	}
	if h.since++; in.Op == isa.S_SET_VGPR_MSB {
		h.last = nil // it issues with its neighbour, so a skip cannot count it
	}
	h.now.cycle++
	switch {
	case in.Is(listing.DrainsVALU | listing.ToBlock | listing.Call):
		h.settled = h.now.cycle
	case in.Is(listing.Trans):
		h.now.trans++
	case in.Is(listing.VALU):
		h.now.valus++
	}
	if in.Is(alu) {
		for _, run := range in.Writes() {
			for r := run.First; r < run.End; r++ {
				h.results[r] = result{h.now, in.Kind}
			}
		}
	}
}

// delay puts a hint before in if one of its sources is still being computed.
func (h *Hinter) delay(f *listing.Func, in *listing.Inst) {
	var valu, trans, salu isa.Delay
	var stall uint32
	valuLatency, transLatency, saluLatency := h.latency(target.VectorPipe), h.latency(target.TranscendentalPipe), h.latency(target.ScalarPipe)
	for _, run := range in.Reads() {
		for r := run.First; r < run.End; r++ {
			from := &h.results[r]
			switch elapsed := h.now.cycle - from.cycle + 1; {
			case elapsed >= transLatency || from.cycle <= h.settled:
			case from.unit&listing.VALU != 0 && in.Is(listing.SALU): // the hardware waits for this by itself
			case from.unit&listing.Trans != 0:
				if back := h.now.trans - from.trans; back < transReach {
					trans, stall = nearer(trans, isa.TransDep1+isa.Delay(back)), max(stall, transLatency-elapsed)
				}
			case from.unit&listing.VALU != 0:
				if back := h.now.valus - from.valus; back < valuReach && elapsed < valuLatency {
					valu, stall = nearer(valu, isa.VALUDep1+isa.Delay(back)), max(stall, valuLatency-elapsed)
				}
			case elapsed < saluLatency:
				salu = isa.SALUCycle1
			}
		}
	}
	h.now.cycle += stall
	if trans != isa.NoDelay && valu != isa.NoDelay {
		h.last = nil // the two fill a hint of their own
	}
	for _, d := range [...]isa.Delay{trans, valu, salu} {
		switch {
		case d == isa.NoDelay, d == salu && stall > 0:
		case h.last != nil && h.since <= longestSkip:
			h.last.Offset, h.last = isa.DelayALU(isa.Delay(h.last.Offset), h.since, d), nil
		default:
			h.last, h.since = f.Immediate(isa.S_DELAY_ALU, int32(d)), 0
			f.Put(h.last)
		}
	}
}

func nearer(d, other isa.Delay) isa.Delay {
	if d == isa.NoDelay {
		return other
	}
	return min(d, other)
}

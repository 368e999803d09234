package engine

import (
	"math"
	"math/bits"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file has the loads whose data does not go to the lane's own registers.

func (p *program) planLoadIntoLDS(o *op) {
	dwords := 1
	if name := o.Op.String(); strings.HasSuffix(name, "b96") || strings.HasSuffix(name, "b128") {
		dwords = choose(strings.HasSuffix(name, "b96"), 3, 4)
	}
	o.run = (*wave).loadIntoLDS
	p.planPieces(o, traitsOf(o.Op), isa.R(0, dwords), isa.Operand{})
}

// loadAside loads each lane's bytes into data. The pieces' registers are indexes into that.
func (w *wave) loadAside(o *op, data []lanes, active uint64) {
	a, pieces := o.access, o.access.pieces
	if a.dwords != nil && !w.movesWhole(o, pieces[0].size) {
		pieces = a.dwords
	}
	for _, p := range pieces {
		for left := active; left != 0; {
			win := a.locate(w, o, p.skip, p.size, left)
			left &^= win.Lanes
			w.loadInto(o, win, data[p.reg:][:(p.size+3)/4])
		}
	}
	w.lane = -1
}

// incomingBytes is the part of LDS that a load may not have written yet.
type incomingBytes struct {
	ticket, trips       uint32 // as in a queuedLoad
	start, stride, size uint32 // lane i writes size bytes at start + i*stride
	lanes, pc           uint64
}

// loadIntoLDS gives each lane a dword of LDS or, if it loads more, four. What is out of a buffer's range is zero.
func (w *wave) loadIntoLDS(o *op) {
	const offsetBits = 1<<18 - 4 // of M0
	data, addresses := &w.bench.data, &w.bench.spare
	a, exec := o.access, w.exec()
	size := max(a.pieces[0].size, 4)
	w.loadAside(o, data[:], exec)
	if a.pieces[0].size < 4 {
		a.mergeLoaded(&data[0], &data[0], exec)
	}
	start, stride := w.S[isa.M0]&offsetBits+uint32(o.Offset), choose[uint32](size > 4, 16, 4)
	for lane := range addresses {
		addresses[lane] = uint32(lane) * stride
	}
	if exec != 0 {
		w.write(o, w.localWindow(addresses, start, size, exec), data[:size/4])
	}
	w.issue(o, 1<<vectorMemory)
	b := &w.loads
	b.loadsIntoLDS, b.filled = true, b.filled|1<<(2*vectorMemory)
	b.incoming = append(b.incoming, incomingBytes{b.issued[vectorMemory], b.trips[vectorMemory], start, stride, uint32(size), exec, o.pc})
	if most := 64; len(b.incoming) > most { // the counter holds no more
		b.incoming = b.incoming[1:]
	}
}

// checkIncoming faults if the window has bytes of LDS that a load, of any wave, may still write.
func (w *wave) checkIncoming(win *window) {
	if !w.loads.loadsIntoLDS || win.space != localSpace {
		return
	}
	first, end := uint64(math.MaxUint64), uint64(0)
	for from, to := range win.Ranges() {
		first, end = min(first, from), max(end, to)
	}
	for _, other := range w.group.waves {
		other.checkTransfers(w, win, first, end)
		for i := range other.loads.incoming {
			if in := &other.loads.incoming[i]; other.state != ended && uint64(in.start) < end && first < uint64(in.start+64*in.stride) {
				in.check(w, win)
			}
		}
	}
}

func (in *incomingBytes) check(w *wave, win *window) {
	for lane := range simd.Each(win.Lanes) {
		for i := range uint32(win.Size) {
			at := uint32(win.Offset(lane)) + i - in.start
			if writer := at / in.stride; writer < 64 && in.lanes>>writer&1 != 0 && at%in.stride < in.size {
				w.lane = int(lane)
				fault.Raisef("missing wait: address %d of LDS is used before the load at pc %#x is known to have written it", at+in.start, in.pc)
			}
		}
	}
}

// A transposition works on groups of neighbouring lanes. What a group loads, laid
// end to end, is a matrix in rows of as many elements as the group has lanes,
// and each lane gets a column. AMD's manuals only draw this; the formula agrees with
// its emulator, rocjitsu.
type transposition struct {
	group, elementBits, bytes int
	// CDNA 5 interleaves the groups. This has, for bits 2 to 4 of a lane's place among them, that bit of its number.
	interleaved [3]int
}

func transpositionOf(code isa.Op) transposition {
	inOrder := [3]int{2, 3, 4}
	switch code {
	case isa.DS_READ_B64_TR_B4:
		return transposition{16, 4, 8, inOrder}
	case isa.DS_READ_B96_TR_B6:
		return transposition{16, 6, 12, inOrder}
	case isa.DS_READ_B64_TR_B8:
		return transposition{16, 8, 8, inOrder}
	case isa.DS_READ_B64_TR_B16:
		return transposition{16, 16, 8, inOrder}
	case isa.GLOBAL_LOAD_TR_B64:
		return transposition{8, 8, 8, inOrder}
	case isa.GLOBAL_LOAD_TR_B128, isa.DS_LOAD_TR16_B128:
		return transposition{8, 16, 16, inOrder}
	case isa.DS_LOAD_TR8_B64:
		return transposition{8, 8, 8, [3]int{3, 2, 4}}
	case isa.DS_LOAD_TR6_B96, isa.GLOBAL_LOAD_TR6_B96:
		return transposition{16, 6, 12, [3]int{3, 4, 2}}
	case isa.DS_LOAD_TR4_B64, isa.GLOBAL_LOAD_TR4_B64:
		return transposition{16, 4, 8, [3]int{2, 4, 3}}
	}
	return transposition{}
}

func (t *transposition) lane(place int) int {
	return place&^0b11100 | place>>2&1<<t.interleaved[0] | place>>3&1<<t.interleaved[1] | place>>4&1<<t.interleaved[2]
}

func (p *program) planTransposingLoad(o *op) {
	t := transpositionOf(o.Op)
	o.access.pieces = []piece{{skip: wholeSkip(o), size: t.bytes}}
	o.run = func(w *wave, o *op) { w.loadTransposed(o, t) }
}

// loadTransposed: if the destination is half as long as what a lane loads, only the
// lower 32 lanes load, and the upper 32 get the second half of each column.
func (w *wave) loadTransposed(o *op, t transposition) {
	exec := w.exec()
	if exec != 0 && bits.OnesCount64(exec) != w.waveSize {
		fault.Raisef("a transposing load needs all lanes to be active")
	}
	data := &w.bench.data
	dst := w.registers(o.Dst[0].Reg, int(o.Dst[0].N))
	loaded, kept := 8*t.bytes/t.elementBits, 32*len(dst)/t.elementBits
	loaders := w.waveSize * kept / loaded
	w.loadAside(o, data[:], exec&(1<<loaders-1))
	for lane := range simd.Each(exec) {
		column, firstRow := int(lane)%loaders, int(lane)/loaders*kept
		var words [5]uint32
		for row := range kept {
			i := (firstRow+row)*t.group + column%t.group
			from, at := t.lane(column&-t.group+i/loaded), i%loaded*t.elementBits
			element := (uint64(data[min(at/32+1, 3)][from])<<32 | uint64(data[at/32][from])) >> (at % 32) & (1<<t.elementBits - 1)
			to := row * t.elementBits
			words[to/32] |= uint32(element << (to % 32))
			words[to/32+1] |= uint32(element << (to % 32) >> 32)
		}
		for i := range dst {
			dst[i][lane] = words[i]
		}
	}
	w.issue(o, o.access.queues)
}

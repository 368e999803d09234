package engine

import (
	"math"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/isa"
)

// CDNA 5 copies between global memory and LDS apart from the waves. Here a copy takes
// effect at once, but what it writes in LDS is out of bounds until its wave has waited.

// The counters of such copies.
const (
	asyncCount = iota
	tensorCount
)

// A transfer is a copy that may not be complete.
type transfer struct {
	pc         uint64
	first, end uint64      // the hull of written
	written    [][2]uint64 // starts and ends in LDS
}

func asyncOps(code isa.Op) func(*wave, *op) {
	switch code {
	case isa.S_WAIT_ASYNCCNT:
		return func(w *wave, o *op) { w.awaitTransfers(asyncCount, int(o.Offset)) }
	case isa.S_WAIT_TENSORCNT:
		return func(w *wave, o *op) { w.awaitTransfers(tensorCount, int(o.Offset)) }
	case isa.DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64:
		return func(w *wave, o *op) {
			w.arriveAfter(o, asyncCount, w.vector(o.Src[0].Reg), uint32(o.Offset), w.exec())
		}
	}
	return nil
}

func (w *wave) awaitTransfers(counter, left int) {
	if list := &w.transfers[counter]; len(*list) > left {
		*list = (*list)[len(*list)-left:]
		w.blockingWaits++
	}
}

// startTransfer returns where a new copy notes what it writes.
func (w *wave) startTransfer(o *op, counter int) *transfer {
	const most = 63 // that the counter holds
	list := &w.transfers[counter]
	*list = append((*list)[max(len(*list)+1-most, 0):], transfer{pc: o.pc, first: math.MaxUint64})
	for _, other := range w.group.waves {
		other.loads.loadsIntoLDS = true
	}
	return &(*list)[len(*list)-1]
}

func (t *transfer) write(w *wave, o *op, win *window, data []lanes) {
	for from, to := range win.Ranges() {
		t.written, t.first, t.end = append(t.written, [2]uint64{from, to}), min(t.first, from), max(t.end, to)
	}
	w.write(o, win, data)
}

// checkTransfers faults if user's window, which lies between first and end, has bytes that a copy of w's may still write.
func (w *wave) checkTransfers(user *wave, win *window, first, end uint64) {
	for _, list := range w.transfers {
		for i := range list {
			if t := &list[i]; w.state != ended && t.first < end && first < t.end {
				t.check(user, win)
			}
		}
	}
}

func (t *transfer) check(w *wave, win *window) {
	for lane := range simd.Each(win.Lanes) {
		for _, run := range t.written {
			if at := win.Offset(lane); run[0] < at+uint64(win.Size) && at < run[1] {
				w.lane = int(lane)
				fault.Raisef("missing wait: address %d of LDS is used before the copy at pc %#x is known to have written it", max(at, run[0]), t.pc)
			}
		}
	}
}

func (p *program) planAsyncCopy(o *op) {
	a := o.access
	a.base, a.pieces, o.run = newSource(o.Src[2]), []piece{{size: asyncSizes.Get(o.Op.String()[strings.LastIndexByte(o.Op.String(), 'b'):])}}, (*wave).copyAsync
}

var asyncSizes = assoc.List[string, int]{{"b8", 1}, {"b32", 4}, {"b64", 8}, {"b128", 16}}

func (w *wave) copyAsync(o *op) {
	a, exec := o.access, w.exec()
	var t *transfer
	if !a.writes { // a store may overtake the loads before it, so a wait learns nothing from it
		t = w.startTransfer(o, asyncCount)
	}
	size := a.pieces[0].size
	data := w.bench.data[:(size+3)/4]
	local := func() *window { return w.localWindow(w.vector(o.Src[1].Reg), uint32(o.Offset), size, exec) }
	switch {
	case exec == 0:
	case a.writes:
		w.loadInto(o, local(), data)
		for exec != 0 {
			win := a.locate(w, o, 0, size, exec)
			exec &^= win.Lanes
			w.write(o, win, data)
		}
	default:
		w.loadAside(o, data, exec)
		t.write(w, o, local(), data)
	}
	w.lane = -1
}

// arriveAfter has some lanes arrive at barriers in LDS, which tells others that the wave's copies are complete.
func (w *wave) arriveAfter(o *op, counter int, addresses *lanes, offset uint32, active uint64) {
	if w.transfers[counter] = nil; active == 0 {
		return
	}
	atomic := &op{Inst: isa.Inst{Op: isa.DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64}, pc: o.pc}
	win := w.localWindow(addresses, offset, 8, active)
	w.willUpdate(atomic, win)
	for lane := range simd.Each(active) {
		le.PutUint64(win.bytes(lane), arriveAt(le.Uint64(win.bytes(lane)), 1))
	}
	w.didUpdate(win)
}

// arriveAt returns the state of a barrier in LDS after n more arrivals. From its low bits on, that is the
// arrivals still to come less one, the phase, and the first count of each phase. The manual leaves the
// width of the count open; AMD's emulator has 29 bits.
func arriveAt(state uint64, n uint32) uint64 {
	const pending = 1<<29 - 1
	low := uint32(state) - n
	if low&pending > pending/2 {
		low = low&^pending | uint32(uint16(state>>32))
	}
	return state&^math.MaxUint32 | uint64(low)
}

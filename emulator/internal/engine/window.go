package engine

import (
	"errors"
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// A window is the memory that some lanes of an access fall in. Bounds are
// checked for all lanes at once: the first lane picks the memory and must lie in
// it, the others that do so join it, and the rest get the next window.
type window struct {
	memory.Access
	space space
	data  []byte
	view  *view // of global memory
}

type space uint8

const (
	nowhere space = iota // a buffer resource drops the access
	globalSpace
	localSpace
	privateSpace
)

// maxWindow keeps offsets within a window positive as 32-bit numbers.
const maxWindow = math.MaxInt32

// bytes returns a lane's memory, or nil if the access is dropped.
func (win *window) bytes(lane uint) []byte {
	if win.space == nowhere {
		return nil
	}
	return win.data[win.Offset(lane):][:win.Size]
}

// A tracking is what a dispatch knows of a region.
type tracking struct {
	written memory.Bitmap // by this dispatch, since caches are invalidated between them
	shadow  race.Shadow
}

// A view is a region as one worker sees it.
type view struct {
	*memory.Region
	*tracking
	speculation
}

const maxRecent = 16

// viewAt returns the region that addr lies in or next to.
func (k *worker) viewAt(addr uint64) *view {
	for _, v := range k.recent {
		if v.Holds(addr) {
			return v
		}
	}
	r := memory.Locate(k.Memory, addr)
	v := k.views[r]
	if v == nil {
		v = k.newView(r)
		k.views[r] = v
	}
	if len(k.recent) == maxRecent {
		k.recent = k.recent[:0]
	}
	k.recent = append(k.recent, v)
	return v
}

func (d *dispatch) newView(r *memory.Region) *view {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if t := d.tracked[r]; t != nil {
		return &view{Region: r, tracking: t}
	}
	first := new(struct {
		view
		own tracking
	})
	first.Region, first.tracking, d.tracked[r] = r, &first.own, &first.own
	return &first.view
}

func (w *wave) newWindow(space space, data []byte, size int, lanes uint64) *window {
	win := &w.bench.window
	win.space, win.data, win.view = space, data, nil
	win.Lanes, win.Size, win.Start, win.At = lanes, size, 0, &w.bench.offsets
	return win
}

// globalWindow finds the addresses high:low + bias.
func (w *wave) globalWindow(low, high *lanes, bias uint64, size int, write bool, lanes uint64) *window {
	w.lane = simd.First(lanes)
	addr := uint64(high[w.lane])<<32 + uint64(low[w.lane]) + bias
	v := w.viewAt(addr)
	v.Bytes(addr, size, write)
	at := addr - v.Addr
	start := at - min(at, maxWindow/2)
	last := min(uint64(len(v.Data))-start, maxWindow) - uint64(size)
	win := w.newWindow(globalSpace, v.Data, size, simd.WideOffsets(&w.bench.offsets, low, high, bias-v.Addr-start, uint32(last), lanes))
	win.view, win.Start = v, start
	return win
}

// localWindow finds the LDS addresses low + bias.
func (w *wave) localWindow(low *lanes, bias uint32, size int, lanes uint64) *window {
	lds := w.lds
	if outside := w.outside(low, bias, size, uint64(len(lds)), lanes); outside != 0 {
		w.lane = simd.First(outside)
		fault.Raisef("out of bounds: %d bytes at address %d of LDS, which has %d", size, int32(w.bench.offsets[w.lane]), len(lds))
	}
	return w.newWindow(localSpace, lds, size, lanes)
}

// outside computes the offsets low + bias, and returns the lanes that reach past so many bytes.
func (w *wave) outside(low *lanes, bias uint32, size int, bytes, lanes uint64) uint64 {
	within := simd.Offsets(&w.bench.offsets, low, bias, uint32(bytes)-uint32(size), lanes)
	return choose(bytes < uint64(size), lanes, lanes&^within)
}

// privateWindow finds the addresses low + bias in each lane's own scratch.
func (w *wave) privateWindow(low *lanes, bias uint32, size int, lanes uint64) *window {
	if outside := w.outside(low, bias, size, w.Scratch, lanes); outside != 0 {
		w.lane = simd.First(outside)
		fault.Raise(w.outsideScratch(int32(w.bench.offsets[w.lane]), size))
	}
	if fresh := lanes &^ w.usesScratch; fresh != 0 {
		w.fillScratch(fresh)
	}
	at, stride := w.bench.offsets[:w.waveSize], uint32(w.Scratch)
	for lane := range at {
		at[lane] += uint32(lane) * stride
	}
	return w.newWindow(privateSpace, w.scratch, size, lanes)
}

func (w *wave) outsideScratch(addr int32, size int) error {
	if !w.kernel.Descriptor.PrivateSegment {
		return errors.New("scratch is used, but the descriptor does not enable it")
	}
	if desc := &w.kernel.Descriptor; desc.UsesDynamicStack && addr >= 0 {
		return fmt.Errorf("%w: %d bytes at address %d of scratch, which has %d: the larger of the fixed frame (%d) and the stack limit (HIP's hipLimitStackSize)",
			fault.ErrStackOverflow, size, addr, w.Scratch, desc.PrivateSegmentSize)
	}
	return fmt.Errorf("out of bounds: %d bytes at address %d of scratch, which has %d", size, addr, w.Scratch)
}

func (w *wave) fillScratch(lanes uint64) {
	w.scratch = resized(w.scratch, int(w.Scratch)*w.waveSize)
	for lane := range simd.Each(lanes) {
		w.group.garbage.Fill(w.scratch[uint64(lane)*w.Scratch:][:w.Scratch])
	}
	if w.usesScratch |= lanes; w.checks != nil {
		w.zeroScratch(lanes)
	}
}

// loadConstant reads through the scalar cache, which does not see stores.
//
// Compilers widen a scalar load to a power of two that its alignment allows.
// That cannot cross a page, so it may run past the buffer and reads garbage there.
func (w *wave) loadConstant(o *op, addr uint64, out []byte) {
	v := w.viewAt(addr)
	at, size, have := addr-v.Addr, uint64(len(out)), uint64(len(v.Data))
	if at >= have || at+size > have && at+size > memory.AlignUp(have, max(size, v.Padding)) {
		v.OutOfBounds(addr, len(out), false)
	}
	n := copy(out, v.Data[at:])
	if n < len(out) {
		w.group.garbage.Fill(out[n:])
	}
	if v.ReadOnly {
		return
	}
	win := w.newWindow(globalSpace, v.Data, n, 1<<simd.First(w.exec()))
	win.view, win.Start, win.At = v, at, &w.bench.noWords
	w.willRead(o, win) // first, since a race is the better explanation
	// A stale guess costs a compare-and-swap only a retry.
	if v.written.Any(at, at+uint64(n)) && !w.kindOf(o, false).IsAtomic() {
		for !v.written.Any(at, at+1) {
			at++
		}
		fault.Raisef("scalar load of offset %d of %s, which this dispatch wrote: the scalar cache may be stale", at, v.Name)
	}
}

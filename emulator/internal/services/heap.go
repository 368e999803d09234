package services

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

const (
	heapAlign = 16 // all that a device heap promises
	maxBlocks = 1 << 15
	// A freed block's addresses stay unused until so many others are freed.
	quarantine = 64
)

// A heap gives each block a slot of its own.
type heap struct {
	blocks             map[int]*block // by slot
	freed              []int          // slots, oldest first
	bytes              uint64
	allocations, frees uint64
}

type block struct {
	*memory.Region
	size  uint64
	freed bool
	// redzones are the ranges that were poisoned in it. Variables lie between them.
	redzones []span
}

// A span is a range of addresses.
type span struct{ start, end uint64 }

// HeapCounts returns how many blocks have been allocated and freed so far.
func (rt *Runtime) HeapCounts() (allocations, frees uint64) {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	return rt.heap.allocations, rt.heap.frees
}

func (rt *Runtime) allocate(c engine.Call) {
	h, size := &rt.heap, c.Arg(0)
	if limit := min(c.MaxMemory, memory.MaxBuffer); size > limit-min(h.bytes, limit) || len(h.blocks)-len(h.freed) == maxBlocks {
		fault.Raise(fmt.Errorf("%w: the device heap cannot add %d bytes to its %d in %d blocks", fault.ErrMemoryLimit, size, h.bytes, len(h.blocks)-len(h.freed)))
	}
	var slot int
	if len(h.freed) > quarantine {
		slot, h.freed = h.freed[0], h.freed[1:]
		delete(rt.shadows, h.blocks[slot].Region)
	} else {
		slot = rt.slots.Reserve()
	}
	r := &memory.Region{Name: "a block of the device heap", Addr: rt.slots.Address(slot, size, memory.BufferAlign) + heapAlign, Data: make([]byte, size)}
	garbage := memory.NewGarbage(h.allocations)
	garbage.Fill(r.Data)
	rt.slots.Set(slot, r)
	h.blocks[slot] = &block{Region: r, size: size}
	h.bytes += size
	h.allocations++
	c.Return(r.Addr)
}

func (rt *Runtime) free(c engine.Call) {
	h, addr := &rt.heap, c.Arg(0)
	switch b := h.blocks[rt.slots.Slot(addr)]; {
	case addr == 0:
	case b == nil || b.Addr != addr:
		fault.Raisef("free of %#x, which the device heap did not give", addr)
	case b.freed:
		fault.Raisef("a block of the device heap is freed twice")
	default:
		b.freed, b.Name, b.Data = true, "a freed block of the device heap", nil
		c.Forget(b.Region)
		if shadow := rt.shadows[b.Region]; shadow != nil {
			shadow.Data = nil
			c.Forget(shadow)
			delete(rt.shadows, b.Region)
		}
		h.freed, h.bytes = append(h.freed, rt.slots.Slot(addr)), h.bytes-b.size
		h.frees++
	}
}

func (rt *Runtime) notePoisoned(c engine.Call) {
	s := span{c.Arg(0), c.Arg(0) + c.Arg(1)}
	if b := rt.heap.blocks[rt.slots.Slot(s.start)]; b != nil && !slices.Contains(b.redzones, s) {
		b.redzones = append(b.redzones, s)
	}
}

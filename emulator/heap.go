package emulator

import (
	"fmt"
	"slices"
)

const (
	heapAlign = 16 // all that a device heap promises
	maxBlocks = 1 << 15
	// A freed block's addresses stay unused until so many others are freed.
	quarantine = 64
)

// A heap gives each block a slot of its own.
type heap struct {
	blocks map[uint64]*block // by slot
	freed  []uint64          // slots, oldest first
	bytes  uint64
}

type block struct {
	*Buffer
	size  uint64
	freed bool
	// redzones are the ranges that were poisoned in it. Variables lie between them.
	redzones []span
}

// A span is a range of addresses.
type span struct{ start, end uint64 }

func (d *dispatch) allocate(size uint64) uint64 {
	m := d.module
	h := &m.heap
	if limit := min(d.maxMemory(), maxBuffer); size > limit-min(h.bytes, limit) || len(h.blocks)-len(h.freed) == maxBlocks {
		raise(fmt.Errorf("%w: the device heap cannot add %d bytes to its %d in %d blocks", ErrMemoryLimit, size, h.bytes, len(h.blocks)-len(h.freed)))
	}
	slot := uint64(len(m.slots))
	if len(h.freed) > quarantine {
		slot, h.freed = h.freed[0], h.freed[1:]
	} else {
		m.slots = append(m.slots, nil)
	}
	b := m.mapSlot(int(slot), "a block of the device heap", make([]byte, size))
	b.addr += heapAlign
	m.garbage.fill(b.data)
	if h.blocks == nil {
		h.blocks = map[uint64]*block{}
	}
	h.blocks[slot] = &block{Buffer: b, size: size}
	h.bytes += size
	d.stats.Allocations++
	return b.addr
}

func (d *dispatch) free(addr uint64) {
	h := &d.module.heap
	switch b := h.blocks[slotOf(addr)]; {
	case addr == 0:
	case b == nil || b.addr != addr:
		raisef("free of %#x, which the device heap did not give", addr)
	case b.freed:
		raisef("a block of the device heap is freed twice")
	default:
		b.freed, b.name, b.data, b.written, b.shadow = true, "a freed block of the device heap", nil, nil, nil
		h.freed, h.bytes = append(h.freed, slotOf(addr)), h.bytes-b.size
		d.stats.Frees++
	}
}

func (h *heap) notePoisoned(s span) {
	if b := h.blocks[slotOf(s.start)]; b != nil && !slices.Contains(b.redzones, s) {
		b.redzones = append(b.redzones, s)
	}
}

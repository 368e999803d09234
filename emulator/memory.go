package emulator

import (
	"encoding/binary"
	"fmt"
	"math"
)

var le = binary.LittleEndian

// The address space is cut into slots, far apart, with one buffer in each.
// Buffers straddle a multiple of 4 GiB, to expose a lost carry.
const (
	firstSlotAt = 1 << 46 // above the shadow memory
	slotShift   = 33
	bufferAlign = 256
	pageSize    = 4096
	maxBuffer   = math.MaxUint32 - pageSize

	sharedAperture  = 0x1000_0000_0000_0000
	privateAperture = 0x2000_0000_0000_0000
)

// The first slots have fixed uses.
const (
	nullSlot = iota
	imageSlot
	kernargSlot
	packetSlot
	scratchSlot
	printfSlot
	hostcallSlot
	absentSlot // stands for the runtime services that the emulator lacks
	firstBufferSlot
)

func slotAddress(slot int, size, align uint64) uint64 {
	return firstSlotAt + uint64(slot)<<slotShift + 1<<(slotShift-1) - size/2/align*align
}

func slotOf(addr uint64) uint64 { return (addr - firstSlotAt) >> slotShift }

// A Buffer is a run of global memory.
type Buffer struct {
	module   *Module
	name     string
	addr     uint64
	data     []byte
	readOnly bool
	written  []uint64 // a bit for each byte that this dispatch stored to, or nil
	shadow   *Buffer  // the sanitizer's, once it is used
}

// Bytes returns the buffer's memory itself, not a copy.
func (b *Buffer) Bytes() []byte { return b.data }

// Address returns the pointer by which kernels reach the buffer.
func (b *Buffer) Address() uint64 { return b.addr }

// NewBuffer makes data visible to kernels, which change it in place. Its
// address is a multiple of 256. Kernels can reach only the first 4 GiB.
func (m *Module) NewBuffer(data []byte) *Buffer {
	m.slots = append(m.slots, nil)
	slot := len(m.slots) - 1
	return m.mapSlot(slot, fmt.Sprint("buffer ", slot-firstBufferSlot), data)
}

// Alloc returns a buffer of that many bytes of garbage.
func (m *Module) Alloc(size int) *Buffer {
	data := make([]byte, size)
	m.garbage.fill(data)
	return m.NewBuffer(data)
}

func (m *Module) mapSlot(slot int, name string, data []byte) *Buffer {
	b := &Buffer{module: m, name: name, addr: slotAddress(slot, min(uint64(len(data)), maxBuffer), bufferAlign), data: data}
	m.slots[slot] = []*Buffer{b}
	return b
}

// bufferAt returns the buffer that addr lies in or, failing that, next to.
func (m *Module) bufferAt(addr uint64) *Buffer {
	b := m.findBuffer(addr)
	switch {
	case b != nil:
	case m.hasShadow && addr >= shadowOffset && addr < firstSlotAt:
		return m.shadowAt(addr)
	case slotOf(addr) == absentSlot:
		raise(fmt.Errorf("%w: the kernel uses a service of the runtime (the heap, a queue or a multi-grid barrier)", ErrUnsupported))
	default:
		raisef("address %#x is in no buffer", addr)
	}
	return b
}

func (m *Module) findBuffer(addr uint64) *Buffer {
	slot := slotOf(addr)
	if slot >= uint64(len(m.slots)) || len(m.slots[slot]) == 0 {
		return nil
	}
	buffers := m.slots[slot]
	for len(buffers) > 1 && addr >= buffers[1].addr {
		buffers = buffers[1:]
	}
	return buffers[0]
}

// global returns the bytes at a global address.
func (m *Module) global(addr uint64, size int, write bool) []byte {
	b := m.bufferAt(addr)
	at := addr - b.addr
	if at > uint64(len(b.data)) || uint64(size) > uint64(len(b.data))-at {
		b.outOfBounds(at, size, write)
	}
	if write {
		b.markWritten(at, size)
	}
	return b.data[at : at+uint64(size)]
}

func (b *Buffer) outOfBounds(at uint64, size int, write bool) {
	raisef("out of bounds: %s of %d bytes at offset %d of %s, which has %d", choose(write, "store", "load"), size, int64(at), b.name, len(b.data))
}

func (b *Buffer) markWritten(at uint64, size int) {
	if b.written == nil {
		if b.readOnly {
			raisef("store to %s, which is read-only", b.name)
		}
		b.written = make([]uint64, len(b.data)/64+2)
	}
	run := uint64(1)<<size - 1
	b.written[at/64] |= run << (at % 64)
	b.written[at/64+1] |= run >> (64 - at%64)
}

// loadConstant reads through the scalar cache, which does not see stores.
//
// Compilers widen a scalar load to a power of two that its alignment allows.
// That cannot cross a page, so it may run past the buffer and reads garbage there.
func (m *Module) loadConstant(addr uint64, out []byte) {
	b := m.bufferAt(addr)
	at, size, have := addr-b.addr, uint64(len(out)), uint64(len(b.data))
	if at >= have || at+size > alignUp(have, max(size, choose[uint64](slotOf(addr) == kernargSlot, 64, 1))) {
		b.outOfBounds(at, len(out), false)
	}
	n := copy(out, b.data[at:])
	m.garbage.fill(out[n:])
	for i := at; b.written != nil && i < at+uint64(n); i++ {
		if b.written[i/64]>>(i%64)&1 != 0 {
			raisef("scalar load of offset %d of %s, which this dispatch wrote: the scalar cache may be stale", i, b.name)
		}
	}
}

// local returns the bytes at an LDS address.
func (w *wave) local(addr uint64, size int) []byte {
	lds := w.group.lds
	if addr > uint64(len(lds)) || addr+uint64(size) > uint64(len(lds)) {
		raisef("out of bounds: %d bytes at address %d of LDS, which has %d", size, int32(addr), len(lds))
	}
	return lds[addr : addr+uint64(size)]
}

// private returns the bytes at an address of the current lane's scratch.
func (w *wave) private(addr uint64, size int) []byte {
	if addr > w.scratchSize || addr+uint64(size) > w.scratchSize {
		if !w.kernel.Descriptor.PrivateSegment {
			raisef("scratch is used, but the descriptor does not enable it")
		}
		raisef("out of bounds: %d bytes at address %d of scratch, which has %d", size, int32(addr), w.scratchSize)
	}
	memory := &w.scratch[w.lane]
	if len(*memory) == 0 {
		*memory = append(*memory, make([]byte, w.scratchSize)...)
		w.module.garbage.fill(*memory)
	}
	return (*memory)[addr : addr+uint64(size)]
}

// garbage is a source of the junk in undefined memory and registers. It is the
// same in every run.
type garbage uint64

func (g *garbage) next() uint64 {
	*g += 0x9e3779b97f4a7c15
	v := uint64(*g) * 0xbf58476d1ce4e5b9
	return v ^ v>>29
}

func (g *garbage) fill(b []byte) {
	for ; len(b) >= 8; b = b[8:] {
		le.PutUint64(b, g.next())
	}
	for i := range b {
		b[i] = byte(g.next()) | 1
	}
}

func (g *garbage) fillWords(words []uint32) {
	for i := range words {
		words[i] = uint32(g.next())
	}
}

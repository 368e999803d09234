package emulator

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

var le = binary.LittleEndian

// firstSlotAt is above the sanitizer's shadow memory.
const firstSlotAt = 1 << 46

// The first slots of the address space have fixed uses.
const (
	imageSlot = iota
	kernargSlot
	packetSlot
	printfSlot
	hostcallSlot
	absentSlot // stands for the runtime services that the emulator lacks
	fixedSlots
)

// A Buffer is a run of global memory.
type Buffer struct {
	module *Module
	region memory.Region
}

// Bytes returns the buffer's memory itself, not a copy.
func (b *Buffer) Bytes() []byte { return b.region.Data }

// Address returns the pointer by which kernels reach the buffer.
func (b *Buffer) Address() uint64 { return b.region.Addr }

// NewBuffer makes data visible to kernels, which change it in place. Its
// address is a multiple of 256. Kernels can reach only the first 4 GiB.
func (m *Module) NewBuffer(data []byte) *Buffer { return m.newBuffer(data, false) }

func (m *Module) newBuffer(data []byte, readOnly bool) *Buffer {
	b := &Buffer{m, memory.Region{Name: "buffer " + strconv.Itoa(m.buffers), Data: data, ReadOnly: readOnly}}
	m.slots.Map(m.slots.Reserve(), &b.region)
	m.buffers++
	return b
}

// Alloc returns a buffer of that many bytes of garbage.
func (m *Module) Alloc(size int) *Buffer {
	data := make([]byte, size)
	m.garbage.Fill(data)
	return m.NewBuffer(data)
}

// space is a module's memory as its kernels see it.
type space struct{ *Module }

func (s space) Find(addr uint64) *memory.Region {
	if s.slots.Slot(addr) == absentSlot {
		fault.Raise(fmt.Errorf("%w: the kernel uses a service of the runtime (the heap, a queue or a multi-grid barrier)", ErrUnsupported))
	}
	return s.runtime.Find(addr)
}

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

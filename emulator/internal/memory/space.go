// Package memory is the address space that kernels see, and a wave's accesses to it.
package memory

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
)

var le = binary.LittleEndian

// A flat address in the 4 GiB from one of these is in LDS, or in the work-item's scratch.
const (
	SharedAperture  = 0x1000_0000_0000_0000
	PrivateAperture = 0x2000_0000_0000_0000
)

// On CDNA 5 the flat address of a lane's scratch is SharedScratch, plus its number shifted by
// ScratchLaneShift. Hardware gives each wave its own base; here a wave reaches no other's scratch.
const (
	SharedScratch    = PrivateAperture | 0x1234_4000_0000
	ScratchLaneShift = 52
)

// A Region is a run of global memory.
type Region struct {
	Name     string
	Addr     uint64
	Data     []byte
	ReadOnly bool
	// Shared is set if other threads or processes use the memory while a kernel runs.
	Shared bool
	// Unordered is set if the runtime's own protocol rules the memory, so that it has no races.
	Unordered bool
	// Padding is a size to a multiple of which scalar loads may read on.
	Padding uint64

	alone [1]*Region // the list of a slot that has no other
}

// Holds reports whether addr is one of the region's.
func (r *Region) Holds(addr uint64) bool { return addr-r.Addr < uint64(len(r.Data)) }

// A Space is all of global memory.
type Space interface {
	// Find returns the region that addr lies in or, failing that, next to, or nil.
	// It gives the same pointer each time, and is called from several goroutines.
	Find(addr uint64) *Region
}

// Locate returns the region that an address belongs to, or raises a fault.
func Locate(s Space, addr uint64) *Region {
	r := s.Find(addr)
	if r == nil {
		fault.Raisef("address %#x is in no buffer", addr)
	}
	return r
}

// Bytes returns the memory at an address, or raises a fault.
func (r *Region) Bytes(addr uint64, size int, write bool) []byte {
	at, have := addr-r.Addr, uint64(len(r.Data))
	if at > have || uint64(size) > have-at {
		r.OutOfBounds(addr, size, write)
	}
	return r.Data[at:][:size]
}

// OutOfBounds raises the fault of an access that the region does not hold.
func (r *Region) OutOfBounds(addr uint64, size int, write bool) {
	verb := "load"
	if write {
		verb = "store"
	}
	fault.Raisef("out of bounds: %s of %d bytes at offset %d of %s, which has %d", verb, size, int64(addr-r.Addr), r.Name, len(r.Data))
}

// Sizes and alignments of regions in slots.
const (
	PageSize    = 4096
	BufferAlign = 256
	MaxBuffer   = math.MaxUint32 - PageSize
	slotShift   = 33
	usualSlots  = 16
)

// Slots is a space that is cut into slots, far apart, so that a stray access
// finds no other buffer. A slot's regions straddle a multiple of 4 GiB, which
// exposes a lost carry.
type Slots struct {
	base  uint64
	mutex sync.RWMutex
	slots [][]*Region // each by address
}

// NewSlots returns an empty space that starts at base.
func NewSlots(base uint64) *Slots { return &Slots{base: base, slots: make([][]*Region, 0, usualSlots)} }

// Reserve returns the number of a new slot.
func (s *Slots) Reserve() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.slots = append(s.slots, nil)
	return len(s.slots) - 1
}

// Address returns where size bytes start in a slot.
func (s *Slots) Address(slot int, size, align uint64) uint64 {
	return s.base + uint64(slot)<<slotShift + 1<<(slotShift-1) - size/2/align*align
}

// Slot returns the slot that an address lies in, whether or not it is reserved.
func (s *Slots) Slot(addr uint64) int { return int((addr - s.base) >> slotShift) }

// Set replaces a slot's regions, which are in order.
func (s *Slots) Set(slot int, regions ...*Region) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.slots[slot] = regions
}

// Map gives r the middle of a slot, and returns it.
func (s *Slots) Map(slot int, r *Region) *Region {
	r.Addr = s.Address(slot, min(uint64(len(r.Data)), MaxBuffer), BufferAlign)
	r.alone[0] = r
	s.Set(slot, r.alone[:]...)
	return r
}

// Find implements [Space].
func (s *Slots) Find(addr uint64) *Region {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	slot := s.Slot(addr)
	if slot >= len(s.slots) || len(s.slots[slot]) == 0 {
		return nil
	}
	regions := s.slots[slot]
	for len(regions) > 1 && addr >= regions[1].Addr {
		regions = regions[1:]
	}
	return regions[0]
}

// AlignUp rounds n up to a multiple of align.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) / align * align }

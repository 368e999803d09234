package memory

import (
	"iter"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// An Access is the bytes that some lanes of a wave load or store in one region,
// or in LDS or scratch. Its bounds have been checked.
type Access struct {
	Lanes uint64
	Size  int // for each lane: 1, 2 or a multiple of 4
	// A lane's bytes start at Start + At[lane].
	Start uint64
	At    *simd.Lanes
	// Regs has a register for each dword. A smaller item is in the low bits.
	Regs []simd.Lanes
}

// Offset returns where a lane's bytes start.
func (a *Access) Offset(lane uint) uint64 { return a.Start + uint64(a.At[lane%simd.MaxLanes]) }

// strides has the offsets of contiguous lanes from the first, by the size of an item.
var strides = func() (table [17]simd.Lanes) {
	for size := range table {
		for lane := range table[size] {
			table[size][lane] = uint32(size * lane)
		}
	}
	return table
}()

// Contiguous returns n if the access is by a whole wave of n lanes, each just after the last, and else 0.
func (a *Access) Contiguous() int {
	n := bits.Len64(a.Lanes)
	if n%32 != 0 || a.Lanes&(a.Lanes+1) != 0 || a.Size >= len(strides) {
		return 0
	}
	if a.At[1]-a.At[0] != uint32(a.Size) {
		return 0
	}
	var relative simd.Lanes
	simd.Offsets(&relative, a.At, -a.At[0], 0, a.Lanes)
	if n == simd.MaxLanes && relative == strides[a.Size] || n == 32 && *(*[32]uint32)(relative[:]) == *(*[32]uint32)(strides[a.Size][:]) {
		return n
	}
	return 0
}

// IsUniform reports whether all lanes have the same bytes.
func (a *Access) IsUniform() bool {
	first := a.At[simd.First(a.Lanes)]
	if a.Lanes&(a.Lanes-1) == 0 || a.At[bits.Len64(a.Lanes)-1] != first {
		return a.Lanes&(a.Lanes-1) == 0
	}
	var relative simd.Lanes
	return simd.Offsets(&relative, a.At, -first, 0, a.Lanes) == a.Lanes
}

// Ranges yields the start and end of the bytes, joined where neighbouring lanes' are adjacent or the same.
func (a *Access) Ranges() iter.Seq2[uint64, uint64] {
	return func(yield func(uint64, uint64) bool) {
		size, at := uint32(a.Size), a.At
		if n := a.Contiguous(); n > 0 {
			yield(a.Offset(0), a.Offset(0)+uint64(n*a.Size))
			return
		}
		for lanes := a.Lanes; lanes != 0; {
			start := at[simd.First(lanes)]
			end := start + size
			for lanes &= lanes - 1; lanes != 0; lanes &= lanes - 1 {
				if next := at[simd.First(lanes)]; next == end {
					end += size
				} else if next != end-size {
					break
				}
			}
			if !yield(a.Start+uint64(start), a.Start+uint64(end)) {
				return
			}
		}
	}
}

// Byte returns byte i of what a lane stores.
func (a *Access) Byte(lane uint, i int) byte { return byte(a.Regs[i/4][lane] >> (i % 4 * 8)) }

// Load copies from memory to the registers. A pair of dwords is read at once,
// so that a store of the host's is seen whole.
func (a *Access) Load(memory []byte) {
	memory, at, regs := memory[a.Start:], a.At, a.Regs
	switch a.Size {
	case 1:
		for lane := range simd.Each(a.Lanes) {
			regs[0][lane] = uint32(memory[at[lane]])
		}
		return
	case 2:
		for lane := range simd.Each(a.Lanes) {
			regs[0][lane] = uint32(le.Uint16(memory[at[lane]:]))
		}
		return
	}
	lanes := simd.Load(regs, memory, at, a.Lanes)
	if lanes == 0 {
		return
	}
	for ; len(regs) >= 2; regs = regs[2:] {
		for lane := range simd.Each(lanes) {
			pair := le.Uint64(memory[at[lane]:])
			regs[0][lane], regs[1][lane] = uint32(pair), uint32(pair>>32)
		}
		memory = memory[8:]
	}
	if len(regs) == 1 {
		for lane := range simd.Each(lanes) {
			regs[0][lane] = le.Uint32(memory[at[lane]:])
		}
	}
}

// Store copies from the registers to memory. Where lanes overlap, the last one wins.
func (a *Access) Store(memory []byte) {
	memory, at := memory[a.Start:], a.At
	for lanes := simd.Store(a.Regs, memory, at, a.Size, a.Lanes); lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % simd.MaxLanes
		b, regs := memory[at[lane]:][:a.Size], a.Regs
		for ; len(b) >= 8; b, regs = b[8:], regs[2:] {
			le.PutUint64(b, uint64(regs[1][lane])<<32|uint64(regs[0][lane]))
		}
		switch len(b) {
		case 1:
			b[0] = byte(regs[0][lane])
		case 2:
			le.PutUint16(b, uint16(regs[0][lane]))
		case 4:
			le.PutUint32(b, regs[0][lane])
		}
	}
}

// Differ returns the lanes whose bytes are not the same in two memories. It uses spare.
func (a *Access) Differ(one, other []byte, spare *[2][4]simd.Lanes) (lanes uint64) {
	n, span, load := (a.Size+3)/4, bits.Len64(a.Lanes), *a
	load.Regs = spare[0][:n]
	load.Load(one)
	if load.Regs = spare[1][:n]; a.Lanes&(a.Lanes+1) != 0 { // so that the lanes between are equal
		copy(spare[1][:n], spare[0][:n])
	}
	load.Load(other)
	for i := range n {
		if spare[0][i].SameUpTo(&spare[1][i], span) {
			continue
		}
		for lane := range simd.Each(a.Lanes) {
			if spare[0][i][lane] != spare[1][i][lane] {
				lanes |= 1 << lane
			}
		}
	}
	return lanes
}

package dense

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"
	"weak"
)

// An arena hands out memory by address-ordered first fit, and coalesces what comes back
// (Wilson and others, "Dynamic Storage Allocation", 1995). So one pass's large table can lie
// where another's small ones were, and the low pages, already touched and cached, serve first:
//
//	a, b, c = allocate(2), allocate(1), allocate(1)   aabc....
//	release(a), release(b)                            ...c....
//	d = allocate(3)                                   dddc....
//
// A table need not come back. The arena forgets its oldest chunks when it has long been full, and all
// of them if the collector finds it idle. A chunk is then garbage once its tables are. Since one table
// keeps a whole chunk alive, a full arena refuses most of a huge module's tables.
type arena struct {
	mutex   sync.Mutex
	chunks  weak.Pointer[[]*chunk]
	refused uintptr // bytes, since the last chunk was added
}

const (
	granule   = 256     // bytes; it is the unit of extents
	chunkSize = 4 << 20 // or that of a larger table
	arenaSize = 128 << 20
)

type chunk struct {
	memory  []byte
	sizes   []uint32 // of the table that starts at each granule, in bytes
	free    []extent // in order, and none touching
	longest int32    // no extent is longer
}

type extent struct{ start, length int32 }

func granules(size uintptr) int32 { return int32((size + granule - 1) / granule) }

// allocate returns memory that may hold anything but pointers, or nil. The size is at most arenaSize.
func (a *arena) allocate(size uintptr) unsafe.Pointer {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	chunks := a.chunks.Value()
	if chunks == nil {
		chunks = new([]*chunk)
		a.chunks = weak.Make(chunks)
	}
	for _, c := range *chunks {
		if table := c.allocate(size); table != nil {
			return table
		}
	}
	length := granules(max(chunkSize, size))
	room := arenaSize - granule*int(length)
	if a.refused += size; sizeOf(*chunks) > room && a.refused <= arenaSize {
		return nil
	}
	for sizeOf(*chunks) > room {
		*chunks = slices.Delete(*chunks, 0, 1)
	}
	a.refused = 0
	c := &chunk{make([]byte, granule*length), make([]uint32, length), []extent{{0, length}}, length}
	*chunks = append(*chunks, c)
	return c.allocate(size)
}

func sizeOf(chunks []*chunk) (n int) {
	for _, c := range chunks {
		n += len(c.memory)
	}
	return n
}

func (c *chunk) allocate(size uintptr) unsafe.Pointer {
	n := granules(size)
	if n > c.longest {
		return nil
	}
	for i, e := range c.free {
		if e.length >= n {
			if c.free[i] = (extent{e.start + n, e.length - n}); e.length == n {
				c.free = slices.Delete(c.free, i, i+1)
			}
			c.sizes[e.start] = uint32(size)
			return unsafe.Pointer(&c.memory[e.start*granule])
		}
	}
	c.longest = n - 1
	return nil
}

// release takes memory back if it is all of one allocation, and reports whether it did.
func (a *arena) release(table unsafe.Pointer, size uintptr) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	chunks := a.chunks.Value()
	for i := 0; chunks != nil && i < len(*chunks); i++ {
		c := (*chunks)[i]
		if offset := uintptr(table) - uintptr(unsafe.Pointer(&c.memory[0])); offset < uintptr(len(c.memory)) && offset%granule == 0 && uintptr(c.sizes[offset/granule]) == size {
			c.release(extent{int32(offset / granule), granules(size)})
			return true
		}
	}
	return false
}

func (c *chunk) release(e extent) {
	c.sizes[e.start] = 0
	from, _ := slices.BinarySearchFunc(c.free, e.start, func(e extent, start int32) int { return cmp.Compare(e.start, start) })
	to := from
	if to < len(c.free) && c.free[to].start == e.start+e.length {
		e.length += c.free[to].length
		to++
	}
	if from > 0 && c.free[from-1].start+c.free[from-1].length == e.start {
		from--
		e = extent{c.free[from].start, c.free[from].length + e.length}
	}
	c.free, c.longest = slices.Replace(c.free, from, to, e), max(c.longest, e.length)
}

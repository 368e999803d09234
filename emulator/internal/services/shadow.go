package services

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// The sanitizer's shadow memory has a byte for each granule. All of it lies
// below the slots, and all that no buffer covers is poisoned.
const (
	granule      = 8
	shadowOffset = 0x7fff8000
	shadowEnd    = 1 << 46
	poisoned     = 0xfa
	shadowMargin = 64 // more than one instruction reads
)

// shadowAt returns the shadow memory around addr.
func (rt *Runtime) shadowAt(addr uint64) *memory.Region {
	last := (addr-shadowOffset)*granule + granule - 1
	if r := rt.findBuffer(last); r != nil {
		if s := rt.shadowOf(r); addr-s.Addr <= uint64(len(s.Data))-shadowMargin/2 {
			return s
		}
	}
	return &memory.Region{Name: "the shadow of no buffer", Addr: addr &^ 3, Data: bytes.Repeat([]byte{poisoned}, shadowMargin), ReadOnly: true}
}

func (rt *Runtime) shadowOf(r *memory.Region) *memory.Region {
	if rt.shadows[r] == nil {
		end := r.Addr + uint64(len(r.Data))
		first := (r.Addr/granule - shadowMargin) &^ (shadowMargin - 1)
		data := bytes.Repeat([]byte{poisoned}, int(end/granule-first+2*shadowMargin))
		clear(data[r.Addr/granule-first : end/granule-first])
		if end%granule != 0 {
			data[end/granule-first] = byte(end % granule)
		}
		rt.shadows[r] = &memory.Region{Name: "the shadow of " + r.Name, Addr: first + shadowOffset, Data: data, Unordered: true}
	}
	return rt.shadows[r]
}

// Unmap drops the shadow of a region that is gone.
func (rt *Runtime) Unmap(r *memory.Region) {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	delete(rt.shadows, r)
}

// An object is what a report measures an access against.
type object struct {
	span
	what string
}

// noteGlobals reads the records that a constructor hands the runtime.
func (rt *Runtime) noteGlobals(c engine.Call) {
	const recordSize = 64
	for i := range c.Arg(1) {
		record := rt.bytesFrom(c.Arg(0)+i*recordSize, recordSize)
		if start, size := le.Uint64(record), le.Uint64(record[8:]); size > 0 {
			name, _, _ := bytes.Cut(rt.bytesFrom(le.Uint64(record[24:]), 0), []byte{0})
			rt.globals = append(rt.globals, object{span{start, start + size}, "global variable " + fault.Quote(string(name))})
		}
	}
}

// bytesFrom returns the rest of a buffer, which must have at least size bytes from addr on.
func (rt *Runtime) bytesFrom(addr uint64, size int) []byte {
	r := rt.findBuffer(addr)
	if r == nil {
		fault.Raisef("address %#x is in no buffer", addr)
	}
	r.Bytes(addr, size, false)
	return r.Data[addr-r.Addr:]
}

// objectsNear lists the objects that an access at addr may have been meant for.
func (rt *Runtime) objectsNear(c engine.Call, addr uint64) []object {
	r := rt.findBuffer(addr)
	switch block := rt.heap.blocks[rt.slots.Slot(addr)]; {
	case r == nil:
		return nil
	case block != nil:
		return objectsIn(c, block)
	case len(rt.globals) > 0 && c.Code.Holds(r):
		return rt.globals
	}
	return []object{{span{r.Addr, r.Addr + uint64(len(r.Data))}, c.Describe(r)}}
}

func objectsIn(c engine.Call, b *block) (objects []object) {
	var names []string
	if s := c.Code.Object.Symbol(hsaco.LDSNamesPrefix + c.Kernel.Name); s != nil {
		names = strings.Split(string(c.Code.Object.Bytes(s.Addr, s.Size)), "\x00")
	}
	for i := 1; i < len(b.redzones) && !b.freed; i++ {
		what := "a variable in LDS"
		if len(names) == len(b.redzones) {
			what = "LDS variable " + fault.Quote(names[i-1])
		}
		objects = append(objects, object{span{b.redzones[i-1].end, b.redzones[i].start}, what})
	}
	if objects == nil {
		return []object{{span{b.Addr, b.Addr + b.size}, b.Name}}
	}
	return objects
}

// badAccess describes an access that the sanitizer has caught, by the nearest object.
func (rt *Runtime) badAccess(c engine.Call, addr, size uint64, writes bool) error {
	access := fmt.Sprintf("%s of %s", choose(writes, "write", "read"), countBytes(size))
	objects := rt.objectsNear(c, addr)
	if objects == nil {
		return fmt.Errorf("%w: %s at %#x, which is in no buffer", fault.ErrSanitizer, access, addr)
	}
	end := addr + min(size, memory.MaxBuffer)
	distance := func(o object) uint64 {
		if addr >= o.end {
			return addr - o.end + 1
		}
		return o.start - min(o.start, end-1)
	}
	o := objects[0]
	for _, other := range objects[1:] {
		if distance(other) < distance(o) {
			o = other
		}
	}
	return o.overrun(access, addr, size)
}

// reportPrivate describes an access by its offset in a private variable, its size,
// whether it writes, and the variable's size.
func (*Runtime) reportPrivate(c engine.Call) {
	const start = 1 << 62
	size := c.Arg(1)
	access := fmt.Sprintf("%s of %s", choose(c.Arg(2) != 0, "write", "read"), countBytes(size))
	fault.Raise(object{span{start, start + c.Arg(3)}, "a private variable"}.overrun(access, start+c.Arg(0), size))
}

func (o object) overrun(access string, addr, size uint64) error {
	end := addr + min(size, memory.MaxBuffer)
	where := fmt.Sprintf("%s at offset %d of %s, which has %s", access, int64(addr-o.start), o.what, countBytes(o.end-o.start))
	switch {
	case addr < o.start:
		where += ": " + countBytes(o.start-addr) + " before its start"
	case end > o.end:
		where += ": " + countBytes(addr+size-o.end) + " past its end"
	}
	return fmt.Errorf("%w: %s", fault.ErrSanitizer, where)
}

func countBytes(n uint64) string { return fmt.Sprint(n, choose(n == 1, " byte", " bytes")) }

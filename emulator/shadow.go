package emulator

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// The sanitizer's shadow memory has a byte for each granule. All of it lies
// below the slots, and all that no buffer covers is poisoned.
const (
	granule      = 8
	shadowOffset = 0x7fff8000
	poisoned     = 0xfa
	shadowMargin = 64 // more than one instruction reads
)

// shadowAt returns the shadow memory around addr.
func (m *Module) shadowAt(addr uint64) *Buffer {
	last := (addr-shadowOffset)*granule + granule - 1
	if b := m.findBuffer(last); b != nil {
		if s := b.shadowed(); addr-s.addr <= uint64(len(s.data))-shadowMargin/2 {
			return s
		}
	}
	return &Buffer{name: "the shadow of no buffer", addr: addr &^ 3, data: bytes.Repeat([]byte{poisoned}, shadowMargin), readOnly: true}
}

func (b *Buffer) shadowed() *Buffer {
	if b.shadow == nil {
		end := b.addr + uint64(len(b.data))
		first := (b.addr/granule - shadowMargin) &^ (shadowMargin - 1)
		data := bytes.Repeat([]byte{poisoned}, int(end/granule-first+2*shadowMargin))
		clear(data[b.addr/granule-first : end/granule-first])
		if end%granule != 0 {
			data[end/granule-first] = byte(end % granule)
		}
		b.shadow = &Buffer{name: "the shadow of " + b.name, addr: first + shadowOffset, data: data}
	}
	return b.shadow
}

// An object is what a report measures an access against.
type object struct {
	span
	what string
}

// noteGlobals reads the records that a constructor hands the runtime.
func (m *Module) noteGlobals(table, count uint64) {
	const recordSize = 64
	for i := range count {
		r := m.global(table+i*recordSize, recordSize, false)
		start, size, name := le.Uint64(r), le.Uint64(r[8:]), le.Uint64(r[24:])
		if size > 0 {
			b := m.bufferAt(name)
			text, _, _ := bytes.Cut(b.data[min(name-b.addr, uint64(len(b.data))):], []byte{0})
			m.globals = append(m.globals, object{span{start, start + size}, "global variable " + quoteName(string(text))})
		}
	}
}

func quoteName(name string) string {
	if plain := demangle.Filter(name); plain != name {
		return fmt.Sprintf("%q (%s)", plain, name)
	}
	return fmt.Sprintf("%q", name)
}

// objectsNear lists the objects in the slot of addr.
func (d *dispatch) objectsNear(addr uint64) []object {
	m := d.module
	b := m.findBuffer(addr)
	switch block := m.heap.blocks[slotOf(addr)]; {
	case b == nil:
		return nil
	case block != nil:
		return d.objectsIn(block)
	case slotOf(addr) == imageSlot && len(m.globals) > 0:
		return m.globals
	}
	what := b.name
	if i := slices.IndexFunc(d.launch.Args, func(a Arg) bool { return a.buffer == b }); i >= 0 {
		if what = fmt.Sprint("argument ", i); d.kernel.ExplicitArgs()[i].Name != "" {
			// clang renames a pointer whose address space it changes.
			what += " " + quoteName(strings.TrimSuffix(d.kernel.ExplicitArgs()[i].Name, ".coerce"))
		}
	}
	return []object{{span{b.addr, b.addr + uint64(len(b.data))}, what}}
}

func (d *dispatch) objectsIn(b *block) (objects []object) {
	var names []string
	if v := d.module.Variable(hsaco.LDSNamesPrefix + d.kernel.Name); v != nil {
		names = strings.Split(string(v.data), "\x00")
	}
	for i := 1; i < len(b.redzones) && !b.freed; i++ {
		what := "a variable in LDS"
		if len(names) == len(b.redzones) {
			what = "LDS variable " + quoteName(names[i-1])
		}
		objects = append(objects, object{span{b.redzones[i-1].end, b.redzones[i].start}, what})
	}
	if objects == nil {
		return []object{{span{b.addr, b.addr + b.size}, b.name}}
	}
	return objects
}

// badAccess describes an access that the sanitizer has caught, by the nearest object.
func (d *dispatch) badAccess(addr, size uint64, writes bool) error {
	access := fmt.Sprintf("%s of %s", choose(writes, "write", "read"), countBytes(size))
	objects := d.objectsNear(addr)
	if objects == nil {
		return fmt.Errorf("%w: %s at %#x, which is in no buffer", ErrSanitizer, access, addr)
	}
	end := addr + min(size, maxBuffer)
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
	where := fmt.Sprintf("%s at offset %d of %s, which has %s", access, int64(addr-o.start), o.what, countBytes(o.end-o.start))
	switch {
	case addr < o.start:
		where += ": " + countBytes(o.start-addr) + " before its start"
	case end > o.end:
		where += ": " + countBytes(addr+size-o.end) + " past its end"
	}
	return fmt.Errorf("%w: %s", ErrSanitizer, where)
}

func countBytes(n uint64) string { return fmt.Sprint(n, choose(n == 1, " byte", " bytes")) }

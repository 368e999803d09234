// Package services does what a GPU runtime does for a running kernel: it prints,
// answers host calls, keeps the device heap, and backs the address sanitizer.
package services

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/assoc"
)

var le = binary.LittleEndian

// A Runtime is an address space with a device heap and the sanitizer's shadow
// memory. Several dispatches may use it at once.
type Runtime struct {
	slots *memory.Slots // which the heap's blocks take
	host  memory.Space  // the rest of memory, or nil

	mutex     sync.Mutex
	heap      heap
	sanitizes bool
	shadows   map[*memory.Region]*memory.Region
	globals   []object // that have redzones
}

// New returns the runtime of the memory in slots and in host, which may be nil.
func New(slots *memory.Slots, host memory.Space) *Runtime {
	return &Runtime{slots: slots, host: host, heap: heap{blocks: map[int]*block{}}, shadows: map[*memory.Region]*memory.Region{}}
}

// Find implements [memory.Space].
func (rt *Runtime) Find(addr uint64) *memory.Region {
	if r := rt.findBuffer(addr); r != nil && r.Holds(addr) || addr < shadowOffset || addr >= shadowEnd {
		return r
	}
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	if !rt.sanitizes {
		return rt.findBuffer(addr)
	}
	return rt.shadowAt(addr)
}

func (rt *Runtime) findBuffer(addr uint64) *memory.Region {
	if r := rt.slots.Find(addr); r != nil || rt.host == nil {
		return r
	}
	return rt.host.Find(addr)
}

// A Scope says which functions of a code object the runtime stands in for.
type Scope bool

// The scopes. With a real runtime at hand, the device libraries' own heap works.
const (
	SanitizerOnly    Scope = false
	SanitizerAndHeap Scope = true
)

// A service is the runtime's part in a device function.
type service struct {
	serve    func(*Runtime, engine.Call)
	replaces bool // the function's own code does not run
}

var services = assoc.List[string, service]{
	{"__ockl_dm_alloc", service{(*Runtime).allocate, true}},
	{"__ockl_dm_dealloc", service{(*Runtime).free, true}},
	{"__asan_malloc_impl", service{(*Runtime).allocate, true}},
	{"__asan_free_impl", service{(*Runtime).free, true}},
	{"__asan_host_report", service{func(rt *Runtime, c engine.Call) { fault.Raise(rt.badAccess(c, c.Arg(0), c.Arg(1), c.Arg(2) != 0)) }, true}},
	{"__ockl_sanitizer_report", service{func(rt *Runtime, c engine.Call) { fault.Raise(rt.badAccess(c, c.Arg(0), c.Arg(7), c.Arg(6) != 0)) }, true}},
	{"__asan_report_private", service{(*Runtime).reportPrivate, true}},
	{"__asan_poison_region", service{(*Runtime).notePoisoned, false}},
	{"__asan_register_globals", service{(*Runtime).noteGlobals, false}},
}

// Attach has the runtime serve the code's calls, from its first dispatch on.
func (rt *Runtime) Attach(code *engine.Code, scope Scope) {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	for _, s := range code.Object.Symbols {
		known, sanitizes := services.Get(s.Name), strings.HasPrefix(s.Name, "__asan_")
		if s.Type != elf.STT_FUNC || !sanitizes && known.serve == nil || scope == SanitizerOnly && strings.HasPrefix(s.Name, "__ockl_dm_") {
			continue
		}
		f := engine.Function{Start: s.Addr, End: s.Addr + s.Size, Replaces: known.replaces}
		if known.serve != nil {
			f.Serve = func(c engine.Call) {
				rt.mutex.Lock()
				defer rt.mutex.Unlock()
				known.serve(rt, c)
			}
		}
		code.Runtime, rt.sanitizes = append(code.Runtime, f), rt.sanitizes || sanitizes
	}
}

// A Console is where a kernel's text goes. A nil writer drops it.
type Console struct{ Stdout, Stderr io.Writer }

func (c Console) print(toStderr bool, text []byte) (err error) {
	if to := choose(toStderr, c.Stderr, c.Stdout); to != nil {
		_, err = to.Write(text)
	}
	return err
}

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

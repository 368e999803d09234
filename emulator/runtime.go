package emulator

import (
	"context"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A service is a function of a device runtime that the emulator has a part in.
// Its parameters and result are 64 bits wide.
type service struct {
	name string
	// serve runs for each active lane when the function is entered.
	serve func(w *wave, c call)
	// replaces is set if the function's own code does not run.
	replaces bool
}

// A call is one lane's arguments.
type call struct {
	w    *wave
	lane uint
}

func (c call) arg(i int) uint64 {
	if 2*i+1 >= len(c.w.v) {
		raisef("the descriptor grants too few VGPRs for the call's arguments")
	}
	return uint64(c.w.v[2*i+1][c.lane])<<32 | uint64(c.w.v[2*i][c.lane])
}

func (c call) result(v uint64) { c.w.v[0][c.lane], c.w.v[1][c.lane] = uint32(v), uint32(v>>32) }

var services = [...]service{
	{"__ockl_dm_alloc", serveAllocate, true},
	{"__ockl_dm_dealloc", serveFree, true},
	{"__asan_malloc_impl", serveAllocate, true},
	{"__asan_free_impl", serveFree, true},
	{"__asan_host_report", func(w *wave, c call) { raise(w.badAccess(c.arg(0), c.arg(1), c.arg(2) != 0)) }, true},
	{"__ockl_sanitizer_report", func(w *wave, c call) { raise(w.badAccess(c.arg(0), c.arg(7), c.arg(6) != 0)) }, true},
	{"__asan_poison_region", func(w *wave, c call) { w.module.heap.notePoisoned(span{c.arg(0), c.arg(0) + c.arg(1)}) }, false},
	{"__asan_register_globals", func(w *wave, c call) { w.module.noteGlobals(c.arg(0), c.arg(1)) }, false},
}

func serveAllocate(w *wave, c call) { c.result(w.allocate(c.arg(0))) }
func serveFree(w *wave, c call)     { w.free(c.arg(0)) }

const (
	sanitizerPrefix = "__asan_"
	returnAddress   = isa.S0 + 30
	callSize        = 4
)

// A runtimeFunc is a function of the sanitizer, or one that has a service.
type runtimeFunc struct {
	span
	service service
}

func (m *Module) findRuntime() {
	for _, s := range m.object.Symbols {
		f := runtimeFunc{span: span{s.Addr, s.Addr + s.Size}}
		if i := slices.IndexFunc(services[:], func(known service) bool { return known.name == s.Name }); i >= 0 {
			f.service = services[i]
		}
		if sanitizes := strings.HasPrefix(s.Name, sanitizerPrefix); s.Type == elf.STT_FUNC && (sanitizes || f.service.serve != nil) {
			m.runtime, m.hasShadow = append(m.runtime, f), m.hasShadow || sanitizes
		}
	}
}

func (m *Module) runtimeAt(pc uint64) *runtimeFunc {
	for i := range m.runtime {
		if f := &m.runtime[i]; f.start <= pc && pc < f.end {
			return f
		}
	}
	return nil
}

// hook adds the emulator's part to o, if it starts a function of the runtime.
func (m *Module) hook(o *op) {
	f, run := m.runtimeAt(o.pc), o.run
	if f == nil || f.start != o.pc {
		return
	}
	o.run = func(w *wave, o *op) {
		back := w.scalar(returnAddress, true) - m.base
		if m.runtimeAt(back-callSize) == nil {
			w.runtimeCall = back - callSize
		}
		if f.service.serve != nil {
			w.serve(&f.service, o)
		}
		if f.service.replaces {
			w.loads.forget() // a callee waits for all
			w.next = w.at(back)
		} else {
			run(w, o)
		}
	}
}

// serve blames a fault on the program's call of the runtime.
func (w *wave) serve(s *service, entry *op) {
	w.op = &op{pc: w.runtimeCall}
	for lane := range eachLane(w.exec()) {
		w.lane = int(lane)
		s.serve(w, call{w, lane})
	}
	w.op, w.lane = entry, -1
}

func (m *Module) runConstructors() error {
	for _, k := range m.object.Kernels {
		if k.Kind != "init" {
			continue
		}
		if _, err := m.Run(context.Background(), Launch{Kernel: k.Name, Grid: [3]uint32{1}}); err != nil {
			return fmt.Errorf("in a global constructor: %w", err)
		}
	}
	return nil
}

// hardwareLDS returns how much of the launch's LDS takes room on the chip.
func (d *dispatch) hardwareLDS() uint64 {
	if d.module.object.Symbol(hsaco.LDSTablePrefix+d.kernel.Name) != nil {
		return uint64(d.kernel.Descriptor.GroupSegmentSize)
	}
	return d.ldsSize
}

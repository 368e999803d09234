package engine

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A Function is a function of a device runtime. A fault of its service is
// blamed on the place where the program called the runtime.
type Function struct {
	Start, End uint64
	// Serve, unless nil, runs for each active lane when the function is entered.
	Serve func(Call)
	// Replaces is set if the function's own code does not run.
	Replaces bool
}

// A Call is one lane's call of a Function. Parameters and the result are 64 bits wide.
type Call struct {
	*Dispatch
	w    *wave
	lane uint
}

// Arg returns an argument.
func (c Call) Arg(i int) uint64 {
	if 2*i+1 >= len(c.w.v) {
		fault.Raisef("the descriptor grants too few VGPRs for the call's arguments")
	}
	return uint64(c.w.v[2*i+1][c.lane])<<32 | uint64(c.w.v[2*i][c.lane])
}

// Return sets the result.
func (c Call) Return(v uint64) { c.w.v[0][c.lane], c.w.v[1][c.lane] = uint32(v), uint32(v>>32) }

// Forget drops what the dispatch knows of a region that is gone.
func (c Call) Forget(r *memory.Region) {
	delete(c.w.tracked, r)
	delete(c.w.views, r)
}

const (
	returnAddress = isa.S0 + 30
	callSize      = 4
)

func (c *Code) runtimeAt(pc uint64) *Function {
	for i := range c.Runtime {
		if f := &c.Runtime[i]; f.Start <= pc && pc < f.End {
			return f
		}
	}
	return nil
}

// hook adds the emulator's part to o, which starts a function of the runtime.
func (c *Code) hook(o *op, f *Function) {
	run := o.run
	o.served = f.Serve != nil
	o.run = func(w *wave, o *op) {
		back := w.scalar(returnAddress, true) - c.Base
		if c.runtimeAt(back-callSize) == nil {
			w.runtimeCall = back - callSize
		}
		if f.Serve != nil {
			w.serve(f, o)
		}
		if f.Replaces {
			w.loads.forget() // a callee waits for all
			w.next = w.at(back)
		} else {
			run(w, o)
		}
	}
}

func (w *wave) serve(f *Function, entry *op) {
	w.communicate()
	w.op = &op{pc: w.runtimeCall}
	for lane := range simd.Each(w.exec()) {
		w.lane = int(lane)
		f.Serve(Call{&w.Dispatch, w, lane})
	}
	w.op, w.lane = entry, -1
}

// Describe names a region as the kernel's author knows it: by the argument that
// points into it, if there is one.
func (d *Dispatch) Describe(r *memory.Region) string {
	for i, a := range d.Kernel.ExplicitArgs() {
		if pointer, ok := d.argument(a); ok && a.ValueKind == hsaco.GlobalBuffer && (pointer == r.Addr || r.Holds(pointer)) {
			return describeArgument(i, a)
		}
	}
	return r.Name
}

// argument returns the value of an argument of up to eight bytes.
func (d *Dispatch) argument(a hsaco.Arg) (uint64, bool) {
	kernargs, at := d.Memory.Find(d.Kernargs), d.Kernargs+uint64(a.Offset)
	if kernargs == nil || a.Size < 1 || a.Size > 8 || !kernargs.Holds(at) || !kernargs.Holds(at+uint64(a.Size)-1) {
		return 0, false
	}
	return memory.ReadBits(kernargs.Bytes(at, a.Size, false)), true
}

func describeArgument(index int, a hsaco.Arg) string {
	if a.Name == "" {
		return fmt.Sprint("argument ", index)
	}
	// clang renames a pointer whose address space it changes.
	return fmt.Sprint("argument ", index, " ", fault.Quote(strings.TrimSuffix(a.Name, ".coerce")))
}

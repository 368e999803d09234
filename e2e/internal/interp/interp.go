// Package interp interprets the subset of LLVM IR that package randkernel
// prints, a work-item at a time, as the LangRef defines it.
//
// It is the judge where wavec and llc disagree, since llc too miscompiles some
// random kernels. For that reason it shares no code with wavec. It also checks
// the generator: poison and stray accesses are errors. Where the generator
// means to risk poison, a "; stand-in:" comment gives what to run instead.
package interp

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

// A value has the bits of each lane of a vector, or each field of a structure,
// in a word or two.
type value []uint64

// A Module is parsed IR. It implements [device.Program] for launches of one
// dimension.
type Module struct {
	waveSize  int
	addresses map[string]uint64 // of variables and functions
	objects   [][]byte          // initial memory
	functions map[uint64]*function
}

type function struct {
	params []int   // slots
	slots  []value // a new frame: constants, and nil for the rest
	entry  *block
}

type block struct {
	phis  []phi
	steps []func(*frame)
	next  func(*frame) *block // nil for a return
}

type phi struct {
	slot int
	from map[*block]int
}

type frame struct {
	*item
	slots  []value
	result value
}

// An item is a work-item.
type item struct {
	module    *Module
	memory    *memory
	id, group uint64
	// At a barrier or an operation across lanes, an item leaves its operand in
	// offered and pauses. When it resumes, wave holds those of its wave.
	pause   func(struct{}) bool
	offered value
	wave    []value
}

// memory is one space for all address spaces. An address is an object's index
// and, biased so that it may be negative, an offset.
type memory [][]byte

const offsetBias = 1 << 31

func (m *memory) add(data []byte) uint64 {
	*m = append(*m, data)
	return uint64(len(*m)-1)<<32 + offsetBias
}

func (m *memory) at(address uint64, size int) []byte {
	object, offset := (*m)[address>>32], int(uint32(address))-offsetBias
	return object[offset : offset+size : len(object)]
}

// catch turns a panic into an error. Malformed or undefined programs end in
// one, be it only that of an index out of range.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("interpreter: %v", cause)
	}
}

// Run implements [device.Program].
func (m *Module) Run(l *device.Launch) (err error) {
	defer catch(&err)
	var mem memory
	for _, object := range m.objects {
		mem.add(bytes.Clone(object))
	}
	var args []value
	for _, arg := range l.Args {
		if arg.Kind == device.Buffer {
			args = append(args, value{mem.add(arg.Data)})
		} else {
			args = append(args, typ{bits: 8 * len(arg.Data), lanes: 1}.load(arg.Data))
		}
	}
	for group := range l.Global[0] / l.Local[0] {
		items := make([]item, l.Local[0])
		for id := range items {
			items[id] = item{module: m, memory: &mem, id: uint64(id), group: uint64(group)}
		}
		m.runGroup(m.functions[m.addresses["@"+l.Kernel]], args, items)
	}
	return nil
}

// runGroup runs every item up to its next pause, over and over.
func (m *Module) runGroup(kernel *function, args []value, items []item) {
	var resumes []func() (struct{}, bool)
	for i := range items {
		resume, _ := iter.Pull(func(pause func(struct{}) bool) {
			items[i].pause = pause
			items[i].call(kernel, args)
		})
		resumes = append(resumes, resume)
	}
	for {
		var offers []value
		for i, resume := range resumes {
			if _, paused := resume(); paused {
				offers = append(offers, items[i].offered)
			}
		}
		if len(offers) == 0 {
			return
		}
		if len(offers) < len(items) {
			panic(errors.New("only some work-items reach a convergent operation"))
		}
		for i := range items {
			first := i / m.waveSize * m.waveSize
			items[i].wave = offers[first:min(first+m.waveSize, len(offers))]
		}
	}
}

// meet waits for the whole group, and returns what the item's wave offered.
func (it *item) meet(offer value) []value {
	it.offered = offer
	it.pause(struct{}{})
	return it.wave
}

func (it *item) call(f *function, args []value) value {
	fr := &frame{item: it, slots: append([]value(nil), f.slots...)}
	for i, slot := range f.params {
		fr.slots[slot] = args[i]
	}
	var incoming []value
	for from, b := (*block)(nil), f.entry; b != nil; from, b = b, b.next(fr) {
		incoming = incoming[:0]
		for _, phi := range b.phis {
			incoming = append(incoming, fr.slots[phi.from[from]])
		}
		for i, phi := range b.phis {
			fr.slots[phi.slot] = incoming[i]
		}
		for _, step := range b.steps {
			step(fr)
		}
	}
	return fr.result
}

package emulator

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/wavec-dev/wavec/internal/isa"
)

const maxLanes = 64

// lanes is one vector register.
type lanes [maxLanes]uint32

// eachLane yields the numbers of a mask's set bits, lowest first.
func eachLane(mask uint64) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for m := mask; m != 0; m &= m - 1 {
			if !yield(uint(bits.TrailingZeros64(m)) % maxLanes) {
				return
			}
		}
	}
}

type waveState uint8

const (
	running waveState = iota
	asleep            // for the rest of its turn
	atBarrier
	ended
)

// A wave is the state of one wavefront.
type wave struct {
	*dispatch
	group *workgroup
	index int // in the workgroup

	state waveState
	op    *op // the instruction that is running, or the last that ran
	next  *op // nil for the one that follows op
	lane  int // the lane that is accessing memory, or -1

	s    [isa.ExecHi + 2]uint32 // the spare lets a pair start at any register
	v    []lanes                // from v0; AGPRs follow where the program puts them
	scc  bool
	mode floatMode

	gprIndexing bool
	signalled   uint64 // the barrier phase that must complete before s_barrier_wait ends

	flatScratch uint64           // where no SGPRs hold it
	scratch     [maxLanes][]byte // each lane's, empty until it is used
	loads       scoreboard
	runtimeCall uint64 // where the program last called a device runtime
}

// A kernelError unwinds from a faulting instruction to the scheduler.
type kernelError struct{ error }

func raise(err error) { panic(kernelError{err}) }

func raisef(format string, args ...any) { raise(fmt.Errorf(format, args...)) }

func (w *wave) vector(r isa.Reg) *lanes { return &w.v[r-isa.V0] }

func (w *wave) scalar(r isa.Reg, wide bool) uint64 {
	if wide {
		return uint64(w.s[r+1])<<32 | uint64(w.s[r])
	}
	return uint64(w.s[r])
}

func (w *wave) setScalar(r isa.Reg, wide bool, v uint64) {
	if r == isa.Null {
		return
	}
	w.s[r] = uint32(v)
	if wide {
		w.s[r+1] = uint32(v >> 32)
	}
}

func (w *wave) mask(r isa.Reg) uint64 {
	if r == isa.Null {
		return 0
	}
	return w.scalar(r, w.arch.Wave64)
}

func (w *wave) setMask(r isa.Reg, v uint64) { w.setScalar(r, w.arch.Wave64, v) }

func (w *wave) exec() uint64 { return w.scalar(isa.Exec, w.arch.Wave64) }

// advance runs the wave for at most n instructions.
func (w *wave) advance(n uint64) {
	for d := w.dispatch; n > 0 && w.state == running; n-- {
		d.steps++
		o := w.next
		if o == nil {
			o = w.successor(w.op)
		}
		w.op, w.next = o, o.next
		if w.gprIndexing {
			o = w.indexed(o)
		}
		if len(w.loads.waiting) != 0 {
			w.checkWaits(o)
		}
		o.run(w, o)
	}
}

// fault describes an error at the wave's current instruction.
func (w *wave) fault(err error) *Fault {
	lane := w.lane
	if lane < 0 {
		lane = bits.TrailingZeros64(w.exec()) % maxLanes
	}
	f := &Fault{Kernel: w.kernel.Name, Workgroup: w.group.id, WorkItem: w.workItem(lane), PC: w.op.pc, Err: err}
	f.Function = w.module.functionAt(f.PC)
	if file, line, column := w.module.object.SourceOf(f.PC); line != 0 {
		f.Source = fmt.Sprintf("%s:%d:%d", file, line, column)
	}
	if w.op.original.Op != isa.Invalid {
		f.Instruction = w.op.original.Text(w.arch)
	}
	return f
}

func (w *wave) workItem(lane int) [3]uint32 {
	n, size := uint32(w.index*w.waveSize+lane), w.group.size
	return [3]uint32{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

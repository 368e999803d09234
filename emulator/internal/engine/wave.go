package engine

import (
	"debug/elf"
	"fmt"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

const maxLanes = simd.MaxLanes

type lanes = simd.Lanes

type waveState uint8

const (
	running waveState = iota
	asleep            // for the rest of its turn
	atBarrier
	atNamedBarrier
	ended
)

// A wave is the state of one wavefront.
type wave struct {
	*worker
	group    *workgroup
	index    int // in the workgroup
	allLanes uint64

	state waveState
	op    *op // the instruction that is running, or the last that ran
	next  *op // nil for the one that follows op
	lane  int // the lane that is accessing memory, or -1

	simd.Scalars
	v []lanes // from v0; AGPRs follow where the program puts them
	registerFile
	mode alu.FloatMode

	gprIndexing  bool
	signalled    uint64 // the barrier phase that must complete before s_barrier_wait ends
	barrier      membership
	clusterPhase uint64 // the barriers of its cluster that it has passed

	checks *checks // nil unless races are checked
	real   *wave   // set in a twin

	lds         []byte
	flatScratch uint64 // where no SGPRs hold it
	usesScratch uint64 // the lanes whose part has been filled with garbage
	loads       scoreboard
	transfers   [2][]transfer // by counter, the oldest first
	runtimeCall uint64        // where the program last called a device runtime
}

// A registerFile is the large part of a wave's state. A wave takes one at its first
// turn and gives it up at its end, so that waves which meet no barrier share one.
type registerFile struct {
	file    []lanes // the registers that simd programs use, and then the wave's; or nil
	scratch []byte  // lane after lane
}

func (w *wave) vector(r isa.Reg) *lanes { return &w.v[r-isa.V0] }

func (w *wave) scalar(r isa.Reg, wide bool) uint64 {
	if wide {
		return uint64(w.S[r+1])<<32 | uint64(w.S[r])
	}
	return uint64(w.S[r])
}

func (w *wave) setScalar(r isa.Reg, wide bool, v uint64) {
	if r == isa.Null {
		return
	}
	w.S[r] = uint32(v)
	if wide {
		w.S[r+1] = uint32(v >> 32)
	}
}

func (w *wave) mask(r isa.Reg) uint64 {
	if r == isa.Null {
		return 0
	}
	return w.scalar(r, w.arch.Wave64)
}

func (w *wave) setMask(r isa.Reg, v uint64) { w.setScalar(r, w.arch.Wave64, v) }

func (w *wave) exec() uint64 { return w.scalar(isa.Exec, true) & w.allLanes }

// registers returns n vector registers from r on.
func (w *wave) registers(r isa.Reg, n int) []lanes { return w.v[r-isa.V0:][:n] }

// advance runs the wave for at most so many instructions, and for no longer than to
// the first branch after a turn's worth.
func (w *wave) advance(turn, most uint64) {
	k := w.worker
	if w.file == nil && w.state == running {
		w.takeFile()
	}
	for turnEnd, limit := k.steps+turn, k.steps+most; k.steps < limit && w.state == running; {
		o := w.next
		if o == nil {
			o = w.successor(w.op)
		}
		if w.op, w.next = o, o.next; o.fusible {
			if !w.gprIndexing && w.runFused(o, limit-k.steps) {
				continue
			}
			o = w.single(o)
		}
		k.steps++
		k.executed[o.unit]++
		if w.gprIndexing {
			o = w.indexed(o)
		}
		if w.loads.filled != 0 && w.loads.blocks(o) {
			w.checkWaits(o)
		}
		if c := w.checks; c != nil && (o.watched || c.twin != nil) {
			w.runChecked(o)
		} else {
			o.run(w, o)
		}
		if k.steps >= turnEnd && o.unit == branchUnit {
			return
		}
	}
}

// fault describes an error at the wave's current instruction.
func (w *wave) fault(err error) *fault.Fault {
	return w.faultAt(w.op.pc, choose(w.lane < 0, simd.First(w.exec()), w.lane), err)
}

func (w *wave) faultAt(pc uint64, lane int, err error) *fault.Fault {
	f := w.describeCode(pc, err)
	f.Workgroup, f.WorkItem = w.group.id, w.workItem(lane)
	return f
}

// describeCode returns a fault that lacks its workgroup and work-item.
func (k *worker) describeCode(pc uint64, err error) *fault.Fault {
	object := k.Code.Object
	f := &fault.Fault{Kernel: k.Kernel.Name, PC: pc, Err: err}
	if s := symbolAt(object, pc, elf.STT_FUNC); s != nil {
		f.Function = s.Name
	}
	if file, line, column := object.SourceOf(pc); line != 0 {
		f.Source = fmt.Sprintf("%s:%d:%d", file, line, column)
	}
	if o := new(op); k.decode(o, pc, 0) == nil {
		f.Instruction = o.Text(k.arch)
	}
	return f
}

func symbolAt(object *hsaco.Object, addr uint64, kind elf.SymType) *hsaco.Symbol {
	for i := range object.Symbols {
		if s := &object.Symbols[i]; s.Type == kind && addr-s.Addr < s.Size {
			return s
		}
	}
	return nil
}

func (w *wave) workItem(lane int) [3]uint32 { return workItem(w.index*w.waveSize+lane, w.group.size) }

// workItem returns the position of the nth work-item in a workgroup of that size.
func workItem(n int, size [3]uint32) [3]uint32 {
	return [3]uint32{uint32(n) % size[0], uint32(n) / size[0] % size[1], uint32(n) / size[0] / size[1]}
}

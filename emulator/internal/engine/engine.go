// Package engine executes a dispatch: it decodes instructions, runs waves, and
// schedules workgroups, over an address space that its caller supplies.
//
// It is a threaded interpreter. An instruction is decoded once into an op, which
// holds the function that runs it for a whole wave. To give a new instruction a
// meaning, add a row to a table of package alu if it is arithmetic within a
// lane, and otherwise a function to families.
package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/race"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

var le = binary.LittleEndian

// Code is a code object that has been loaded. Several dispatches may use it at once.
type Code struct {
	Object *hsaco.Object // instructions come from its segments
	Base   uint64        // what loading added to its addresses
	// Runtime lists the functions of device runtimes. It is set before the first dispatch.
	Runtime []Function

	marks func() *hsaco.Marks
	mutex sync.Mutex
	idle  map[*hsaco.Kernel][]*program // with the code that earlier dispatches have decoded
}

// NewCode returns the code of an object that is loaded at base.
func NewCode(object *hsaco.Object, base uint64) *Code {
	return &Code{Object: object, Base: base, marks: sync.OnceValue(object.Marks), idle: map[*hsaco.Kernel][]*program{}}
}

// Holds reports whether a region has any of the object's segments.
func (c *Code) Holds(r *memory.Region) bool {
	return slices.ContainsFunc(c.Object.Segments, func(s hsaco.Segment) bool { return r.Holds(c.Base + s.Addr) })
}

// A Dispatch is one launch of a kernel, as the hardware gets it.
type Dispatch struct {
	Code   *Code
	Kernel *hsaco.Kernel
	Memory memory.Space

	Grid, Block [3]uint32 // in work-items; none is zero
	// LDS is the bytes of each workgroup, and Scratch those of each work-item.
	LDS, Scratch uint64
	// These are what the user SGPRs get: three addresses, and the dispatch's number.
	Kernargs, Packet, Queue, ID uint64

	// Races makes a fault of a data race, a divergent barrier, and a use of uninitialised memory.
	Races bool
	// BankConflicts has Stats.BankConflicts counted.
	BankConflicts bool
	// Workers is how many goroutines run workgroups. Zero means one for each CPU.
	Workers int
	// MaxSteps bounds all instructions. If it is zero, MaxStall bounds those in which
	// no workgroup finishes. MaxMemory bounds the resident waves. Zero is the default.
	MaxSteps, MaxStall, MaxMemory uint64

	// The functions may be nil, and are called on Run's goroutine.

	// Progress is called about every 65,536 instructions.
	Progress func(Progress)
	// Yield is called between rounds of turns. idle says that every wave slept.
	Yield func(idle bool) error
	// Interrupt receives a wave's message to the host, which is otherwise a trap.
	// With it, sleeping waves are taken to wait for the host, and not to stall.
	Interrupt func(m0 uint32)
}

// Progress says how far a dispatch has come.
type Progress struct {
	Finished, Workgroups uint64
	Steps                uint64 // what MaxSteps bounds
}

// Limits and defaults of a dispatch.
const (
	defaultMaxMemory = 128 << 20
	defaultMaxStall  = 100_000_000
	maxResidentWaves = 2048
)

// Run executes a dispatch. An error of the running kernel is a *fault.Fault,
// and comes with the statistics up to that point.
func Run(ctx context.Context, d *Dispatch) (Stats, error) {
	s, err := newScheduler(ctx, d)
	if err != nil {
		return Stats{}, fmt.Errorf("kernel %s: %w", d.Kernel.Name, err)
	}
	defer s.release()
	err = s.schedule()
	return s.stats(), err
}

// A dispatch is what all who work on a Dispatch share.
type dispatch struct {
	Dispatch
	ctx         context.Context
	groups      [3]uint32
	total       uint64 // workgroups
	userData    []uint32
	waveSync    *waveSync // made when first used
	lastCluster *cluster
	races       race.Detector

	mutex   sync.Mutex // for tracked
	tracked map[*memory.Region]*tracking
}

func newDispatch(ctx context.Context, given *Dispatch) *dispatch {
	d := &dispatch{Dispatch: *given, ctx: ctx, total: 1, tracked: map[*memory.Region]*tracking{}}
	d.MaxStall, d.MaxMemory = cmp.Or(d.MaxStall, defaultMaxStall), cmp.Or(d.MaxMemory, defaultMaxMemory)
	d.Scratch = choose(d.Kernel.Descriptor.PrivateSegment, memory.AlignUp(d.Scratch, 4), 0)
	for i := range d.groups {
		d.groups[i] = (d.Grid[i]-1)/d.Block[i] + 1
		d.total = min(d.total, math.MaxUint64/uint64(d.groups[i])) * uint64(d.groups[i])
	}
	// A kernel with software LDS keeps all but a pointer to it in global memory.
	if d.Code.Object.Symbol(hsaco.LDSTablePrefix+d.Kernel.Name) != nil {
		d.LDS = uint64(d.Kernel.Descriptor.GroupSegmentSize)
	}
	d.userData = d.userSGPRs()
	return d
}

// check refuses a descriptor that contradicts itself or the processor.
func (k *worker) check() error {
	desc, maxLDS := &k.Kernel.Descriptor, uint64(k.Code.Object.Target.MaxLDS())
	switch {
	case k.Kernel.Entry%hsaco.EntryAlign != 0:
		return fmt.Errorf("its entry point %#x is not aligned to %d bytes", k.Kernel.Entry, hsaco.EntryAlign)
	case desc.Wave32 && !k.gen.has(feature.Wave32):
		return errors.New("its descriptor asks for waves of 32 lanes, which the processor does not have")
	case k.gen.architectedScratch && (desc.PrivateSegmentBuffer || desc.FlatScratchInit):
		return errors.New("its descriptor asks for scratch registers that the processor does not have")
	case len(k.userData) > int(desc.UserSGPRCount):
		return fmt.Errorf("its descriptor enables %d user SGPRs but counts %d", len(k.userData), desc.UserSGPRCount)
	case k.vgprs < choose(k.gen.packedIDs, 1, 1+int(desc.WorkitemIDs)) || desc.WorkitemIDs > 2:
		return errors.New("its descriptor asks for work-item ids that do not fit")
	case k.gen.idsInTTMP && max(k.groups[1], k.groups[2]) > 1<<16:
		return errors.New("the grid has more than 65536 workgroups in Y or Z")
	case !k.fitsClusters():
		return fmt.Errorf("its grid of %v workgroups cannot be made of clusters of %v", k.groups, k.Kernel.ClusterDims)
	case k.LDS > maxLDS:
		return fmt.Errorf("it needs %d bytes of LDS, over the limit of %d", k.LDS, maxLDS)
	case k.groupBytes() > k.MaxMemory:
		return fmt.Errorf("%w: a workgroup needs %d bytes, over %d", fault.ErrMemoryLimit, k.groupBytes(), k.MaxMemory)
	case k.Scratch*maxLanes > maxWindow:
		return fmt.Errorf("it needs %d bytes of scratch, over the limit of %d", k.Scratch, maxWindow/maxLanes)
	}
	return nil
}

// groupBytes returns the memory that a resident workgroup takes.
func (k *worker) groupBytes() uint64 {
	return k.LDS + uint64(k.wavesIn(k.Block))*(uint64(k.vgprs+k.agprs)*4*maxLanes+k.Scratch*uint64(k.waveSize))
}

func bit(b bool) int64 { return choose[int64](b, 1, 0) }

func choose[T any](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

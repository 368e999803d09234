package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/services"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// Limits and defaults of a launch.
const (
	maxWorkgroupSize    = 1024
	maxKernargSize      = 1 << 20
	defaultDynamicStack = 1 << 10 // HIP's hipLimitStackSize
	maxHostcallWaves    = 2048    // as many as can be resident
	dynamicLDSAlign     = 16
)

// Run dispatches a kernel and waits for it. An error of the running kernel is a
// *Fault, and comes with the statistics up to that point.
func (m *Module) Run(ctx context.Context, l Launch) (Stats, error) {
	k, err := m.findKernel(l.Kernel)
	if err != nil {
		return Stats{}, err
	}
	d := &dispatch{module: m, launch: l, Dispatch: engine.Dispatch{
		Code: m.code, Kernel: k, Memory: space{m}, Queue: m.absentService(),
		MaxSteps: l.MaxSteps, MaxStall: m.maxStall, MaxMemory: l.MaxMemory, Progress: l.Progress,
		Races: l.Races, BankConflicts: l.BankConflicts, Workers: l.Workers,
	}}
	for _, step := range []func() error{d.checkMetadata, d.shapeGrid, d.writeKernargs} {
		if err := step(); err != nil {
			return Stats{}, fmt.Errorf("kernel %s: %w", k.Name, err)
		}
	}
	d.sizeScratch()
	d.writePacket()
	return d.run(ctx)
}

// A dispatch does for one launch what a host's runtime does.
type dispatch struct {
	engine.Dispatch
	module  *Module
	launch  Launch
	dims    int
	printed *services.PrintfBuffer
}

func (d *dispatch) run(ctx context.Context) (Stats, error) {
	allocations, frees := d.module.runtime.HeapCounts()
	stats, err := engine.Run(ctx, &d.Dispatch)
	stats.Allocations, stats.Frees = d.module.runtime.HeapCounts()
	stats.Allocations, stats.Frees = stats.Allocations-allocations, stats.Frees-frees
	if d.printed == nil {
		return stats, err
	}
	if printErr := d.printed.Drain(d.module.object.Metadata.Printf); err == nil && printErr != nil {
		err = fmt.Errorf("kernel %s: %w", d.Kernel.Name, printErr)
	}
	return stats, err
}

// checkMetadata refuses metadata that contradicts the descriptor.
func (d *dispatch) checkMetadata() error {
	k, desc := d.Kernel, &d.Kernel.Descriptor
	switch {
	case k.WavefrontSize != desc.WaveSize():
		return fmt.Errorf("its metadata asks for waves of %d lanes, its descriptor for %d", k.WavefrontSize, desc.WaveSize())
	case k.GroupSegmentSize != int(desc.GroupSegmentSize) || k.PrivateSegmentSize != int(desc.PrivateSegmentSize) || k.UsesDynamicStack != desc.UsesDynamicStack:
		return errors.New("its metadata and its descriptor disagree about LDS or scratch")
	case k.KernargSegmentSize < 0 || k.KernargSegmentSize > maxKernargSize:
		return fmt.Errorf("its arguments take %d bytes, over the limit of %d", k.KernargSegmentSize, maxKernargSize)
	}
	return nil
}

func (d *dispatch) shapeGrid() error {
	l, k := &d.launch, d.Kernel
	for d.dims < len(l.Grid) && l.Grid[d.dims] != 0 {
		d.dims++
	}
	size := uint64(1)
	for i := range l.Grid {
		if i >= d.dims {
			if d.dims == 0 || l.Grid[i] != 0 {
				return fmt.Errorf("the grid %s is empty", fault.Triple(l.Grid))
			}
			l.Grid[i] = 1
		}
		l.Block[i] = max(l.Block[i], 1)
		size *= uint64(min(l.Block[i], math.MaxUint16))
	}
	if r := k.ReqdWorkgroupSize; len(r) == 3 && r[0] != 0 && [3]uint32{uint32(r[0]), uint32(r[1]), uint32(r[2])} != l.Block {
		return fmt.Errorf("it requires the workgroup size (%d,%d,%d), not %s", r[0], r[1], r[2], fault.Triple(l.Block))
	}
	if limit := min(k.MaxFlatWorkgroupSize, maxWorkgroupSize); int64(size) > int64(limit) {
		return fmt.Errorf("the workgroup size %s is over its limit of %d work-items", fault.Triple(l.Block), limit)
	}
	for i := range l.Grid {
		if k.UniformWorkgroupSize != 0 && l.Grid[i]%l.Block[i] != 0 {
			return fmt.Errorf("it requires whole workgroups, but %s does not divide the grid %s", fault.Triple(l.Block), fault.Triple(l.Grid))
		}
	}
	d.Grid, d.Block = l.Grid, l.Block
	return nil
}

// writeKernargs fills the kernarg segment and lays out LDS: the kernel's own,
// then the launch's dynamic part, then that of each Local argument.
func (d *dispatch) writeKernargs() error {
	k := d.Kernel
	explicit := k.ExplicitArgs()
	if len(explicit) != len(d.launch.Args) {
		return fmt.Errorf("it takes %d arguments, not %d", len(explicit), len(d.launch.Args))
	}
	for _, a := range k.Args {
		if a.Offset < 0 || a.Size < 0 || a.Size > k.KernargSegmentSize-a.Offset {
			return fmt.Errorf("its metadata puts an argument outside the %d bytes that it declares", k.KernargSegmentSize)
		}
	}
	data := make([]byte, k.KernargSegmentSize)
	d.module.garbage.Fill(data)
	d.LDS = uint64(k.Descriptor.GroupSegmentSize) + uint64(d.launch.DynamicLDS)
	for i, a := range explicit {
		if err := d.writeArg(data[a.Offset:][:a.Size], a, d.launch.Args[i]); err != nil {
			return fmt.Errorf("argument %d %w", i, err)
		}
	}
	for _, a := range k.Args {
		if v, ok := d.hiddenArg(a.ValueKind); ok {
			memory.WriteBits(data[a.Offset:][:a.Size], v)
		}
	}
	const cacheLine = 64
	d.Kernargs = d.module.mapFixed(kernargSlot, &memory.Region{Name: "the kernel's arguments", Data: data, Padding: cacheLine})
	return nil
}

func (d *dispatch) writeArg(place []byte, want hsaco.Arg, arg Arg) error {
	switch isLocal := want.ValueKind == hsaco.DynamicSharedPointer; {
	case isLocal && !arg.isLocal:
		return errors.New("points at LDS, and needs a size")
	case isLocal:
		at := memory.AlignUp(d.LDS, uint64(choose(want.PointeeAlign > 0, want.PointeeAlign, dynamicLDSAlign)))
		memory.WriteBits(place, at)
		d.LDS = at + uint64(arg.local)
	case arg.isLocal:
		return errors.New("does not point at LDS")
	case arg.buffer != nil && arg.buffer.module != d.module:
		return errors.New("is a buffer of another module")
	case arg.buffer != nil && len(place) != 8:
		return fmt.Errorf("is a value of %d bytes, not a buffer", len(place))
	case arg.buffer != nil:
		le.PutUint64(place, arg.buffer.Address())
	case len(arg.value) != len(place):
		return fmt.Errorf("takes %d bytes, not %d", len(place), len(arg.value))
	default:
		copy(place, arg.value)
	}
	return nil
}

// absentService points where any access faults as unsupported.
func (m *Module) absentService() uint64 { return m.slots.Address(absentSlot, 0, 1) }

// mapFixed puts read-only memory in one of the first slots, and returns its address.
func (m *Module) mapFixed(slot int, r *memory.Region) uint64 {
	r.ReadOnly = true
	if old := m.slots.Find(m.slots.Address(slot, 0, 1)); old != nil {
		m.runtime.Unmap(old)
	}
	return m.slots.Map(slot, r).Addr
}

func (d *dispatch) hiddenArg(kind hsaco.ValueKind) (uint64, bool) {
	l := &d.launch
	if at := len(kind) - len("_x"); at > 0 && kind[at] == '_' && kind[at+1] >= 'x' && kind[at+1] <= 'z' {
		switch i := kind[at+1] - 'x'; kind[:at] {
		case "hidden_block_count":
			return uint64(l.Grid[i] / l.Block[i]), true
		case "hidden_group_size":
			return uint64(l.Block[i]), true
		case "hidden_remainder":
			return uint64(l.Grid[i] % l.Block[i]), true
		case "hidden_global_offset":
			return l.Offset[i], true
		}
	}
	switch kind {
	case hsaco.HiddenGridDims:
		return uint64(d.dims), true
	case hsaco.HiddenDynamicLDSSize:
		return d.LDS - uint64(d.Kernel.Descriptor.GroupSegmentSize), true
	case hsaco.HiddenPrivateBase:
		return memory.PrivateAperture >> 32, true
	case hsaco.HiddenSharedBase:
		return memory.SharedAperture >> 32, true
	case hsaco.HiddenPrintfBuffer:
		d.printed = services.NewPrintfBuffer(d.module.slots, printfSlot, d.console())
		return d.printed.Addr, true
	case hsaco.HiddenHostcallBuffer:
		return d.openHostcalls(), true
	case hsaco.HiddenMultigridSyncArg, hsaco.HiddenHeapV1, hsaco.HiddenDefaultQueue, hsaco.HiddenCompletionAction, hsaco.HiddenQueuePtr:
		return d.module.absentService(), true
	}
	return 0, false
}

func (d *dispatch) console() services.Console {
	return services.Console{Stdout: d.launch.Stdout, Stderr: d.launch.Stderr}
}

// openHostcalls makes a packet for each wave that can be resident, and serves them between turns.
func (d *dispatch) openHostcalls() uint64 {
	waveSize := d.Kernel.Descriptor.WaveSize()
	waves := uint64((int(d.Block[0]*d.Block[1]*d.Block[2])-1)/waveSize + 1)
	for i, n := range d.Grid {
		waves = min(waves*uint64((n-1)/d.Block[i]+1), maxHostcallWaves)
	}
	host := services.NewHostcalls(d.module.slots, hostcallSlot, waves, waveSize, d.console())
	d.Yield = func(bool) error { return host.Serve() }
	return host.Addr
}

// sizeScratch follows HIP, which does not add its limit to the fixed frame but takes the larger.
func (d *dispatch) sizeScratch() {
	desc := &d.Kernel.Descriptor
	size := desc.PrivateSegmentSize
	if desc.UsesDynamicStack {
		size = max(size, cmp.Or(d.launch.DynamicStack, defaultDynamicStack))
	}
	d.Scratch = memory.AlignUp(uint64(size), 4)
}

// writePacket builds the HSA kernel dispatch packet.
func (d *dispatch) writePacket() {
	const packetSize, kernelDispatch = 64, 2
	l := &d.launch
	p := make([]byte, 0, packetSize)
	p = le.AppendUint16(le.AppendUint16(p, kernelDispatch), uint16(d.dims))
	for _, n := range [...]uint32{l.Block[0], l.Block[1], l.Block[2], 0} {
		p = le.AppendUint16(p, uint16(n))
	}
	for _, n := range [...]uint32{l.Grid[0], l.Grid[1], l.Grid[2], uint32(d.Scratch), uint32(d.LDS)} {
		p = le.AppendUint32(p, n)
	}
	p = le.AppendUint64(p, d.Code.Base+d.Kernel.Entry-uint64(d.Kernel.Descriptor.EntryOffset))
	p = le.AppendUint64(p, d.Kernargs)
	d.Packet = d.module.mapFixed(packetSlot, &memory.Region{Name: "the dispatch packet", Data: p[:packetSize]})
}

package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

// Limits and defaults of a launch.
const (
	maxWorkgroupSize    = 1024
	maxKernargSize      = 1 << 20
	defaultDynamicStack = 16 << 10
	defaultMaxMemory    = 128 << 20
	dynamicLDSAlign     = 16
)

// Run dispatches a kernel and waits for it. An error of the running kernel is a
// *Fault, and comes with the statistics up to that point.
func (m *Module) Run(ctx context.Context, l Launch) (Stats, error) {
	k := m.object.Kernel(l.Kernel)
	if k == nil {
		return Stats{}, fmt.Errorf("there is no kernel %q; the code object has: %s", l.Kernel, m.kernelNames())
	}
	if m.programs[k] == nil {
		m.programs[k] = newProgram(m, k)
	}
	d := &dispatch{program: m.programs[k], launch: l, kernargs: new(Buffer), packet: new(Buffer)}
	for _, step := range []func() error{d.checkDescriptor, d.shapeGrid, d.writeKernargs, d.reserveMemory} {
		if err := step(); err != nil {
			return Stats{}, fmt.Errorf("kernel %s: %w", k.Name, err)
		}
	}
	d.writePacket()
	for _, b := range slices.Concat(m.slots...) {
		b.written = nil // caches are invalidated between dispatches
		if b.shadow != nil {
			b.shadow.written = nil
		}
	}
	err := d.schedule(ctx)
	d.stats.Instructions = d.steps - d.hints
	return d.stats, cmp.Or(err, d.drainPrintfBuffer())
}

func (m *Module) kernelNames() string {
	var names []string
	for _, k := range m.object.Kernels {
		names = append(names, k.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// checkDescriptor refuses a descriptor that contradicts itself or the metadata.
func (d *dispatch) checkDescriptor() error {
	k, desc := d.kernel, &d.kernel.Descriptor
	switch {
	case k.Entry%hsaco.EntryAlign != 0:
		return fmt.Errorf("its entry point %#x is not aligned to %d bytes", k.Entry, hsaco.EntryAlign)
	case k.WavefrontSize != desc.WaveSize() || desc.Wave32 && d.gen.id.IsCDNA():
		return fmt.Errorf("its metadata asks for waves of %d lanes, its descriptor for %d", k.WavefrontSize, desc.WaveSize())
	case k.GroupSegmentSize != int(desc.GroupSegmentSize) || k.PrivateSegmentSize != int(desc.PrivateSegmentSize) || k.UsesDynamicStack != desc.UsesDynamicStack:
		return errors.New("its metadata and its descriptor disagree about LDS or scratch")
	case k.KernargSegmentSize < 0 || k.KernargSegmentSize > maxKernargSize:
		return fmt.Errorf("its arguments take %d bytes, over the limit of %d", k.KernargSegmentSize, maxKernargSize)
	case d.gen.architectedScratch && (desc.PrivateSegmentBuffer || desc.FlatScratchInit):
		return errors.New("its descriptor asks for scratch registers that the processor does not have")
	case len(d.userSGPRs()) > int(desc.UserSGPRCount):
		return fmt.Errorf("its descriptor enables %d user SGPRs but counts %d", len(d.userSGPRs()), desc.UserSGPRCount)
	case d.vgprs < choose(d.gen.packedIDs, 1, 1+int(desc.WorkitemIDs)) || desc.WorkitemIDs > 2:
		return errors.New("its descriptor asks for work-item ids that do not fit")
	}
	return nil
}

func (d *dispatch) shapeGrid() error {
	l, k := &d.launch, d.kernel
	for d.dims < len(l.Grid) && l.Grid[d.dims] != 0 {
		d.dims++
	}
	size := uint64(1)
	for i := range l.Grid {
		if i >= d.dims {
			if d.dims == 0 || l.Grid[i] != 0 {
				return fmt.Errorf("the grid %s is empty", triple(l.Grid))
			}
			l.Grid[i] = 1
		}
		l.Block[i] = max(l.Block[i], 1)
		size *= uint64(min(l.Block[i], math.MaxUint16))
		d.groups[i] = (l.Grid[i]-1)/l.Block[i] + 1
	}
	if r := k.ReqdWorkgroupSize; len(r) == 3 && r[0] != 0 && [3]uint32{uint32(r[0]), uint32(r[1]), uint32(r[2])} != l.Block {
		return fmt.Errorf("it requires the workgroup size (%d,%d,%d), not %s", r[0], r[1], r[2], triple(l.Block))
	}
	if limit := min(k.MaxFlatWorkgroupSize, maxWorkgroupSize); int64(size) > int64(limit) {
		return fmt.Errorf("the workgroup size %s is over its limit of %d work-items", triple(l.Block), limit)
	}
	for i := range l.Grid {
		if k.UniformWorkgroupSize != 0 && l.Grid[i]%l.Block[i] != 0 {
			return fmt.Errorf("it requires whole workgroups, but %s does not divide the grid %s", triple(l.Block), triple(l.Grid))
		}
	}
	if d.gen.idsInTTMP && max(d.groups[1], d.groups[2]) > 1<<16 {
		return errors.New("the grid has more than 65536 workgroups in Y or Z")
	}
	return nil
}

// writeKernargs fills the kernarg segment and lays out LDS: the kernel's own,
// then the launch's dynamic part, then that of each Local argument.
func (d *dispatch) writeKernargs() error {
	k := d.kernel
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
	d.module.garbage.fill(data)
	d.ldsSize = uint64(k.Descriptor.GroupSegmentSize) + uint64(d.launch.DynamicLDS)
	for i, a := range explicit {
		if err := d.writeArg(data[a.Offset:][:a.Size], a, d.launch.Args[i]); err != nil {
			return fmt.Errorf("argument %d %w", i, err)
		}
	}
	for _, a := range k.Args {
		if v, ok := d.hiddenArg(a.ValueKind); ok {
			writeBits(data[a.Offset:][:a.Size], v)
		}
	}
	d.kernargs = d.module.mapSlot(kernargSlot, "the kernel's arguments", data)
	d.kernargs.readOnly = true
	return nil
}

func (d *dispatch) writeArg(place []byte, want hsaco.Arg, arg Arg) error {
	switch isLocal := want.ValueKind == hsaco.DynamicSharedPointer; {
	case isLocal && !arg.isLocal:
		return errors.New("points at LDS, and needs a size")
	case isLocal:
		at := alignUp(d.ldsSize, uint64(choose(want.PointeeAlign > 0, want.PointeeAlign, dynamicLDSAlign)))
		writeBits(place, at)
		d.ldsSize = at + uint64(arg.local)
	case arg.isLocal:
		return errors.New("does not point at LDS")
	case arg.buffer != nil && arg.buffer.module != d.module:
		return errors.New("is a buffer of another module")
	case arg.buffer != nil && len(place) != 8:
		return fmt.Errorf("is a value of %d bytes, not a buffer", len(place))
	case arg.buffer != nil:
		le.PutUint64(place, arg.buffer.addr)
	case len(arg.value) != len(place):
		return fmt.Errorf("takes %d bytes, not %d", len(place), len(arg.value))
	default:
		copy(place, arg.value)
	}
	return nil
}

// absentService points where any access faults as unsupported.
const absentService = firstSlotAt + absentSlot<<slotShift + 1<<(slotShift-1)

func (d *dispatch) hiddenArg(kind hsaco.ValueKind) (uint64, bool) {
	l := &d.launch
	for i, axis := range [...]hsaco.ValueKind{"_x", "_y", "_z"} {
		switch kind {
		case "hidden_block_count" + axis:
			return uint64(l.Grid[i] / l.Block[i]), true
		case "hidden_group_size" + axis:
			return uint64(l.Block[i]), true
		case "hidden_remainder" + axis:
			return uint64(l.Grid[i] % l.Block[i]), true
		case "hidden_global_offset" + axis:
			return l.Offset[i], true
		}
	}
	switch kind {
	case hsaco.HiddenGridDims:
		return uint64(d.dims), true
	case hsaco.HiddenDynamicLDSSize:
		return d.ldsSize - uint64(d.kernel.Descriptor.GroupSegmentSize), true
	case hsaco.HiddenPrivateBase:
		return privateAperture >> 32, true
	case hsaco.HiddenSharedBase:
		return sharedAperture >> 32, true
	case hsaco.HiddenPrintfBuffer:
		return d.openPrintfBuffer(), true
	case hsaco.HiddenHostcallBuffer:
		return d.openHostcalls(), true
	case hsaco.HiddenMultigridSyncArg, hsaco.HiddenHeapV1, hsaco.HiddenDefaultQueue, hsaco.HiddenCompletionAction, hsaco.HiddenQueuePtr:
		return absentService, true
	}
	return 0, false
}

// reserveMemory sizes LDS and scratch, and decides how many workgroups may be resident.
func (d *dispatch) reserveMemory() error {
	l, desc := &d.launch, &d.kernel.Descriptor
	if limit := uint64(d.module.object.Target.MaxLDS()); d.hardwareLDS() > limit {
		return fmt.Errorf("it needs %d bytes of LDS, over the limit of %d", d.ldsSize, limit)
	}
	if desc.PrivateSegment {
		d.scratchSize = alignUp(uint64(desc.PrivateSegmentSize), 4)
		if desc.UsesDynamicStack {
			d.scratchSize += alignUp(uint64(cmp.Or(l.DynamicStack, defaultDynamicStack)), 4)
		}
	}
	waves := uint64(d.wavesIn(l.Block))
	need := d.hardwareLDS() + waves*(uint64(d.vgprs+d.agprs)*4*maxLanes+d.scratchSize*uint64(d.waveSize))
	limit := d.maxMemory()
	if need > limit {
		return fmt.Errorf("%w: a workgroup needs %d bytes, over %d", ErrMemoryLimit, need, limit)
	}
	d.maxResident = int(min(limit/need, maxResidentWaves/waves))
	return nil
}

func (d *dispatch) maxMemory() uint64 { return cmp.Or(d.launch.MaxMemory, defaultMaxMemory) }

// writePacket builds the HSA kernel dispatch packet.
func (d *dispatch) writePacket() {
	const packetSize, kernelDispatch = 64, 2
	l := &d.launch
	p := make([]byte, 0, packetSize)
	p = le.AppendUint16(le.AppendUint16(p, kernelDispatch), uint16(d.dims))
	for _, n := range [...]uint32{l.Block[0], l.Block[1], l.Block[2], 0} {
		p = le.AppendUint16(p, uint16(n))
	}
	for _, n := range [...]uint32{l.Grid[0], l.Grid[1], l.Grid[2], uint32(d.scratchSize), uint32(d.ldsSize)} {
		p = le.AppendUint32(p, n)
	}
	p = le.AppendUint64(p, d.module.base+d.kernel.Entry-uint64(d.kernel.Descriptor.EntryOffset))
	p = le.AppendUint64(p, d.kernargs.addr)
	d.packet = d.module.mapSlot(packetSlot, "the dispatch packet", p[:packetSize])
	d.packet.readOnly = true
	d.userData = d.userSGPRs()
}

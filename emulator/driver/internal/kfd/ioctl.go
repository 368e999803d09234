//go:build linux && amd64

package kfd

import (
	"encoding/binary"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/emulator/driver/internal/gpu"
	"github.com/wavec-dev/wavec/emulator/driver/internal/seccomp"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// An ioctl is a request that the driver knows by name. It is implemented if it has serve.
type ioctl struct {
	name  string
	serve func(*process, *seccomp.Call) error
}

// Requests by number. Those that accept have no effect that a program could see: all memory is
// coherent, scratch is the emulator's, and every queue has all of the GPU in turn.
func kfdIoctls() *[256]ioctl {
	return &[256]ioctl{
		0x01:       {"GET_VERSION", with((*process).version)},
		0x02:       {"CREATE_QUEUE", with((*process).createQueue)},
		0x03:       {"DESTROY_QUEUE", with((*process).destroyQueue)},
		0x04:       {"SET_MEMORY_POLICY", accept},
		0x05:       {"GET_CLOCK_COUNTERS", with((*process).clocks)},
		0x06:       {name: "GET_PROCESS_APERTURES"},
		0x07:       {"UPDATE_QUEUE", with((*process).updateQueue)},
		0x08:       {"CREATE_EVENT", with((*process).createEvent)},
		0x09:       {"DESTROY_EVENT", onEvent((*gpu.Events).Destroy)},
		0x0a:       {"SET_EVENT", onEvent((*gpu.Events).Set)},
		0x0b:       {"RESET_EVENT", onEvent((*gpu.Events).Reset)},
		waitEvents: {"WAIT_EVENTS", with((*process).waitEvents)},
		0x11:       {"SET_SCRATCH_BACKING_VA", accept},
		0x12:       {"GET_TILE_CONFIG", with((*process).tiling)},
		0x13:       {"SET_TRAP_HANDLER", (*process).setTrapHandler},
		0x14:       {"GET_PROCESS_APERTURES_NEW", with((*process).apertures)},
		0x15:       {"ACQUIRE_VM", accept},
		0x16:       {"ALLOC_MEMORY_OF_GPU", with((*process).allocate)},
		0x17:       {"FREE_MEMORY_OF_GPU", with((*process).free)},
		0x18:       {"MAP_MEMORY_TO_GPU", mapping(true)},
		0x19:       {"UNMAP_MEMORY_FROM_GPU", mapping(false)},
		0x1a:       {"SET_CU_MASK", accept},
		0x1b:       {name: "GET_QUEUE_WAVE_STATE"},
		0x1c:       {name: "GET_DMABUF_INFO"},
		0x1d:       {name: "IMPORT_DMABUF"},
		0x1e:       {"ALLOC_QUEUE_GWS", with((*process).allocateGWS)},
		0x1f:       {name: "SMI_EVENTS"},
		0x20:       {name: "SVM"},
		0x21:       {"SET_XNACK_MODE", with((*process).setXNACK)},
		0x22:       {name: "CRIU_OP"},
		0x23:       {"AVAILABLE_MEMORY", with((*process).available)},
		0x24:       {name: "EXPORT_DMABUF"},
		0x25:       {"RUNTIME_ENABLE", with((*process).enableRuntime)},
		0x26:       {name: "DBG_TRAP"},
		0x80:       {name: "IPC_IMPORT_HANDLE"},
		0x81:       {name: "IPC_EXPORT_HANDLE"},
		0x83:       {name: "CROSS_MEMORY_COPY"},
		0x84:       {name: "RLC_SPM"},
		0x85:       {name: "PC_SAMPLE"},
	}
}

const waitEvents = 0x0c

var le = binary.LittleEndian

// A request is the second argument of ioctl(2).
type request uint32

func (r request) number() uint8   { return uint8(r) }
func (r request) kind() uint8     { return uint8(r >> 8) }
func (r request) size() int       { return int(r >> 16 & 0x3fff) }
func (r request) hasResult() bool { return r>>31 != 0 }

func (p *process) serve(call *seccomp.Call) {
	r := request(call.Args[1])
	prefix, known := "AMDKFD_IOC_", p.driver.kfd[r.number()]
	if r.kind() == drmType {
		prefix, known = "DRM_IOCTL_", p.driver.drm[r.number()]
	}
	switch {
	case known.name == "":
		call.Return(p.driver.unimplemented("the ioctl %s%#02x", prefix, r.number()))
	case known.serve == nil:
		call.Return(p.driver.unimplemented("the ioctl %s%s", prefix, known.name))
	case r.kind() == kfdType && r.number() == waitEvents:
		go func() { call.Return(known.serve(p, call)) }()
	default:
		call.Return(known.serve(p, call))
	}
}

// with copies a request's struct in and out around serve. As in Linux, a caller's
// struct may be shorter or longer than the driver's.
func with[Args any](serve func(*process, *seccomp.Call, *Args) error) func(*process, *seccomp.Call) error {
	return func(p *process, call *seccomp.Call) error {
		r, args := request(call.Args[1]), new(Args)
		data := seccomp.Bytes(args)
		data = data[:min(len(data), r.size())]
		if err := call.Read(call.Args[2], data); err != nil {
			return err
		}
		err := serve(p, call, args)
		if r.hasResult() {
			err = errors.Join(err, call.Write(call.Args[2], data))
		}
		return err
	}
}

func accept(*process, *seccomp.Call) error { return nil }

// version claims the first interface whose events have ages, and the last without virtual memory management.
func (*process) version(_ *seccomp.Call, args *struct{ major, minor uint32 }) error {
	args.major, args.minor = 1, 14
	return nil
}

func (*process) clocks(_ *seccomp.Call, args *struct{ gpu, cpu, system, systemFrequency uint64 }) error {
	var raw, boot unix.Timespec
	err := errors.Join(unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &raw), unix.ClockGettime(unix.CLOCK_BOOTTIME, &boot))
	args.gpu, args.cpu, args.system, args.systemFrequency = gpu.Clock(), uint64(raw.Nano()), uint64(boot.Nano()), uint64(time.Second)
	return err
}

type aperturesArgs struct {
	list  uint64
	nodes uint32
}

func (*process) apertures(call *seccomp.Call, args *aperturesArgs) error {
	room := args.nodes
	if args.nodes = 1; room == 0 {
		return nil
	}
	const span = 1<<32 - 1
	return call.Write(args.list, seccomp.Bytes(&[...]uint64{
		memory.SharedAperture, memory.SharedAperture + span, memory.PrivateAperture, memory.PrivateAperture + span,
		1 << 16, 1<<47 - 1, gpuID, // global memory may have any address of the process
	}))
}

type tilingArgs struct {
	_                           [2]uint64
	modes, macroModes           uint32
	_                           uint32
	addressConfig, banks, ranks uint32
}

// tiling has no tables to give, as on every GPU from GFX9 on.
func (*process) tiling(_ *seccomp.Call, args *tilingArgs) error {
	args.modes, args.macroModes, args.addressConfig, args.banks, args.ranks = 0, 0, 0, 0, 0
	return nil
}

// setTrapHandler shows that the runtime has taken the GPU. The handler never runs: a trap is a fault.
func (p *process) setTrapHandler(*seccomp.Call) error {
	p.driver.taken.Store(true)
	return nil
}

// setXNACK lets HSA_XNACK choose where the target ID has not. A negative mode only asks.
func (p *process) setXNACK(_ *seccomp.Call, mode *int32) error {
	switch wanted := *mode > 0; {
	case *mode >= 0 && p.driver.config.Target.XNACK == hsaco.Any:
		p.xnack = wanted
	case *mode >= 0 && wanted != p.xnack:
		return unix.EPERM
	}
	if *mode = 0; p.xnack {
		*mode = 1
	}
	return nil
}

type runtimeArgs struct {
	rDebug          uint64
	_, capabilities uint32
}

func (p *process) enableRuntime(_ *seccomp.Call, args *runtimeArgs) error {
	p.SetLoaderList(args.rDebug)
	p.driver.seen.Store(true)
	args.capabilities = 0
	return nil
}

// The flags of an allocation.
const (
	allocVRAM     = 1 << 0
	allocGTT      = 1 << 1
	allocUserptr  = 1 << 2
	allocDoorbell = 1 << 3
	allocKinds    = 1<<5 - 1
	allocMMIO     = 1 << 4
	allocWritable = 1 << 31
)

var allocKindOf = assoc.List[uint32, gpu.Kind]{
	{allocVRAM, gpu.Device}, {allocGTT, gpu.Host}, {allocUserptr, gpu.Registered}, {allocDoorbell, gpu.Doorbells},
	{allocMMIO, gpu.Host}, // its registers flush caches, and there are none
}

type allocateArgs struct {
	address, size, handle, offset uint64
	gpu, flags                    uint32
}

func (p *process) allocate(_ *seccomp.Call, args *allocateArgs) (err error) {
	kind, known := allocKindOf.Lookup(args.flags & allocKinds)
	switch {
	case !known || args.gpu != gpuID:
		return unix.EINVAL
	case args.address == 0:
		return p.driver.unimplemented("AMDKFD_IOC_ALLOC_MEMORY_OF_GPU without an address, as virtual memory management needs")
	}
	args.handle = args.address
	args.offset, err = p.Allocate(gpu.Request{
		Kind: kind, Address: args.address, Size: args.size, HostAddress: args.offset, ReadOnly: args.flags&allocWritable == 0,
	})
	return err
}

func (p *process) free(_ *seccomp.Call, handle *uint64) error { return p.Free(*handle) }

type mapArgs struct {
	handle, _   uint64
	count, done uint32
}

func mapping(mapped bool) func(*process, *seccomp.Call) error {
	return with(func(p *process, _ *seccomp.Call, args *mapArgs) error {
		args.done = args.count
		return p.SetMapped(args.handle, mapped)
	})
}

func (p *process) available(_ *seccomp.Call, bytes *uint64) error {
	*bytes = p.Available()
	return nil
}

type queueArgs struct {
	ring, writePointer, readPointer, doorbell uint64
	ringSize, _, kind, _, _, id               uint32
}

func (p *process) createQueue(_ *seccomp.Call, args *queueArgs) (err error) {
	const sdma, aql, sdmaByEngine = 1, 2, 4
	if args.kind != aql && args.kind != sdma && args.kind != sdmaByEngine {
		return p.driver.unimplemented("AMDKFD_IOC_CREATE_QUEUE of type %d: it has AQL and SDMA queues", args.kind)
	}
	args.id, args.doorbell, err = p.CreateQueue(gpu.QueueLayout{
		Copies: args.kind != aql, Ring: args.ring, Size: uint64(args.ringSize), WritePointer: args.writePointer, ReadPointer: args.readPointer,
	})
	return err
}

func (p *process) destroyQueue(_ *seccomp.Call, id *uint32) error { return p.DestroyQueue(*id) }

type updateArgs struct {
	ring                        uint64
	id, ringSize, percentage, _ uint32
}

func (p *process) updateQueue(_ *seccomp.Call, args *updateArgs) error {
	if args.percentage == 0 || !p.HasQueue(args.id, args.ring, uint64(args.ringSize)) {
		return p.driver.unimplemented("AMDKFD_IOC_UPDATE_QUEUE of anything but the priority")
	}
	return nil
}

// allocateGWS gives a queue the global wave sync unit, which cooperative launches need. Theirs is the only use, so it starts at zero.
func (*process) allocateGWS(_ *seccomp.Call, args *struct{ queue, count, first uint32 }) error {
	args.first = 0
	return nil
}

type eventArgs struct {
	page                                  uint64
	trigger, kind, autoReset, _, id, slot uint32
}

func (p *process) createEvent(_ *seccomp.Call, args *eventArgs) (err error) {
	const signal, debug = 0, 5
	hasMailbox := args.kind == signal || args.kind == debug
	args.id, err = p.Events.Create(hasMailbox, args.autoReset != 0)
	if args.trigger, args.slot, args.page = args.id, args.id, 0; hasMailbox {
		args.page = 1 // any but zero: the runtime has allocated the mailboxes itself
	}
	return err
}

func onEvent(do func(*gpu.Events, uint32) error) func(*process, *seccomp.Call) error {
	return with(func(p *process, _ *seccomp.Call, id *uint32) error { return do(&p.Events, *id) })
}

type waitArgs struct {
	list                             uint64
	count, all, milliseconds, result uint32
}

// longestWait bounds how long a thread cannot take a signal. The runtime asks again after EINTR.
const longestWait = 50 * time.Millisecond

func (p *process) waitEvents(call *seccomp.Call, args *waitArgs) error {
	const complete, timedOut, failed, forever, mostEvents = 0, 1, 2, 1<<32 - 1, 1 << 16
	const entrySize, ageAt, idAt = 48, 0, 40 // in a struct kfd_event_data
	if args.result = failed; args.count > mostEvents {
		return unix.EINVAL
	}
	list, waits := make([]byte, entrySize*args.count), make([]gpu.Wait, args.count)
	if err := call.Read(args.list, list); err != nil {
		return err
	}
	for i := range waits {
		waits[i] = gpu.Wait{ID: le.Uint32(list[entrySize*i+idAt:]), Age: le.Uint64(list[entrySize*i+ageAt:])}
	}
	limit := time.Duration(args.milliseconds) * time.Millisecond
	switch done, err := p.Events.Wait(waits, args.all != 0, min(limit, longestWait)); {
	case err != nil:
		return err
	case done:
		for i, wait := range waits {
			le.PutUint64(list[entrySize*i+ageAt:], wait.Age)
		}
		args.result = complete
		return call.Write(args.list, list)
	case limit <= longestWait:
		args.result = timedOut
		return nil
	case args.milliseconds != forever:
		args.milliseconds -= uint32(longestWait.Milliseconds())
	}
	return unix.EINTR
}

//go:build linux && amd64

package gpu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
)

const packetSize = 64

// The types of AQL packet.
const (
	vendorPacket = iota
	invalidPacket
	dispatchPacket
	barrierAndPacket
	agentPacket
	barrierOrPacket
)

// The formats of AMD's vendor packets.
const (
	indirectBufferFormat = 1
	barrierValueFormat   = 2
)

// A packet is any AQL packet.
type packet struct {
	header, setup uint16
	first         uint32
	words         [6]uint64
	completion    uint64
}

// A signal is an amd_signal_t.
type signal struct {
	_          uint64
	value      atomic.Int64
	mailbox    uint64
	event, _   uint32
	start, end uint64
}

// runAQL runs the packet of that index, and returns the next. Each starts when the last has
// ended, and memory is coherent, so the header's barrier bit and fences need nothing more.
func (q *queue) runAQL(ctx context.Context, index uint64) (uint64, error) {
	offset := index * packetSize % q.layout.Size
	slot := unsafe.Pointer(&q.ring[offset])
	header := (*atomic.Uint32)(slot)
	if err := q.await(ctx, func() bool { return uint8(header.Load()) != invalidPacket }); err != nil {
		return 0, err
	}
	p, start := *(*packet)(slot), Clock()
	var err error
	switch kind := uint8(p.header); kind {
	case dispatchPacket:
		err = q.dispatch(ctx, (*kernelPacket)(unsafe.Pointer(&p)), q.layout.Ring+offset, index)
	case barrierAndPacket, barrierOrPacket:
		err = q.barrier(ctx, p.words[:5], kind == barrierAndPacket)
	case vendorPacket:
		err = q.vendor(ctx, &p)
	case agentPacket:
		err = fmt.Errorf("%w: the AQL packet AGENT_DISPATCH", fault.ErrUnsupported)
	default:
		err = fmt.Errorf("%w: an AQL packet of type %d", fault.ErrUnsupported, kind)
	}
	if err != nil {
		return 0, err
	}
	header.Store(invalidPacket)
	q.read.Store(index + 1)
	return index + 1, q.complete(p.completion, start)
}

// complete stamps and decrements a signal, and wakes those who wait for it.
func (q *queue) complete(handle, start uint64) error {
	if handle == 0 {
		return nil
	}
	s, err := sharedAs[signal](q.addressSpace, handle)
	if err != nil {
		return fmt.Errorf("a packet's completion signal: %w", err)
	}
	s.start, s.end = start, Clock()
	hasEvent, event := s.mailbox != 0, s.event // the runtime may reuse the signal once it is decremented
	if s.value.Add(-1); hasEvent {
		_ = q.Events.Set(event) // or destroy it
	}
	q.poll()
	return nil
}

// barrier waits until all or one of the signals have been zero.
func (q *queue) barrier(ctx context.Context, handles []uint64, all bool) error {
	var pending []*signal
	for _, handle := range handles {
		if handle != 0 {
			s, err := sharedAs[signal](q.addressSpace, handle)
			if err != nil {
				return fmt.Errorf("a barrier packet's signal: %w", err)
			}
			pending = append(pending, s)
		}
	}
	count := len(pending)
	return q.await(ctx, func() bool {
		pending = slices.DeleteFunc(pending, func(s *signal) bool { return s.value.Load() == 0 })
		return len(pending) == 0 || !all && len(pending) < count
	})
}

// conditions are those of hsa_signal_condition_t.
var conditions = [...]func(a, b int64) bool{
	func(a, b int64) bool { return a == b },
	func(a, b int64) bool { return a != b },
	func(a, b int64) bool { return a < b },
	func(a, b int64) bool { return a >= b },
}

func (q *queue) vendor(ctx context.Context, p *packet) error {
	switch format := uint8(p.setup); format {
	case indirectBufferFormat:
		const addressMask, lengthMask = 1<<48 - 4, 1<<20 - 1
		return q.runPM4(p.words[0]&addressMask, 4*(p.words[1]&lengthMask))
	case barrierValueFormat:
		handle, value, mask, condition := p.words[0], int64(p.words[1]), int64(p.words[2]), uint32(p.words[3])
		if handle == 0 {
			return nil
		}
		s, err := sharedAs[signal](q.addressSpace, handle)
		if err != nil {
			return fmt.Errorf("a barrier packet's signal: %w", err)
		}
		if condition >= uint32(len(conditions)) {
			return fmt.Errorf("a barrier packet has the unknown condition %d", condition)
		}
		return q.await(ctx, func() bool { return conditions[condition](s.value.Load()&mask, value) })
	default:
		return fmt.Errorf("%w: AMD's vendor AQL packet of format %d", fault.ErrUnsupported, format)
	}
}

var pm4Names = [256]string{
	0x1e: "ATOMIC_MEM", 0x23: "PRED_EXEC", 0x37: "WRITE_DATA", 0x3c: "WAIT_REG_MEM", 0x3f: "INDIRECT_BUFFER",
	0x40: "COPY_DATA", 0x46: "EVENT_WRITE", 0x49: "RELEASE_MEM", 0x50: "DMA_DATA",
}

// runPM4 runs a buffer of the command processor's own packets. The loader sends one to invalidate the caches.
func (q *queue) runPM4(address, size uint64) error {
	const nop, acquireMemory = 0x10, 0x58
	commands := make([]byte, size)
	if err := q.addressSpace.read(address, commands); err != nil {
		return fmt.Errorf("a buffer of PM4 packets: %w", err)
	}
	for len(commands) > 0 {
		header := le.Uint32(commands)
		switch opcode := uint8(header >> 8); opcode {
		case nop:
		case acquireMemory:
			q.shader.invalidations.Add(1)
		default:
			return fmt.Errorf("%w: the PM4 packet %s", fault.ErrUnsupported, cmp.Or(pm4Names[opcode], fmt.Sprintf("%#02x", opcode)))
		}
		commands = commands[min(4*int(header>>16&0x3fff+2), len(commands)):]
	}
	return nil
}

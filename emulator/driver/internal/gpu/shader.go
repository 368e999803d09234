//go:build linux && amd64

package gpu

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/services"
)

// A kernelPacket is an hsa_kernel_dispatch_packet_t.
type kernelPacket struct {
	header, setup       uint16
	block               [4]uint16
	grid                [3]uint32
	scratch, lds        uint32
	kernel, kernargs, _ uint64
	completion          uint64
}

// A shader is the part of the GPU that runs kernels. The queues hold it in turns, so that a
// kernel may wait for one of another queue, and nothing here needs a lock of its own.
type shader struct {
	sync.Mutex
	invalidations atomic.Uint64 // of the instruction cache
	runtime       *services.Runtime
	mirrors
	dispatches int // that have started and not ended
	idleRounds int
}

// queueAt is the offset of read_dispatch_id in an amd_queue_t.
const queueAt = 128

// Waves that all sleep wait for the host, or for a workgroup that is yet to start. After
// so many rounds of that, they leave the processor to the host for a while.
const (
	roundsPerNap = 256
	idleNap      = 50 * time.Microsecond
)

func (q *queue) dispatch(ctx context.Context, p *kernelPacket, address, id uint64) error {
	q.ReadLog()
	s := &q.shader
	s.Lock()
	defer s.Unlock()
	code, kernel, err := q.kernelAt(p.kernel)
	if err != nil {
		return err
	}
	if err := s.exchange(); err != nil { // for a dispatch of another queue that is under way
		return err
	}
	d := &engine.Dispatch{
		Code: code, Kernel: kernel, Memory: s.runtime, Grid: p.grid, LDS: uint64(p.lds), Scratch: uint64(p.scratch),
		Kernargs: p.kernargs, Packet: address, Queue: q.layout.ReadPointer - queueAt, ID: id,
		Races: q.config.Races && !isRuntimeKernel(kernel), MaxSteps: q.config.MaxSteps, Interrupt: q.Events.interrupt, Yield: s.yield,
	}
	for i := range d.Block {
		if d.Block[i] = uint32(p.block[i]); d.Block[i] == 0 || d.Grid[i] == 0 {
			return fmt.Errorf("kernel %s: its dispatch packet has an empty grid or workgroup", kernel.Name)
		}
	}
	if q.config.Races {
		q.exemptRuntimeMemory(kernel, p.kernargs)
	}
	s.dispatches++
	_, err = engine.Run(ctx, d)
	if s.dispatches--; err != nil {
		return err
	}
	if err := s.exchange(); err != nil {
		return fmt.Errorf("kernel %s: %w", kernel.Name, err)
	}
	if s.dispatches == 0 {
		s.forget()
	}
	return nil
}

func (s *shader) yield(idle bool) error {
	if idle {
		s.idleRounds++
	}
	naps := idle && s.idleRounds%roundsPerNap == 0
	s.Unlock()
	if naps {
		nap(idleNap)
	}
	s.Lock()
	if s.isExchangeDue() {
		return s.exchange()
	}
	return nil
}

func (s *shader) open(space *addressSpace) {
	s.space = space
	s.runtime = services.New(memory.NewSlots(1<<47), &s.mirrors)
}

func (s *shader) attach(code *engine.Code) { s.runtime.Attach(code, services.SanitizerOnly) }

// Free removes the allocation that starts at address.
func (p *Process) Free(address uint64) error {
	p.ReadLog()
	a, err := p.remove(address)
	if err == nil {
		p.shader.runtime.Unmap(&a.region)
	}
	return err
}

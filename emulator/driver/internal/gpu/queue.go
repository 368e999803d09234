//go:build linux && amd64

package gpu

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/internal/diag"
)

const (
	maxQueues = doorbellSize / 8
	silent    = math.MaxUint64 // a doorbell that has not rung since it was last heard
)

// A QueueLayout says where a queue is.
type QueueLayout struct {
	Copies                    bool // it takes SDMA packets, and not AQL
	Ring, Size                uint64
	WritePointer, ReadPointer uint64
}

type queue struct {
	*Process
	layout                QueueLayout
	ring                  []byte
	doorbell, write, read *atomic.Uint64
	stop                  context.CancelFunc
	stopped               chan struct{}
}

// CreateQueue starts a queue, and returns its id and the offset of its doorbell in the file.
func (p *Process) CreateQueue(layout QueueLayout) (id uint32, doorbell uint64, err error) {
	q := &queue{Process: p, layout: layout, stopped: make(chan struct{})}
	if bits.OnesCount64(layout.Size) != 1 || layout.Size < packetSize || layout.Ring%packetSize != 0 {
		return 0, 0, unix.EINVAL
	}
	if q.ring, err = p.shared(layout.Ring, layout.Size); err == nil {
		q.write, err = sharedAs[atomic.Uint64](p.addressSpace, layout.WritePointer)
	}
	if err == nil {
		q.read, err = sharedAs[atomic.Uint64](p.addressSpace, layout.ReadPointer)
	}
	if err != nil {
		p.config.Fail(err)
		return 0, 0, unix.EFAULT
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := slices.Index(p.queues[:], nil)
	if slot < 0 {
		return 0, 0, unix.ENOMEM
	}
	doorbell = 8 * uint64(slot)
	q.doorbell = (*atomic.Uint64)(unsafe.Pointer(&p.arena[doorbell]))
	q.doorbell.Store(silent)
	var ctx context.Context
	ctx, q.stop = context.WithCancel(p.ctx)
	p.queues[slot] = q
	p.running.Go(func() {
		defer close(q.stopped)
		if err := diag.Guard("emulator", "", func() error { return q.run(ctx) }); ctx.Err() == nil && p.IsAlive() {
			p.config.Fail(err)
		}
	})
	return uint32(slot), doorbell, nil
}

// DestroyQueue stops a queue, and whatever it is running.
func (p *Process) DestroyQueue(id uint32) error {
	var q *queue
	p.mu.Lock()
	if id < maxQueues {
		q, p.queues[id] = p.queues[id], nil
	}
	p.mu.Unlock()
	if q == nil {
		return unix.EINVAL
	}
	q.stop()
	<-q.stopped
	return nil
}

// HasQueue reports whether there is such a queue.
func (p *Process) HasQueue(id uint32, ring, size uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return id < maxQueues && p.queues[id] != nil && p.queues[id].layout.Ring == ring && p.queues[id].layout.Size == size
}

// run processes packets in order, until there is an error.
func (q *queue) run(ctx context.Context) error {
	step := q.runAQL
	if q.layout.Copies {
		step = q.runSDMA
	}
	for {
		if err := q.await(ctx, func() bool { return q.doorbell.Load() != silent }); err != nil {
			return err
		}
		// Several threads may ring in any order, so the write pointer says how far to go.
		q.doorbell.Store(silent)
		for at, end := q.read.Load(), q.write.Load(); at < end; {
			var err error
			if at, err = step(ctx, at); err != nil {
				return err
			}
		}
	}
}

//go:build linux && amd64

// Package gpu is the GPU as one process has it: an address space, and queues whose packets run
// on the emulator. HSA's Platform System Architecture Specification defines AQL packets and signals.
//
// A doorbell is a word of shared memory and a store to it tells nobody, so one goroutine polls
// for all that the queues wait for. Each queue has a goroutine of its own.
package gpu

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavec-dev/wavec/internal/hsaco"
)

var le = binary.LittleEndian

// Config is what all processes share.
type Config struct {
	Target   hsaco.Target
	Races    bool
	MaxSteps uint64
	Warnings io.Writer
	// Fail ends the whole run.
	Fail func(error)
}

// HasXNACK reports whether a process starts with XNACK on.
func (c *Config) HasXNACK() bool { return c.Target.XNACK == hsaco.On }

// ClockHz is the rate of Clock.
const ClockHz = 100_000_000

// Clock returns the time as the GPU stamps it on signals.
func Clock() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // which every Linux has
	return uint64(now.Nano()) / (uint64(time.Second) / ClockHz)
}

// A Process is the GPU's state for one process.
type Process struct {
	*addressSpace
	Events Events

	config     Config
	ctx        context.Context // ends with the process
	stop       context.CancelFunc
	loaderList atomic.Uint64
	shader     shader
	log        hipLog

	mu       sync.Mutex
	queues   [maxQueues]*queue
	running  sync.WaitGroup
	watches  []watch
	lastNews time.Time
}

// NewProcess returns the state for the process of that thread. Run must follow.
func NewProcess(config Config, thread int) (*Process, error) {
	// Unlike a process id, this file means nothing after an exit or an exec.
	host, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", thread), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	p := &Process{config: config}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.addressSpace, err = newAddressSpace(host)
	p.shader.open(p.addressSpace)
	return p, err
}

// IsAlive reports whether the process still runs the same program.
func (p *Process) IsAlive() bool {
	_, err := p.host.ReadAt(make([]byte, 1), 0)
	return !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrClosed)
}

// SetLoaderList says where the runtime's loader keeps its struct r_debug.
func (p *Process) SetLoaderList(address uint64) { p.loaderList.Store(address) }

// The pause between polls is a share of the time since one last found news.
const (
	pauseShare    = 8
	shortestPause = 10 * time.Microsecond
	longestPause  = time.Millisecond
	lifeCheck     = 20 * time.Millisecond
)

// Run polls until the process has ended.
func (p *Process) Run() {
	for ; p.IsAlive(); p.ReadLog() {
		for until := time.Now().Add(lifeCheck); time.Now().Before(until); {
			nap(min(max(p.poll()/pauseShare, shortestPause), longestPause))
		}
	}
}

// nap is finer than time.Sleep, which rounds up to a millisecond in an idle process.
func nap(d time.Duration) {
	length := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&length, nil) // an interrupted nap is as good
}

// Close stops the queues and frees the memory.
func (p *Process) Close() {
	p.stop()
	p.running.Wait()
	p.ReadLog()
	p.log.close()
	p.release()
}

// A watch is a goroutine that waits for shared memory to meet a condition.
type watch struct {
	holds func() bool
	wake  chan struct{}
}

// poll wakes the watches whose conditions hold, and returns how long there has been no news.
func (p *Process) poll() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches = slices.DeleteFunc(p.watches, func(w watch) bool {
		holds := w.holds()
		if holds {
			close(w.wake)
			p.lastNews = time.Now()
		}
		return holds
	})
	return time.Since(p.lastNews)
}

// await returns once the condition holds, or with the error of ctx.
func (p *Process) await(ctx context.Context, holds func() bool) error {
	if !holds() {
		w := watch{func() bool { return ctx.Err() != nil || holds() }, make(chan struct{})}
		p.mu.Lock()
		p.watches, p.lastNews = append(p.watches, w), time.Now()
		p.mu.Unlock()
		select {
		case <-w.wake:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// Fresh memory would be much of what a short dispatch costs, so workers are pooled
// with theirs. That includes the last program, which the next kernel overwrites. Only
// a kernel that comes back after that gets a program for good: the admission rule of
// Johnson and Shasha's 2Q cache.

// idleWorkers is a stack, so that the next dispatch gets the worker that is in the caches. A
// sync.Pool would hide that one from other threads, and lose all of them to two collections.
var idleWorkers struct {
	sync.Mutex
	stack  []*worker
	unused int // at the bottom, that no dispatch has taken since the last sweep
	sweeps bool
}

const sweepInterval = time.Second

func takeWorker() *worker {
	idle := &idleWorkers
	idle.Lock()
	defer idle.Unlock()
	if len(idle.stack) == 0 {
		return &worker{views: map[*memory.Region]*view{}}
	}
	k := pop(&idle.stack)
	idle.unused = min(idle.unused, len(idle.stack))
	return k
}

func keepWorker(k *worker) {
	idle := &idleWorkers
	idle.Lock()
	defer idle.Unlock()
	if idle.stack = append(idle.stack, k); !idle.sweeps {
		idle.sweeps = true
		time.AfterFunc(sweepInterval, sweepWorkers)
	}
}

// sweepWorkers lets go of those that have been idle for a whole interval.
func sweepWorkers() {
	idle := &idleWorkers
	idle.Lock()
	defer idle.Unlock()
	idle.stack = slices.Clone(idle.stack[idle.unused:])
	if idle.unused, idle.sweeps = len(idle.stack), len(idle.stack) > 0; idle.sweeps {
		time.AfterFunc(sweepInterval, sweepWorkers)
	}
}

func (d *dispatch) newWorker() *worker {
	k := takeWorker()
	k.dispatch, k.counters = d, counters{}
	k.program = k.takeProgram()
	return k
}

func (k *worker) takeProgram() *program {
	c, p := k.Code, &k.lastProgram
	if p.code == c && p.kernel == k.Kernel {
		return p
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if idle, ranBefore := c.idle[k.Kernel]; len(idle) > 0 {
		c.idle[k.Kernel] = idle[:len(idle)-1]
		return idle[len(idle)-1]
	} else if ranBefore {
		p = new(program)
	}
	p.reset(c, k.Kernel)
	return p
}

// maxSpare bounds the workgroups that an idle worker keeps.
const maxSpare = 4

// release lets a later dispatch have the worker and its program.
func (k *worker) release() {
	c, p := k.Code, k.program
	c.mutex.Lock()
	idle := c.idle[p.kernel]
	if p != &k.lastProgram {
		idle = append(idle, p)
	}
	c.idle[p.kernel] = idle
	c.mutex.Unlock()
	if len(k.spare) > maxSpare {
		k.spare, k.files = slices.Clone(k.spare[:maxSpare]), nil
	}
	k.dispatch, k.program, k.current = nil, nil, nil
	k.dropViews()
	keepWorker(k)
}

// dropViews empties the views, since the journals and lists that the worker keeps still point at
// them. They would hold on to buffers and shadow memory for as long as it is used again.
func (k *worker) dropViews() {
	for _, v := range k.views {
		*v.tracking = tracking{}
		*v = view{}
	}
	clear(k.views)
	k.recent, k.bench.window.data = k.recent[:0], nil
}

// slabs hand out the parts of a program in bulk.
type slabs struct {
	pageSlab   slab[opPage]
	opSlab     slab[op]
	accessSlab slab[access]
	pieceSlab  slab[piece]
	fusedSlab  slab[superinstruction]
	stepSlab   slab[simd.Step]
	wordSlab   slab[uint64]
}

// rewind ends the life of all that was handed out.
func (s *slabs) rewind() {
	s.pageSlab.rewind()
	s.opSlab.rewind()
	s.accessSlab.rewind()
	s.pieceSlab.rewind()
	s.fusedSlab.rewind()
	s.stepSlab.rewind()
	s.wordSlab.rewind()
}

// A slab takes memory in chunks that double, and uses them again in the same order.
type slab[T any] struct {
	free   []T
	chunks [][]T
	used   int // chunks
}

func (s *slab[T]) rewind() { s.free, s.used = nil, 0 }

// take returns items of any content.
func (s *slab[T]) take(n int) (items []T) {
	for n > len(s.free) {
		if s.used == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, max(n, 4<<s.used)))
		}
		s.free, s.used = s.chunks[s.used], s.used+1
	}
	items, s.free = s.free[:n:n], s.free[n:]
	return items
}

func (s *slab[T]) one() *T {
	item := &s.take(1)[0]
	var zero T
	*item = zero
	return item
}

func (s *slab[T]) copyOf(items ...T) []T { return append(s.take(len(items))[:0], items...) }

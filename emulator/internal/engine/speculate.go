package engine

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/race"
)

// Workgroups run on all cores by thread-level speculation, so that results and
// reports are those of running them one after another, however many cores there are.
//
// A batch of workgroups runs while global memory stands still: each keeps its
// stores in a journal. The journals are then committed in order. A workgroup is
// thrown away, with those after it, and run again in its turn if it
//
//   - read bytes that the dispatch has written, since it may have got stale ones;
//   - uses an atomic, a coherent access, the clock or a service of the runtime;
//   - faults, or takes too long or too much journal.
//
// After that, speculation pauses for longer and longer.

const (
	batchCost      = 1 << 17 // for each worker, so that starting them costs little
	maxBatch       = 1 << 12
	helpAfter      = 1 << 15 // the cost below which a dispatch is not worth a second worker
	maxJournalRegs = 1 << 17 // of a worker, which is 32 MiB
	// The loads of a region that nothing has written are logged only up to here. If
	// there are more, any store to the region is taken to meet them.
	maxIdleLoads = 256
)

var errOutOfTurn = errors.New("the workgroup has to wait for its turn")

// communicate comes before anything that depends on the order of workgroups.
func (w *wave) communicate() {
	if w.group.communicates = true; w.journal != nil {
		fault.Raise(errOutOfTurn)
	}
}

// A journal is what a workgroup did ahead of its turn.
type journal struct {
	counters
	complete bool
	leads    bool // it is the first of its batch, so that no load of its can be stale
	entries  []entry
	unlogged []*view // that it read without an entry
}

type entry struct {
	race.Access
	moment race.Moment
	view   *view
}

// speculation is a view's state for the workgroup that runs ahead.
type speculation struct {
	owner            *journal
	loads            int
	stored, unlogged bool
	buffered         memory.Bitmap // the bytes that the journal stores
}

// An arena holds the registers that a worker's journals refer to.
type arena struct {
	chunks [][]lanes
	used   int
}

const chunkRegs = 64

func (a *arena) take(n int) []lanes {
	if a.used%chunkRegs+n > chunkRegs {
		a.used += chunkRegs - a.used%chunkRegs
	}
	if a.used >= maxJournalRegs {
		fault.Raise(errOutOfTurn)
	}
	if a.used/chunkRegs == len(a.chunks) {
		a.chunks = append(a.chunks, make([]lanes, chunkRegs))
	}
	regs := a.chunks[a.used/chunkRegs][a.used%chunkRegs:][:n]
	a.used += n
	return regs
}

func (v *view) enter(j *journal) {
	if v.owner != j {
		v.owner, v.loads, v.stored, v.unlogged = j, 0, false, false
	}
}

func (w *wave) logLoad(o *op, win *window) {
	v, j := win.view, w.journal
	if v.enter(j); v.stored && overlaps(&win.Access, &v.buffered) {
		fault.Raise(errOutOfTurn)
	}
	if j.leads && w.checks == nil {
		return
	}
	v.loads++
	if v.loads <= maxIdleLoads && w.checks == nil || !v.written.IsNew() || w.checks != nil && !v.shadow.Ignores(&win.Access) {
		w.log(o, win, nil)
	} else if !v.unlogged {
		v.unlogged, j.unlogged = true, append(j.unlogged, v)
	}
}

func (w *wave) logStore(o *op, win *window) {
	v := win.view
	v.enter(w.journal)
	w.log(o, win, append(w.arena.take(len(win.Regs))[:0], win.Regs...))
	v.stored = true
	for start, end := range win.Ranges() {
		v.buffered.Set(start, end)
	}
}

func (w *wave) log(o *op, win *window, stored []lanes) {
	e := entry{view: win.view}
	if w.checks == nil {
		e.Access.Access, e.Regs, e.Writes = win.Access, stored, stored != nil
	} else if e.Access = w.describeAccess(o, win, stored); e.Kind.IsAtomic() {
		w.communicate()
	} else {
		e.moment = w.checks.thread.Stamp(&e.Access, !w.gen.writesBack)
	}
	if e.At != &w.bench.noWords {
		e.At = &w.arena.take(1)[0]
		*e.At = *win.At
	}
	w.journal.entries = append(w.journal.entries, e)
}

func overlaps(a *memory.Access, bytes *memory.Bitmap) bool {
	for start, end := range a.Ranges() {
		if bytes.Any(start, end) {
			return true
		}
	}
	return false
}

// A batch is the workgroups that run ahead together.
type batch struct {
	first    uint64 // its first workgroup
	journals []journal
	budget   uint64       // the most steps of one
	next     atomic.Int64 // the first that no worker has taken
	failed   atomic.Int64 // the first that is known to be thrown away
}

// work runs workgroups of the batch until none is left. It calls between after each round of turns.
func (k *worker) work(b *batch, between func(done *counters)) {
	own := k.counters
	defer func() { k.counters, k.journal = own, nil }()
	k.arena.used = 0
	var done, sum counters
	for ; k.arena.used < maxJournalRegs/2; done.add(&k.counters) {
		i := b.next.Add(1) - 1
		if i >= b.failed.Load() {
			return
		}
		k.counters, k.journal = counters{}, &b.journals[i]
		if !k.runAhead(b, i, func() { sum = done; sum.add(&k.counters); between(&sum) }) {
			for failed := b.failed.Load(); i < failed && !b.failed.CompareAndSwap(failed, i); {
				failed = b.failed.Load()
			}
		}
	}
}

func (k *worker) runAhead(b *batch, i int64, between func()) bool {
	j, g := k.journal, k.startGroup(b.first+uint64(i))
	defer func() {
		k.spare = append(k.spare, g)
		for _, v := range j.unlogged {
			v.owner = nil
		}
		for i := range j.entries {
			e := &j.entries[i]
			if e.view.owner = nil; e.Writes {
				for start, end := range e.Ranges() {
					e.view.buffered.Clear(start, end)
				}
			}
		}
	}()
	for g.live > 0 {
		if !k.tryTurns(g, b.budget) || i >= b.failed.Load() || k.ctx.Err() != nil {
			return false
		}
		j.counters, j.complete = k.counters, g.live == 0
		between()
	}
	return true
}

// tryTurns reports whether nothing went wrong. If something did, it will again in the workgroup's turn.
func (k *worker) tryTurns(g *workgroup, limit uint64) (ok bool) {
	defer func() { _ = recover() }()
	k.runTurns(g, limit)
	return true
}

// pace decides how much to speculate.
type pace struct {
	helpers  []*worker
	workers  int
	size     uint64 // of the next batch
	resumeAt uint64 // the workgroup
	pause    uint64 // workgroups, after the next failure
}

// maySpeculate is false where what is left is known to be short. If there are
// many workgroups, the first one runs alone and shows that.
func (s *scheduler) maySpeculate() bool {
	left := s.total - s.next
	if s.next > 0 {
		s.groupCost = s.cost() / s.next
	}
	worthwhile := choose(s.groupCost == 0, left < uint64(8*s.workers), left > helpAfter/max(s.groupCost, 1))
	return s.workers > 1 && s.next >= s.resumeAt && left > 1 && worthwhile
}

// speculate runs a batch of workgroups, and commits what it can. None is resident.
func (s *scheduler) speculate() {
	size, cost, least := min(s.size, s.total-s.next), s.cost(), uint64(2*s.workers)
	b, done := s.runBatch(int(size)), uint64(0)
	for size = uint64(len(b.journals)); done < size && s.commit(&b.journals[done]); done++ {
		s.next++
	}
	s.lastFinish, s.lastChange = s.steps, s.steps
	if done < size {
		s.pause = choose(done >= least, 1, min(4*s.pause+1, math.MaxUint32))
		s.size, s.resumeAt = max(done, least), s.next+s.pause
		return
	}
	perWorker := min(max(batchCost*size/(s.cost()-cost), 4), maxBatch)
	s.size = min(perWorker*uint64(s.workers), 4*size)
}

func (s *scheduler) runBatch(size int) *batch {
	s.journals = slices.Grow(s.journals[:0], size)[:size]
	for i := range s.journals {
		j := &s.journals[i]
		*j = journal{leads: i == 0, entries: j.entries[:0], unlogged: j.unlogged[:0]}
	}
	b := &batch{first: s.next, journals: s.journals, budget: s.MaxStall / aloneShare}
	if s.MaxSteps != 0 {
		b.budget = min(b.budget, s.MaxSteps-s.steps)
	}
	b.failed.Store(int64(size))
	var group sync.WaitGroup
	defer group.Wait()
	before, helped := s.steps, false
	between := func(done *counters) {
		if !helped && (s.groupCost != 0 || done.cost() >= helpAfter/8) {
			helped = true
			s.startHelpers(b, &group)
		} else if !helped && b.journals[0].complete { // it was short, so the others may do better in their turn
			b.journals = b.journals[:1]
			b.failed.Store(1)
		}
		s.report(before + done.steps)
	}
	between(new(counters))
	s.work(b, between)
	return b
}

func (s *scheduler) startHelpers(b *batch, group *sync.WaitGroup) {
	for i := range min(s.workers-1, len(b.journals)-int(b.next.Load())) {
		if i == len(s.helpers) {
			s.helpers = append(s.helpers, s.newWorker())
		}
		helper := s.helpers[i]
		group.Go(func() { helper.work(b, func(*counters) {}) })
	}
}

// commit applies a journal, if its workgroup would have done the same in its turn.
func (s *scheduler) commit(j *journal) bool {
	if !j.complete || s.MaxSteps != 0 && j.steps > s.MaxSteps-s.steps || slices.ContainsFunc(j.unlogged, func(v *view) bool { return !v.written.IsNew() }) {
		return false
	}
	for i := range j.entries {
		if e := &j.entries[i]; !e.Writes && !e.view.written.IsNew() && overlaps(&e.Access.Access, &e.view.written) {
			return false
		}
	}
	s.add(&j.counters)
	for i := range j.entries {
		e := &j.entries[i]
		if s.Races {
			s.checkRegion(e.view, &e.Access, e.moment, nil)
		}
		if e.Writes {
			e.view.markWritten(&e.Access.Access)
			e.Store(e.view.Data)
		}
	}
	return true
}

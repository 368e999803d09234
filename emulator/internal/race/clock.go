// Package race finds data races: two accesses to a byte by different waves, of
// which one writes, that nothing orders.
//
// It is a happens-before detector in the manner of FastTrack (Flanagan and Freund,
// 2009), so it does not matter which of the two accesses happened to run first.
// Shadow memory keeps the last accesses of each byte as epochs, and each wave
// has a vector clock over the waves of its workgroup. For example:
//
//	wave 0, epoch 1: stores t[0]      the shadow of t[0] is (wave 0, epoch 1)
//	both signal the barrier           wave 1's clock becomes [1 2]
//	wave 1, epoch 3: loads t[0]       its clock has reached epoch 1 of wave 0: no race
//	wave 0, epoch 3: stores t[0]      its clock has only epoch 2 of wave 1: a race
//
// Between workgroups, vector clocks would grow with the grid. A scalar clock
// stands in for them (Lamport, 1978): a wave that acquires through a value is
// ordered after all that was released before that value was written, through any
// location. That can hide a race among unrelated locks, but invents none.
package race

import (
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
)

// A vector has an epoch for each wave of a workgroup. None is changed once it is shared.
type vector []uint32

func (v vector) join(other vector, limit uint32) {
	for i, epoch := range other {
		v[i] = max(v[i], min(epoch, limit))
	}
}

// union returns v or other if it has the later of all epochs, and else a new vector. Nil has none.
func (v vector) union(other vector) vector {
	switch {
	case v.covers(other):
		return v
	case other.covers(v):
		return other
	}
	both := slices.Clone(v)
	both.join(other, maxEpoch)
	return both
}

func (v vector) covers(other vector) bool {
	if v == nil {
		return other == nil
	}
	for i, epoch := range other {
		if v[i] < epoch {
			return false
		}
	}
	return true
}

// A Clock is what one wave is ordered after, at some moment.
type Clock struct {
	group *identity
	wave  uint8
	knows vector
	// acquired is the last segment whose releases the wave has acquired.
	acquired uint32
	// released is what the wave's next atomic write hands to other workgroups, or nil.
	released vector
}

// An identity is what the detector keeps of a workgroup that has touched global memory.
type identity struct {
	number    uint64
	releases  []release
	published []*uint32 // for each wave, the start of the last vector in releases
}

// A release orders accesses up to some epochs before the waves that acquire its segment.
type release struct {
	segment uint32
	upTo    vector
}

// A Group is the state of a resident workgroup.
type Group struct {
	Threads []Thread
	epoch   uint32
	settled uint32 // every wave is ordered after this epoch
	// What the waves that have signalled the barrier know, and what those did when it last opened.
	arriving, opened meeting
	waiting          int // waves that have signalled the barrier, and not passed it
	// open is set while some of them may pass. overlaps is set if LDS has been used
	// meanwhile, or by one of them, as a split barrier allows.
	open, overlaps bool
	lds            Shadow
	deferred       deferredReads
}

type meeting struct {
	knows, released    vector
	observed, acquired uint32
}

// A Thread is the state of a wave.
type Thread struct {
	clock    Clock
	snapshot *Clock // a copy of clock that is no longer changed, or nil
	group    *Group
	// seen is knows, and what atomics that return nothing have read. The wave's own atomics pass it on.
	seen vector
	// observed is the last segment whose write an atomic has read. Invalidating the caches acquires it.
	observed uint32
	// dirty is set if other workgroups may not see all of the wave's stores.
	dirty bool
	waits bool // it has signalled the barrier, and not passed it
}

// Start prepares g, which may have been used before, for the workgroup with that number.
func (g *Group) Start(number uint64, waves int) {
	vectors := make(vector, (2*waves+2)*waves)
	next := func() (v vector) {
		v, vectors = vectors[:waves:waves], vectors[waves:]
		return v
	}
	g.epoch, g.settled, g.arriving, g.opened = 1, 0, meeting{knows: next()}, meeting{knows: next()}
	g.Threads = slices.Grow(g.Threads[:0], waves)[:waves]
	id := &identity{number: number}
	for i := range g.Threads {
		g.Threads[i] = Thread{clock: Clock{group: id, wave: uint8(i), knows: next()}, group: g, seen: next()}
	}
	g.waiting, g.open, g.overlaps = 0, false, false
	g.lds.reset()
	g.deferred.reset()
}

func (g *Group) tick() {
	if g.epoch++; g.epoch > maxEpoch {
		fault.Raise(tooLong())
	}
}

func tooLong() error {
	return fmt.Errorf("%w: race checking follows at most %d barriers, fences and atomics", fault.ErrMemoryLimit, maxEpoch)
}

// Signal notes that the wave has reached the barrier.
func (t *Thread) Signal() {
	t.End()
	t.waits = true
	t.group.waiting++
}

// End notes that the wave has ended, which a barrier takes for its signal.
func (t *Thread) End() {
	if t.waits {
		t.group.waiting--
	}
	t.meet(&t.group.arriving)
}

func (t *Thread) learn(m *meeting) {
	t.clock.knows.join(m.knows, maxEpoch)
	t.clock.released = m.released.union(t.clock.released) // what a wave wrote back before a barrier, any may publish after it
	t.observed, t.clock.acquired, t.snapshot = max(t.observed, m.observed), max(t.clock.acquired, m.acquired), nil
}

func (t *Thread) meet(m *meeting) {
	g := t.group
	m.knows.join(t.clock.knows, maxEpoch)
	m.knows[t.clock.wave], m.released = g.epoch, m.released.union(t.clock.released)
	m.observed, m.acquired = max(m.observed, t.observed), max(m.acquired, t.clock.acquired)
	g.tick()
}

// Open notes that all waves have signalled.
func (g *Group) Open() {
	copy(g.opened.knows, g.arriving.knows)
	g.opened.released = g.arriving.released
	g.opened.observed, g.opened.acquired, g.open = g.arriving.observed, g.arriving.acquired, true
}

// Pass orders the wave after the signals of the barrier that last opened. Once
// all have passed, nothing that came before can be in a race in LDS.
func (t *Thread) Pass() {
	g := t.group
	if !t.waits {
		return
	}
	t.learn(&g.opened)
	t.waits = false
	if g.waiting--; g.waiting > 0 {
		return
	}
	if !g.overlaps {
		g.settled = g.epoch - 1
		g.deferred.reset()
	}
	g.open, g.overlaps = false, false
}

// Drained notes that the wave's stores have reached the device's shared cache.
func (t *Thread) Drained() {
	if t.dirty {
		t.Release()
	}
}

// Release makes all that the wave is ordered after visible to the device.
func (t *Thread) Release() {
	released := slices.Clone(t.clock.knows)
	released[t.clock.wave] = t.group.epoch
	t.clock.released, t.snapshot, t.dirty = released, nil, false
	t.group.tick()
}

// Acquire notes that the wave has invalidated its caches.
func (t *Thread) Acquire() {
	if t.observed > t.clock.acquired {
		t.clock.acquired, t.snapshot = t.observed, nil
	}
}

// readFrom notes that an atomic has read what a wave of the same workgroup wrote in
// an epoch. Within a workgroup, release and acquire may take no instruction at
// all, so every atomic counts as both.
func (t *Thread) readFrom(wave uint8, epoch uint32, returns bool) {
	if wave == t.clock.wave || t.clock.knows[wave] >= epoch || !returns && t.seen[wave] >= epoch {
		return
	}
	other := &t.group.Threads[wave]
	to := t.seen
	if returns {
		to, t.snapshot = t.clock.knows, nil
	}
	to.join(other.seen, epoch)
	to.join(other.clock.knows, epoch)
	to[wave] = max(to[wave], epoch)
	if returns {
		t.observed, t.clock.acquired = max(t.observed, other.observed), max(t.clock.acquired, other.clock.acquired)
	}
}

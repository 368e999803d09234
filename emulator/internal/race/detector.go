package race

import (
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
)

// An Access is one instruction's access to a region or to LDS.
type Access struct {
	memory.Access // Regs is what a store writes, and else nil
	Site          uint32
	Kind          Kind
	Reads, Writes bool  // an atomic that returns nothing does not read
	Judge         Judge // or nil
}

// A Judge knows of accesses that touch more bytes than the program means to.
type Judge interface {
	// Excuses reports whether so many bytes from the race's offset on are of those.
	Excuses(r Race, size uint64) bool
}

// A Race is two accesses to the byte at Offset.
type Race struct {
	Offset        uint64
	First, Second Party
}

// A Party is one access of a race.
type Party struct {
	Group      uint64
	Wave, Lane int
	Site       uint32
	Writes     bool
}

// A Detector is what a dispatch keeps for the races between its workgroups.
type Detector struct {
	// A segment is a stretch of one workgroup's accesses within one epoch. Their
	// numbers, from 1, follow the order in which global memory saw them.
	segments []segment
	streak   uint32 // the first of the last segments that are all one workgroup's
}

type segment struct {
	group *identity
	epoch uint32
}

func (d *Detector) segment(group *identity, epoch uint32) uint32 {
	if n := len(d.segments); n == 0 || d.segments[n-1] != (segment{group, epoch}) {
		if n == maxEpoch {
			fault.Raise(tooLong())
		}
		if n == 0 || d.segments[n-1].group != group {
			d.streak = uint32(n) + 1
		}
		d.segments = append(d.segments, segment{group, epoch})
	}
	return uint32(len(d.segments))
}

// A Moment is where an access to global memory stands in its workgroup's order.
type Moment struct {
	clock *Clock
	epoch uint32
}

// Stamp returns the moment of the wave's next access to global memory. If stores reach the
// shared cache by themselves, a wave that has none under way releases with any atomic write.
func (t *Thread) Stamp(a *Access, writesThrough bool) Moment {
	if a.Writes && a.Kind != Plain && writesThrough && !t.dirty {
		t.Release()
	}
	if t.snapshot == nil {
		c := t.clock
		c.knows, t.snapshot = slices.Clone(c.knows), &c
	}
	m := Moment{t.snapshot, t.group.epoch}
	if t.dirty = t.dirty || a.Writes && !a.Kind.IsAtomic(); a.Writes && a.Kind.IsAtomic() {
		t.group.tick()
	}
	return m
}

// Check records an access to a region, whose bytes are still as they were before it.
// t is the wave, which only an atomic needs.
func (d *Detector) Check(s *Shadow, a *Access, m Moment, t *Thread, bytes []byte) *Race {
	if !a.Writes && s.Ignores(&a.Access) {
		return nil
	}
	now := d.segment(m.clock.group, m.epoch)
	if !s.log.closed {
		if !a.Writes && a.Kind == Plain && s.log.add(a, m.clock, now) {
			return nil
		}
		d.replay(s)
	}
	s.written = s.written || a.Writes
	if a.Writes && a.Kind != Plain {
		m.clock.publish(now)
	}
	c := checker{Access: a, detector: d, clock: m.clock, thread: t, acquired: m.clock.acquired, bytes: bytes, since: event(d.streak) << timeShift}
	if a.Kind.IsAtomic() { // it goes past the caches
		c.clock, c.acquired = &t.clock, max(c.acquired, t.observed)
	}
	return c.check(s, now)
}

// Rendezvous stands for a barrier or semaphore between workgroups, as if it were an atomic.
func (d *Detector) Rendezvous(t *Thread, writesThrough bool) {
	m := t.Stamp(&Access{Kind: Flag, Writes: true}, writesThrough)
	t.observed = d.segment(m.clock.group, m.epoch)
	m.clock.publish(t.observed)
}

// orders reports whether an event of the workgroup came before the release, or is the atomic that made it.
func (r *release) orders(e event, epoch uint32) bool {
	return r.upTo[e.wave()] >= epoch || e.kind().IsAtomic() && e.time() == r.segment
}

const maxReleases = 64

func (c *Clock) publish(now uint32) {
	id := c.group
	if c.released == nil {
		return
	}
	if id.published == nil {
		id.published = make([]*uint32, len(c.released))
	}
	if id.published[c.wave] == &c.released[0] {
		return
	}
	id.published[c.wave], id.releases = &c.released[0], append(id.releases, release{now, c.released})
	if r := id.releases; len(r) > maxReleases { // joining the oldest two can only hide a race
		joined := slices.Clone(r[1].upTo)
		joined.join(r[0].upTo, maxEpoch)
		r[1] = release{r[0].segment, joined}
		id.releases = r[1:]
	}
}

// CheckLDS records an access to LDS, whose bytes are still as they were before it.
func (t *Thread) CheckLDS(a *Access, bytes []byte) *Race {
	g, d, self := t.group, &t.group.deferred, uint32(1)<<t.clock.wave
	g.overlaps = g.overlaps || g.open || t.waits
	if !a.Writes && a.Kind == Plain && d.writers&^self == 0 && len(d.reads) < maxDeferred {
		d.reads = slices.Grow(d.reads, 1)[:len(d.reads)+1]
		r := &d.reads[len(d.reads)-1]
		r.at, r.lanes, r.size, r.site, r.epoch, r.wave = *a.At, a.Lanes, a.Size, a.Site, g.epoch, t.clock.wave
		d.readers |= self
		return nil
	}
	if a.Writes {
		if d.writers |= self; d.readers&^self != 0 {
			g.recordDeferred()
		}
	}
	c := checker{Access: a, clock: &t.clock, thread: t, bytes: bytes, settled: event(g.settled+1) << timeShift}
	r := c.check(&g.lds, g.epoch)
	if a.Writes && a.Kind.IsAtomic() {
		g.tick()
	}
	return r
}

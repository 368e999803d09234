package race

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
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
	if s.written = s.written || a.Writes; s.Ignores(&a.Access) {
		return nil
	}
	now := d.segment(m.clock.group, m.epoch)
	if a.Writes && a.Kind != Plain {
		m.clock.publish(now)
	}
	c := checker{Access: a, detector: d, clock: m.clock, thread: t, acquired: m.clock.acquired, bytes: bytes}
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

// deferredReads are the loads from LDS since the last barrier that met no other
// wave's store. Most are dropped at the next barrier, and never cost a cell.
type deferredReads struct {
	reads            []deferredRead
	readers, writers uint32 // a bit for each wave
}

type deferredRead struct {
	at    simd.Lanes
	lanes uint64
	size  int
	site  uint32
	epoch uint32
	wave  uint8
}

const maxDeferred = 1024

func (d *deferredReads) reset() { d.reads, d.readers, d.writers = d.reads[:0], 0, 0 }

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

func (g *Group) recordDeferred() {
	d := &g.deferred
	for i := range d.reads {
		r := &d.reads[i]
		a := Access{Access: memory.Access{Lanes: r.lanes, Size: r.size, At: &r.at}, Site: r.site, Reads: true}
		c := checker{Access: &a, clock: &g.Threads[r.wave].clock, settled: event(g.settled+1) << timeShift, recordsOnly: true}
		c.check(&g.lds, r.epoch)
	}
	d.reads, d.readers = d.reads[:0], 0
}

// A checker checks one access against the shadow memory, and records it there.
type checker struct {
	*Access
	detector *Detector // nil for LDS
	shadow   *Shadow
	clock    *Clock
	thread   *Thread
	acquired uint32
	bytes    []byte
	// Events below settled are ordered before all that is yet to come.
	settled     event
	recordsOnly bool

	// Neighbouring granules mostly have events of one instruction, so the last answers are kept.
	known [4]struct {
		key      event
		relation relation
	}
	race *Race
}

// A relation is how an earlier event stands to the present one.
type relation uint8

const (
	ordered      relation = iota
	concurrent            // in the same workgroup
	inOtherGroup          // and concurrent
)

func (c *checker) relation(e event, slot int) relation {
	if e < c.settled {
		return ordered
	}
	k := &c.known[slot&3]
	if k.key != e>>waveShift {
		k.key, k.relation = e>>waveShift, c.relate(e)
	}
	return k.relation
}

// origin returns an event's workgroup and epoch.
func (c *checker) origin(e event) segment {
	if c.detector == nil {
		return segment{c.clock.group, e.time()}
	}
	return c.detector.segments[e.time()-1]
}

func (c *checker) relate(e event) relation {
	s := c.origin(e)
	if s.group == c.clock.group {
		if e.wave() == c.clock.wave || c.clock.knows[e.wave()] >= s.epoch {
			return ordered
		}
		return concurrent
	}
	for i := 0; c.acquired != 0 && i < len(s.group.releases); i++ {
		if r := &s.group.releases[i]; r.segment <= c.acquired && r.orders(e, s.epoch) {
			return ordered
		}
	}
	return inOtherGroup
}

func (c *checker) check(s *Shadow, now uint32) *Race {
	c.shadow, c.settled = s, max(c.settled, 1)
	self := event(now)<<timeShift | event(c.Site)<<siteShift | event(c.Kind)<<kindShift | event(c.clock.wave)<<waveShift
	size, number, previous := uint64(c.Size), uint64(math.MaxUint64), uint64(math.MaxUint64)
	var p *page
	for lanes := c.Lanes; lanes != 0; lanes &= lanes - 1 {
		lane := simd.First(lanes)
		at := c.Offset(uint(lane))
		if at == previous && !c.Writes {
			continue
		}
		previous = at
		alignment := uint8(bits.TrailingZeros64(at | size))
		for end := at + size; at < end; at += 1 << (p.shift & 7) {
			if at>>pageShift != number || p.shift > alignment {
				number = at >> pageShift
				p = c.prepare(s.page(number), alignment)
			}
			if i := int(at % pageSize >> (p.shift & 7)); c.Writes {
				c.write(p, i, at, self|event(lane))
			} else {
				c.read(p, i, at, self|event(lane))
			}
		}
		if c.race != nil {
			break
		}
	}
	return c.race
}

func (c *checker) prepare(p *page, alignment uint8) *page {
	if p.shift > alignment {
		p.refine(alignment)
	}
	last := &p.reads[0]
	if c.Writes {
		last = &p.writes[0]
	}
	if *last == nil {
		*last = make([]event, pageSize>>p.shift)
	}
	return p
}

func (c *checker) read(p *page, i int, at uint64, self event) {
	if p.writes[0] != nil && !c.recordsOnly {
		c.meet(&p.writes, i, at, 1<<p.shift, self, true)
	}
	if last := &p.reads[0][i]; *last < c.settled {
		*last = self
	} else {
		if c.relation(*last, 0) == inOtherGroup && c.Kind == Plain && last.kind() == Plain {
			c.shadow.shared.Set(at, at+1<<p.shift)
		}
		c.record(&p.reads, i, self, 0)
	}
}

func (c *checker) write(p *page, i int, at uint64, self event) {
	if p.reads[0] != nil {
		c.meet(&p.reads, i, at, 1<<p.shift, self, false)
	}
	if last := &p.writes[0][i]; *last < c.settled {
		*last = self
	} else {
		c.meet(&p.writes, i, at, 1<<p.shift, self, true) // which leaves last's relation in known
		if c.known[2].relation == ordered && c.isAlone() && (*last&replaces != 0 || c.changesValue(*last, self, at, 1<<p.shift)) {
			self |= replaces
		}
		c.record(&p.writes, i, self, 2)
	}
}

// meet checks the access against a granule's earlier reads or writes.
func (c *checker) meet(h *history, i int, at, size uint64, self event, writes bool) {
	slot := 0
	if writes {
		slot = 2
	}
	last := h[0][i]
	if last < c.settled {
		return
	}
	if c.relation(last, slot) != ordered {
		c.conflict(last, self, at, size, writes)
	}
	if h[1] != nil && c.relation(h[1][i], slot+1) != ordered {
		c.conflict(h[1][i], self, at, size, writes)
	}
	if writes && c.Kind.IsAtomic() && (c.Reads || c.Kind == Update) && last.kind() != Plain {
		c.synchronise(last)
		if c.Kind == Flag && last.kind() == MaybeAtomic { // it was one, and the next store to the flag will be too
			h[0][i] |= event(Flag) << kindShift
		}
	}
}

// synchronise notes that an atomic reads what another wrote.
func (c *checker) synchronise(write event) {
	if s := c.origin(write); s.group == c.clock.group {
		c.thread.readFrom(write.wave(), s.epoch, c.Reads)
	}
	if c.detector != nil && c.Reads {
		c.thread.observed = max(c.thread.observed, write.time())
	}
}

// conflict reports a race of concurrent accesses, unless they are atomic or write the same bytes.
func (c *checker) conflict(earlier, self event, at, size uint64, writes bool) {
	if mayOverlap(earlier.kind(), c.Kind) && !c.isVolatileRace(earlier, writes) || c.race != nil {
		return
	}
	end := at + size
	if writes && c.Regs != nil && earlier.kind() != Update && !c.meetsReplacedStore(earlier) {
		if at = c.firstChange(self, at, size); at == end {
			return
		}
	}
	party := func(e event, writes bool) Party {
		return Party{c.origin(e).group.number, int(e.wave()), e.lane(), e.site(), writes}
	}
	if r := (Race{at, party(earlier, writes), party(self, c.Writes)}); c.Judge == nil || !c.Judge.Excuses(r, end-at) {
		c.race = new(r)
	}
}

// firstChange returns the first of some bytes that a lane's store changes, or their end.
func (c *checker) firstChange(self event, at, size uint64) uint64 {
	lane, end := uint(self.lane()), at+size
	for at < end && c.bytes[at] == c.Byte(lane, int(at-c.Offset(lane))) {
		at++
	}
	return at
}

// isAlone reports whether the access is a store to global memory that is ordered after no other workgroup.
func (c *checker) isAlone() bool { return c.detector != nil && c.Regs != nil && c.acquired == 0 }

// changesValue reports whether a lane stores another value than last did.
func (c *checker) changesValue(last, self event, at, size uint64) bool {
	switch lane := self.lane(); {
	case last>>waveShift == self>>waveShift && last.lane() < lane: // of this very instruction, so memory does not show it
		return false
	case size == 4:
		return binary.LittleEndian.Uint32(c.bytes[at:]) != c.Regs[(at-c.Offset(uint(lane)))/4][lane]
	}
	return c.firstChange(self, at, size) < at+size
}

// meetsReplacedStore reports whether another workgroup has stored two values, so that the present store differs from one.
func (c *checker) meetsReplacedStore(earlier event) bool {
	return earlier&replaces != 0 && c.isAlone() && c.origin(earlier).group != c.clock.group
}

// isVolatileRace reports whether a volatile load and store meet. Between workgroups, any flag
// orders them without a fence: each is complete before its wave goes on.
func (c *checker) isVolatileRace(earlier event, writes bool) bool {
	return c.Kind == Volatile && earlier.kind() == Volatile && writes != c.Writes &&
		(c.origin(earlier).group == c.clock.group || earlier.time() > c.acquired)
}

// record makes self the last access. The one that it replaces is kept if self does
// not stand for it, and it is likelier to be in a race than the one that is kept now.
func (c *checker) record(h *history, i int, self event, slot int) {
	last := h[0][i]
	h[0][i] = self
	worth := c.worth(last, slot)
	if worth == 0 {
		return
	}
	if h[1] == nil {
		h[1] = make([]event, len(h[0]))
	}
	if worth >= c.worth(h[1][i], slot+1) {
		h[1][i] = last
	}
}

// worth ranks what an earlier event can reveal that the present one cannot.
func (c *checker) worth(e event, slot int) int {
	if e < c.settled {
		return 0
	}
	worth := int(c.relation(e, slot))
	if !e.kind().IsAtomic() && c.Kind.IsAtomic() {
		worth += 3
	}
	return worth
}

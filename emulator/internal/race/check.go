package race

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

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
	since       event // those from here on are the workgroup's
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
	var misses int
	for lanes := c.Lanes; lanes != 0 && c.race == nil; {
		lane := simd.First(lanes)
		at := c.Offset(uint(lane))
		if at == previous && !c.Writes {
			lanes &= lanes - 1
			continue
		}
		previous = at
		alignment := uint8(bits.TrailingZeros64(at | size))
		if at>>pageShift != number || p.shift > alignment {
			number = at >> pageShift
			p = c.prepare(s.page(number), alignment)
		}
		if misses < maxMisses {
			if left := c.claim(p, number, self, lanes); left != lanes {
				lanes = left
				continue
			}
			misses++
		}
		for end := at + size; at < end; at += 1 << (p.shift & 7) {
			if at>>pageShift != number {
				number = at >> pageShift
				p = c.prepare(s.page(number), alignment)
			}
			if i := int(at % pageSize >> (p.shift & 7)); c.Writes {
				c.write(p, i, at, self|event(lane))
			} else {
				c.read(p, i, at, self|event(lane))
			}
		}
		lanes &= lanes - 1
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

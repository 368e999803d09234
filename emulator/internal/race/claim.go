package race

import (
	"math"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// Most granules are a wave's own, so that an access only replaces the last one. This is
// FastTrack's same-epoch case, in a loop over the lanes that calls nothing.

// maxMisses is how often claim may do nothing for an access, before it is no longer tried.
const maxMisses = 4

var noEvents [pageSize]event

// An owner tells a wave's own events, and those that are settled, from the others.
type owner struct {
	wave           uint8
	since, settled event
}

func (o owner) has(e event) bool { return e < o.settled || e.wave() == o.wave && e >= o.since }

// orNone returns a history's events, which may not have been made yet.
func (p *page) orNone(events []event) []event {
	if events == nil {
		events = noEvents[:]
	}
	return events[:pageSize>>p.shift]
}

// claim records the access of lanes in a prepared page, up to the first that needs
// more than that. It returns the lanes from there on.
func (c *checker) claim(p *page, number uint64, self event, lanes uint64) uint64 {
	if c.Kind == Update && c.detector == nil {
		return c.count(p, number, self, lanes)
	} else if c.Kind.IsAtomic() {
		return lanes
	}
	own := owner{self.wave(), c.since, c.settled}
	// Of the history that the access does not join, both count. Of its own, a read meets neither.
	last, earlier, others, replaced := p.reads[0], p.orNone(nil), &p.writes, own
	if c.Writes {
		last, earlier, others = p.writes[0], p.orNone(p.writes[1]), &p.reads
	}
	if c.Writes && c.detector != nil { // a second store may have to be marked
		replaced.since = math.MaxUint64
	}
	first, second := p.orNone(others[0]), p.orNone(others[1])
	start, size, shift := c.Start-number<<pageShift, uint64(c.Size), p.shift&7
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := simd.First(lanes)
		at := start + uint64(c.At[lane])
		if at > pageSize-size || (at|size)&(1<<shift-1) != 0 {
			return lanes
		}
		from, to := int(at>>shift), int((at+size)>>shift)
		for i := from; i < to; i++ {
			if !replaced.has(last[i]) || !own.has(earlier[i]) || !own.has(first[i]) || !own.has(second[i]) {
				return lanes
			}
		}
		for i := from; i < to; i++ {
			last[i] = self | event(lane)
		}
	}
	return 0
}

// count is claim for the counters of a histogram in LDS, which any wave may have updated.
func (c *checker) count(p *page, number uint64, self event, lanes uint64) uint64 {
	if c.Size != 1<<p.shift {
		return lanes
	} else if p.writes[1] == nil {
		p.writes[1] = make([]event, len(p.writes[0]))
	}
	own := owner{wave: self.wave(), settled: c.settled}
	last, earlier, first, second := p.writes[0], p.writes[1], p.orNone(p.reads[0]), p.orNone(p.reads[1])
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := simd.First(lanes)
		at := c.Offset(uint(lane)) - number<<pageShift
		if at >= pageSize || at&uint64(c.Size-1) != 0 {
			return lanes
		}
		i := at >> (p.shift & 7)
		e := last[i]
		if !own.has(first[i]) || !own.has(second[i]) || e >= own.settled && e.kind() != Update || earlier[i] >= own.settled && earlier[i].kind() != Update {
			return lanes
		}
		if !own.has(e) && c.clock.knows[e.wave()] < e.time() {
			c.thread.readFrom(e.wave(), e.time(), c.Reads)
			earlier[i] = e
		}
		last[i] = self | event(lane)
	}
	return 0
}

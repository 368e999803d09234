package race

import (
	"math"
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// Most granules are a wave's own, so that an access only replaces the last one. This is
// FastTrack's same-epoch case, in a loop over the lanes that calls nothing.

// maxMisses is how often claim may do nothing for an access, before it is no longer tried.
const maxMisses = 4

var noEvents [pageSize]event

// An owner tells a wave's own events, and those that are settled, from the others.
type owner struct{ self, mask, since, settled event }

func (o owner) has(e event) bool { return e < o.settled || (e^o.self)&o.mask == 0 && e >= o.since }

// claim records the access of lanes in a prepared page, up to the first that needs
// more than that. It returns the lanes from there on.
func (c *checker) claim(p *page, number uint64, self event, lanes uint64) uint64 {
	const waveBits, kindBits = 31 << waveShift, 7 << kindShift
	if c.Kind > Update || c.Kind == Update && c.detector != nil {
		return lanes
	}
	own := owner{self, waveBits, c.since, c.settled}
	n := pageSize >> p.shift
	orNone := func(events []event) []event {
		if events == nil {
			return noEvents[:n]
		}
		return events[:n]
	}
	// Of the history that the access does not join, both count. Of its own, a read meets neither.
	last, earlier, others := p.reads[0], noEvents[:n], &p.writes
	replaced, met := own, own
	if c.Writes {
		last, earlier, others = p.writes[0], orNone(p.writes[1]), &p.reads
	}
	if c.Kind == Update {
		replaced.mask, met.mask = waveBits|kindBits, kindBits
	} else if c.Writes && c.detector != nil { // a second store may have to be marked
		replaced.since = math.MaxUint64
	}
	last, first, second := last[:n], orNone(others[0]), orNone(others[1])
	start, size, shift := c.Start-number<<pageShift, uint64(c.Size), p.shift&7
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % simd.MaxLanes
		at := start + uint64(c.At[lane])
		if at > pageSize-size || (at|size)&(1<<shift-1) != 0 {
			return lanes
		}
		from, to := int(at>>shift), int((at+size)>>shift)
		for i := from; i < to; i++ {
			if !replaced.has(last[i]) || !met.has(earlier[i]) || !own.has(first[i]) || !own.has(second[i]) {
				return lanes
			}
		}
		for i := from; i < to; i++ {
			last[i] = self | event(lane)
		}
	}
	return 0
}

package race

import (
	"math/bits"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// A load matters only once a store may meet it. Until then it waits in a list,
// which costs much less than the shadow memory does.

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

// A readLog has the loads of a region that nothing has written.
type readLog struct {
	chunks []logChunk
	bytes  uint64
	// low and high bound where the loads start, as a measure of what the kernel touches.
	low, high uint64
	closed    bool // it has been replayed
}

// A logChunk spares a long log from being copied as it grows.
type logChunk struct {
	reads   []loggedRead
	offsets []uint32 // of the loads whose lanes are not evenly spaced, one after another
}

type loggedRead struct {
	clock        *Clock
	lanes, start uint64
	site, now    uint32
	size, stride uint16
}

const (
	uneven      = 1<<16 - 1 // as a stride
	loggedBytes = 40
	chunkReads  = 256
	// A log may take as much as the shadow memory of the bytes that it spans could, within bounds.
	logFactor, leastLog, mostLog = 4, 256 << 10, 64 << 20
)

// add reports whether there was room.
func (l *readLog) add(a *Access, clock *Clock, now uint32) bool {
	at := a.Offset(uint(simd.First(a.Lanes)))
	if l.chunks == nil {
		l.low, l.chunks = at, make([]logChunk, 1)
	}
	if l.low, l.high = min(l.low, at), max(l.high, at); l.bytes > min(leastLog+logFactor*(l.high-l.low), mostLog) {
		return false
	}
	c := &l.chunks[len(l.chunks)-1]
	if len(c.reads) == chunkReads {
		l.chunks = append(l.chunks, logChunk{make([]loggedRead, 0, chunkReads), make([]uint32, 0, len(c.offsets))})
		c = &l.chunks[len(l.chunks)-1]
	}
	r := loggedRead{clock, a.Lanes, at, a.Site, now, uint16(a.Size), 0}
	switch {
	case a.IsUniform():
		r.lanes &= -r.lanes
	case a.Contiguous() > 0:
		r.stride = r.size
	default:
		r.start, r.stride, c.offsets = a.Start, uneven, append(c.offsets, a.At[:bits.Len64(a.Lanes)]...)
		l.bytes += 4 * uint64(bits.Len64(a.Lanes))
	}
	c.reads, l.bytes = append(c.reads, r), l.bytes+loggedBytes
	return true
}

// replay records the logged loads, and has all later ones recorded at once.
func (d *Detector) replay(s *Shadow) {
	for _, c := range s.log.chunks {
		d.replayChunk(s, c.reads, c.offsets)
	}
	s.log = readLog{closed: true}
}

func (d *Detector) replayChunk(s *Shadow, reads []loggedRead, offsets []uint32) {
	var at simd.Lanes
	for _, r := range reads {
		if own := at[:bits.Len64(r.lanes)]; r.stride == uneven {
			offsets = offsets[copy(own, offsets):]
		} else {
			for lane := range own {
				own[lane] = uint32(lane) * uint32(r.stride)
			}
		}
		a := Access{Access: memory.Access{Lanes: r.lanes, Size: int(r.size), Start: r.start, At: &at}, Site: r.site, Reads: true}
		if !s.Ignores(&a.Access) {
			c := checker{Access: &a, detector: d, clock: r.clock, acquired: r.clock.acquired, since: event(r.now) << timeShift}
			c.check(s, r.now)
		}
	}
}

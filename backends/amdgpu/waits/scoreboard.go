package waits

import (
	"math/bits"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A scoreboard follows the unfinished operations through a block. Each gets the
// next score of its counter, and those in (done, issued] may be unfinished. Scores
// only grow, so no stale one needs clearing.
type scoreboard struct {
	*counterModel
	pending      [numCounters]events
	issued, done [numCounters]uint32
	// score is that of the last operation to write each register.
	score [isa.NumRegs][storeCount]uint32
	// awaited holds at least the registers with a score that is not done.
	awaited listing.RegSet
}

// A state is a scoreboard at the edge of a block.
type state struct {
	pending [numCounters]events
	writes  []write // in ascending order of key
}

// A write is an unfinished write to a register, with age operations behind it.
type write struct {
	reg     isa.Reg
	counter listing.Counter
	age     uint8
}

func (w write) key() int { return int(w.reg)<<8 | int(w.counter) }

func (s *scoreboard) restore(from *state) {
	s.pending, s.done, s.awaited = from.pending, s.issued, listing.RegSet{}
	for c := range s.issued {
		s.issued[c] += uint32(s.most[c]) + 1
	}
	for _, w := range from.writes {
		s.score[w.reg][w.counter] = s.issued[w.counter] - uint32(w.age)
		s.awaited.Add(listing.Run{First: w.reg, End: w.reg + 1})
	}
}

func (s *scoreboard) save(to *state) {
	to.pending, to.writes = s.pending, to.writes[:0]
	for i, word := range s.awaited {
		for ; word != 0; word &= word - 1 {
			r := isa.Reg(64*i + bits.TrailingZeros64(word))
			for c := range storeCount {
				if s.score[r][c] > s.done[c] {
					to.writes = append(to.writes, write{r, c, s.age(r, c)})
				}
			}
		}
	}
}

// join makes s cover other too, and reports whether that changed it.
func (s *state) join(other *state, scratch *[]write) (changed bool) {
	for c, e := range other.pending {
		changed = changed || e&^s.pending[c] != 0
		s.pending[c] |= e
	}
	joined, mine := (*scratch)[:0], s.writes
	for _, w := range other.writes {
		for len(mine) > 0 && mine[0].key() < w.key() {
			joined, mine = append(joined, mine[0]), mine[1:]
		}
		if len(mine) > 0 && mine[0].key() == w.key() {
			changed = changed || w.age < mine[0].age
			w.age, mine = min(w.age, mine[0].age), mine[1:]
		} else {
			changed = true
		}
		joined = append(joined, w)
	}
	*scratch = append(joined, mine...)
	s.writes = append(s.writes[:0], *scratch...)
	return changed
}

func (s *scoreboard) age(r isa.Reg, c listing.Counter) uint8 {
	return uint8(min(s.issued[c]-s.score[r][c], uint32(s.most[c])))
}

// inOrder reports whether a count other than zero tells which operations are done.
func (s *scoreboard) inOrder(c listing.Counter) bool {
	return s.pending[c]&(loadedScalar|sentMessage) == 0 &&
		(s.flatInOrder || (s.pending[loadCount]|s.pending[ldsCount])&flat == 0)
}

// require lowers w so that the registers are written, on the counters from first on.
func (s *scoreboard) require(w *counts, runs []listing.Run, first listing.Counter) {
	for _, run := range runs {
		for r := run.First; r < run.End; r++ {
			if !s.awaited.Has(r) {
				continue
			}
			for c := first; c < storeCount; c++ {
				switch {
				case s.score[r][c] <= s.done[c]:
				case s.inOrder(c):
					w[c] = min(w[c], s.age(r, c))
				default:
					w[c] = 0
				}
			}
		}
	}
}

// drain lowers w so that nothing is left on the counters.
func (s *scoreboard) drain(w *counts, counters listing.Counters) {
	for c, hardware := range s.counter {
		if counters>>c&1 != 0 && s.pending[hardware] != 0 {
			w[hardware] = 0
		}
	}
	if counters&listing.LoadsIntoLDS != 0 {
		s.require(w, allLDS, loadCount)
	}
}

// drainClobberable lowers w so that no scalar load is left for a store to overtake.
func (s *scoreboard) drainClobberable(w *counts) {
	if c := s.counter[scalarCount]; s.pending[c]&loadedClobberable != 0 {
		w[c] = 0
	}
}

func (s *scoreboard) wait(w counts) {
	for c := range numCounters {
		switch n := uint32(w[c]); {
		case n == 0:
			s.pending[c], s.done[c] = 0, s.issued[c]
		case n != isa.NoWait && s.inOrder(c) && n < s.issued[c]-s.done[c]:
			s.done[c] = s.issued[c] - n
		}
	}
}

func (s *scoreboard) count(c listing.Counter, e events, writes []listing.Run) {
	c = s.counter[c]
	s.pending[c] |= e
	s.issued[c]++
	s.mark(c, writes)
}

// mark gives registers the score of the last operation on a hardware counter.
func (s *scoreboard) mark(c listing.Counter, runs []listing.Run) {
	for _, run := range runs {
		s.awaited.Add(run)
		for r := run.First; r < run.End; r++ {
			s.score[r][c] = s.issued[c]
		}
	}
}

// issue accounts for what in starts.
func (s *scoreboard) issue(in *listing.Inst) {
	switch {
	case in.Op.Is(isa.Prefetch | isa.Async):
	case in.Is(listing.VMEM):
		s.issueVector(in)
	case in.Is(listing.LDS) && in.Op != isa.DS_NOP:
		s.count(ldsCount, ldsEvents(in), in.Writes())
	case in.Is(listing.Clobberable):
		s.count(scalarCount, loadedScalar|loadedClobberable, in.Writes())
	case in.Is(listing.SMEM), in.Op == isa.S_GET_BARRIER_STATE:
		s.count(scalarCount, loadedScalar, in.Writes())
	case in.Is(listing.Call):
		s.wait(counts{storeCount: isa.NoWait})
		s.pending[storeCount] = s.leftByOthers()
	case in.Op == isa.S_SENDMSG || in.Op == isa.S_SENDMSGHALT || in.Op == isa.S_SENDMSG_RTN_B32 || in.Op == isa.S_SENDMSG_RTN_B64:
		s.count(scalarCount, sentMessage, in.Writes())
	}
}

// leftByOthers returns the stores that a caller or a callee may leave unfinished.
func (m *counterModel) leftByOthers() events {
	if m.counter[storeCount] != storeCount {
		return 0
	}
	return stored | storedScratch
}

func (s *scoreboard) issueVector(in *listing.Inst) {
	c, e := loadCount, loaded
	switch {
	case !in.Op.Is(isa.Load | isa.Store | isa.Atomic):
		s.issueCacheControl(in.Op)
		return
	case in.Is(listing.ToLDS):
		s.count(loadCount, loaded, ldsWrittenBy(in))
		return
	case isSample(in):
		c, e = sampleCount, sampled
	case len(in.Writes()) > 0:
	case in.Is(listing.MayBeScratch):
		c, e = storeCount, storedScratch
	default:
		c, e = storeCount, stored
	}
	if in.Is(listing.Generic) {
		e |= flat
		s.count(ldsCount, ldsEvents(in)|flat, in.Writes())
	}
	s.count(c, e, in.Writes())
}

// issueCacheControl gives no score: waits then hold whether or not the
// operation keeps its place among the accesses.
func (s *scoreboard) issueCacheControl(op isa.Op) {
	switch op {
	case isa.GLOBAL_INV:
		s.pending[loadCount] |= loaded
	case isa.GLOBAL_WB, isa.GLOBAL_WBINV, isa.BUFFER_WBL2:
		s.pending[s.counter[storeCount]] |= stored
	}
}

func isSample(in *listing.Inst) bool {
	return in.Op.Format() == isa.MIMG && in.Op.Is(isa.Load) && in.Op.Info().NumSrc == 3
}

// followsLoads reports whether in is sure to write its result after every
// unfinished load has written its own. A flat load's other counter still counts.
func (s *scoreboard) followsLoads(in *listing.Inst) bool {
	return s.loadsOverwrite && in.Kind&(listing.VMEM|listing.Generic) == listing.VMEM &&
		s.pending[loadCount]&sampled == 0 && !isSample(in)
}

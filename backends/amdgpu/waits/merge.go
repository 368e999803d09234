package waits

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A merger folds a wait into the one before it in the block, where the target's
// timings say that this costs no time:
//
//	a = ds_load; b = ds_load; ...; wait(1); use a; wait(0); use b
//	a = ds_load; b = ds_load; ...; wait(0); use a; use b
type merger struct {
	target *target.Target
	now    int32
	// issuedAt is indexed by a score's low bits, for the scores after first.
	issuedAt [storeCount][64]int32
	first    [numCounters]uint32
	last     [storeCount]openWait
}

// An openWait is a wait that could also cover the scores up to upTo.
type openWait struct {
	counts       *counts
	issued, upTo uint32
}

// mergeSlack is how many issue slots a wait may grow by.
const mergeSlack = 4

func (m *merger) startBlock(s *scoreboard) {
	m.now, m.first, m.last = 0, s.issued, [storeCount]openWait{}
}

// tick accounts for an instruction that the scoreboard has just seen.
func (m *merger) tick(s *scoreboard, in *listing.Inst) {
	switch m.now++; {
	case in.Is(listing.Matrix):
		_, timing := m.target.TimingOf(in.Op)
		m.now += int32(timing.Busy) - 1
	case in.Is(listing.LDS):
		m.issuedAt[ldsCount][s.issued[ldsCount]%64] = m.now
	case in.Is(listing.VMEM) && (len(in.Writes()) > 0 || s.counter[storeCount] == loadCount):
		m.issuedAt[loadCount][s.issued[loadCount]%64] = m.now
	}
}

// merge takes a wait for registers, before the scoreboard has seen it.
func (m *merger) merge(s *scoreboard, w *counts) {
	for _, c := range [...]listing.Counter{loadCount, ldsCount} {
		score, last := s.issued[c]-uint32(w[c]), &m.last[c]
		switch {
		case w[c] == isa.NoWait:
		case !s.inOrder(c) || score <= m.first[c] || w[c] == s.most[c]:
			*last = openWait{}
		case score <= last.upTo:
			last.counts[c], w[c] = uint8(last.issued-score), isa.NoWait
		default:
			*last = openWait{w, s.issued[c], m.lastDone(c, score, s.issued[c])}
		}
	}
}

// lastDone returns the last score that should be done about when the given one is.
func (m *merger) lastDone(c listing.Counter, score, issued uint32) uint32 {
	// Global memory may take any time, so there only a load's close followers are as good as done.
	latest := m.issuedAt[c][score%64]
	if c == ldsCount {
		latency := int32(m.target.Timings().Pipes[target.LDSPipe].Latency)
		latest = max(latest, m.now-latency)
		m.now = latest + latency
	}
	for score < issued && m.issuedAt[c][(score+1)%64] <= latest+mergeSlack {
		score++
	}
	return score
}

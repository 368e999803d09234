package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file has the two hazards that no distance cures: VALUMaskWrite, from LLVM's
// fixVALUMaskWriteHazard, and VALUReadSGPR, from its AMDGPUWaitSGPRHazards.cpp. In
// both, a VALU instruction reads an SGPR, something overwrites it, and a later
// reader gets the old value unless it waits for that write.

// An sgprSet has a bit for each register below M0.
type sgprSet [2]uint64

var (
	allSGPRs = sgprSet{1<<64 - 1, 1<<64 - 1}
	vccSet   = sgprSet{1: 3 << (isa.VCC - 64)}
)

func sgprsOf(runs ...listing.Run) (s sgprSet) {
	for _, run := range runs {
		for r := run.First; r < min(run.End, isa.Null); r++ {
			s[r/64] |= 1 << (r % 64)
		}
	}
	return s
}

func (s sgprSet) or(t sgprSet) sgprSet      { return sgprSet{s[0] | t[0], s[1] | t[1]} }
func (s sgprSet) and(t sgprSet) sgprSet     { return sgprSet{s[0] & t[0], s[1] & t[1]} }
func (s sgprSet) without(t sgprSet) sgprSet { return sgprSet{s[0] &^ t[0], s[1] &^ t[1]} }
func (s sgprSet) meets(t sgprSet) bool      { return s.and(t) != sgprSet{} }

// pairs returns s with the other half of each even-aligned pair.
func (s sgprSet) pairs() sgprSet {
	const even = 0x5555555555555555
	return sgprSet{(s[0] | s[0]>>1) & even * 3, (s[1] | s[1]>>1) & even * 3}
}

type sgprState struct {
	read           sgprSet // by a VALU instruction
	bySALU, byVALU sgprSet // written since, and not yet waited for
}

func (s *sgprState) join(other *sgprState) bool {
	old := *s
	*s = sgprState{s.read.or(other.read), s.bySALU.or(other.bySALU), s.byVALU.or(other.byVALU)}
	return *s != old
}

// valuWaits returns the counters that cover a VALU instruction's write to regs.
func valuWaits(regs sgprSet) (w waitSet) {
	if regs.meets(vccSet) {
		w |= 1 << isa.VaVcc
	}
	if regs.without(vccSet) != (sgprSet{}) {
		w |= 1 << isa.VaSdst
	}
	return w
}

// stepMasks follows VALUMaskWrite, where the first read must be of a lane
// mask. It returns the wait to put after in.
func (s *sgprState) stepMasks(in *listing.Inst) waitSet {
	switch {
	case in.Is(listing.Call):
		s.read = allSGPRs
		return 0
	case in.Is(listing.SMEM): // its result comes late enough
		s.read = s.read.without(sgprsOf(in.Writes()...))
	case in.Is(listing.ReadsMask) && in.Op.Is(isa.ReadsVCC):
		s.read = s.read.or(vccSet)
	case in.Is(listing.ReadsMask):
		s.read = s.read.or(sgprsOf(listing.RunOf(in.Src[2])))
	}
	if !in.Is(listing.SALU | listing.VALUToScalar) {
		return 0
	}
	hit := sgprsOf(in.Writes()...).and(s.read)
	s.read = s.read.without(hit)
	if in.Is(listing.SALU) && hit != (sgprSet{}) {
		return 1 << isa.SaSdst
	}
	return valuWaits(hit)
}

// stepReads follows VALUReadSGPR, where any read exposes the register's pair for good.
// It returns the wait to put before in.
func (s *sgprState) stepReads(in *listing.Inst) (w waitSet) {
	switch {
	case in.Is(listing.SMEM) || in.Is(vmem) && !in.Op.Format().IsFlat():
		s.bySALU, s.byVALU = sgprSet{}, sgprSet{}
		return 0
	case in.Op == isa.S_WAITCNT_DEPCTR:
		for k := range isa.NumDepCounters {
			if isa.Depctr(in.Offset).Get(k) == 0 {
				s.wait(1 << k)
			}
		}
		return 0
	case in.Is(vmem | lds):
		return 0
	}
	reads := sgprsOf(in.Reads()...)
	switch {
	case in.Is(leaves):
		reads, w = allSGPRs, valuWaits(s.byVALU)
	case in.Is(valu):
		w, s.read = valuWaits(reads.and(s.byVALU)), s.read.or(reads.pairs())
	default: // the scalar unit waits for VALU results by itself
		s.wait(valuWaits(reads.and(s.read)))
	}
	if reads.meets(s.bySALU) {
		w |= 1 << isa.SaSdst
	}
	s.wait(w)
	if in.Is(listing.Call) {
		s.read = allSGPRs
	}
	written := sgprsOf(in.Writes()...).and(s.read)
	if in.Is(valu) {
		s.byVALU = s.byVALU.or(written)
	} else {
		s.bySALU = s.bySALU.or(written)
	}
	return w
}

func (s *sgprState) wait(w waitSet) {
	if w&(1<<isa.SaSdst) != 0 {
		s.bySALU = sgprSet{}
	}
	if w&(1<<isa.VaVcc) != 0 {
		s.byVALU = s.byVALU.without(vccSet)
	}
	if w&(1<<isa.VaSdst) != 0 {
		s.byVALU = s.byVALU.and(vccSet)
	}
}

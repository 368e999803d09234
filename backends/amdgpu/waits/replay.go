package waits

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// On CDNA 5 a wave runs on while the addresses of its accesses are being translated,
// and after a page fault it issues those accesses again. Until then their sources,
// EXEC included, must keep their values. XCNT counts such accesses:
//
//	global_store v[0:1], v2
//	global_store v[4:5], v3
//	s_wait_xcnt 1
//	v_mov_b32 v2, 0
//
// That is the usual analysis with reads in the place of writes, so it uses the
// scoreboard again, with XCNT as the load counter. It runs after the other
// waits are in, since an access that has finished has been translated. The rules are
// those of LLVM's SIInsertWaitcnts, but for one that AMD's kernel generator adds
// (ROCm/rocm-libraries#10104).
const translationCount = loadCount

// uncounted is the event of an access that no other counter follows.
const uncounted = sampled

var execRun = []listing.Run{{First: isa.Exec, End: isa.Exec + 1}}

// guardReplays inserts the S_WAIT_XCNT.
func (p *Inserter) guardReplays() {
	f := p.f
	p.reset(f)
	f.Solve(p.visitReplays, func(to int32) bool { return p.entries[to].join(&p.exit, &p.scratch) })
	for b := range f.Blocks {
		block, before := &f.Blocks[b], p.before[p.starts[b]:]
		mergeReplayWaits(block.Insts, before)
		for i, in := range block.Insts {
			if n := before[i][translationCount]; n != isa.NoWait {
				f.Put(f.Immediate(isa.S_WAIT_XCNT, int32(n)))
			}
			f.Put(in)
		}
		block.Insts = f.Take()
	}
}

// mergeReplayWaits lets a wait do the work of the next, if that follows closely with only arithmetic between.
func mergeReplayWaits(insts []*listing.Inst, before []counts) {
	const reach = 2
	next := -1
	for i := len(insts) - 1; i >= 0; i-- {
		if !insts[i].Is(listing.VALU|listing.SALU) || insts[i].Is(listing.Matrix|listing.Wait) {
			next = -1
		}
		if w := &before[i][translationCount]; *w != isa.NoWait {
			if next >= 0 && next-i <= reach {
				*w, before[next][translationCount] = min(*w, before[next][translationCount]), isa.NoWait
			}
			next = i
		}
	}
}

func (p *Inserter) visitReplays(b int32) {
	s, before := &p.board, p.before[p.starts[b]:]
	s.restore(&p.entries[b])
	for i, in := range p.f.Blocks[b].Insts {
		if before[i] = noWait; s.pending[translationCount] != 0 {
			before[i][translationCount] = s.settle(in, p.f.Target.Gen)
		}
		switch {
		case in.Is(listing.SMEM):
			s.count(translationCount, loadedScalar, in.Reads())
		case isVectorAccess(in):
			s.count(translationCount, replayEvent(in), in.Reads())
			s.mark(translationCount, execRun)
		}
	}
	s.save(&p.exit)
}

func isVectorAccess(in *listing.Inst) bool {
	return in.Is(listing.VMEM) && in.Op.Is(isa.Load|isa.Store|isa.Atomic|isa.Prefetch)
}

func replayEvent(in *listing.Inst) events {
	switch {
	case in.Op.Is(isa.Async | isa.Prefetch):
		return uncounted
	case len(in.Writes()) > 0:
		return loaded
	}
	return stored
}

// settle returns the count that in must wait for, and accounts for all that is translated once in issues.
func (s *scoreboard) settle(in *listing.Inst, gen isa.Gen) uint8 {
	w, pending := noWait, s.pending[translationCount]
	switch {
	case in.Is(listing.Wait):
		s.retire(in, gen)
		return isa.NoWait
	case in.Is(listing.Call | listing.Return), isVectorAccess(in) && pending == loadedScalar:
		s.wait(counts{}) // the hardware waits by itself
		return isa.NoWait
	case in.Is(listing.SMEM) && pending&loadedScalar == 0:
		s.require(&w, in.Writes(), translationCount) // it does here too, but LLVM does not trust it with the result
		s.wait(counts{})
	case in.Is(listing.VMEM) && mustRunOnce(in), in.Is(listing.ReadsM0) && in.Is(listing.VALU|listing.SALU):
		w[translationCount] = 0 // a replay must not repeat it, or it may write any register
	case in.Is(listing.VMEM) && !in.Is(listing.Generic) && pending&loadedScalar == 0:
		// Vector accesses are translated in order, so its result comes late enough.
	default:
		s.require(&w, in.Writes(), translationCount)
	}
	s.wait(w)
	return w[translationCount]
}

func mustRunOnce(in *listing.Inst) bool {
	return in.Op.Is(isa.Atomic) || in.Is(listing.Volatile) || in.Is(listing.AtomicMove) && in.Is(listing.Stores)
}

// retire accounts for a wait on any counter.
func (s *scoreboard) retire(in *listing.Inst, gen isa.Gen) {
	w, done, pending := noWait, s.written(in, gen), &s.pending[translationCount]
	for c, e := range [numCounters]events{loadCount: loaded, scalarCount: loadedScalar, storeCount: stored} {
		if done[c] == 0 {
			*pending &^= e
		}
	}
	switch *pending {
	case 0:
		w[translationCount] = 0
	case loaded:
		w[translationCount] = done[loadCount]
	}
	if in.Op == isa.S_WAIT_XCNT {
		w[translationCount] = uint8(min(in.Offset, isa.NoWait))
	}
	s.wait(w)
}

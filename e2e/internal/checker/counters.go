package checker

import "github.com/wavec-dev/wavec/internal/isa"

// A counter counts memory operations in flight. Before GFX12, loads and
// samples share vmcnt, and LDS and scalar accesses share lgkmcnt.
type counter uint8

const (
	loadCounter counter = iota
	sampleCounter
	ldsCounter
	scalarCounter
)

var counterRules = []rule{
	{"a vector load is not waited for", always, loadCounter.victim},
	{"a sample is not waited for", on(isa.GFX12), sampleCounter.victim},
	{"an LDS access is not waited for", always, ldsCounter.victim},
	{"a scalar load is not waited for", always, scalarCounter.victim},
	{"the SCC of a barrier's signal is not waited for", fromGFX12, earlySCC},
	{"a source is overwritten while its access may be replayed", cdna5, replayedSource(false)},
	{"a barrier is entered with an access unfinished", cdna1, blockedBarrier},
	{"global wave sync is not waited for at once", always, unawaitedGWS},
}

func (in *inst) samples() bool {
	return in.named("image_sample") || in.named("image_gather") || in.Op == isa.IMAGE_GET_LOD
}

// sharesVMCnt reports whether stores count with loads, and flat accesses end in any order.
func sharesVMCnt(gen isa.Gen) bool {
	return gen == isa.GFX908 || gen == isa.GFX90A || gen == isa.GFX942 || gen == isa.GFX950
}

// counts reports whether the counter goes up for an instruction.
func (c counter) counts(gen isa.Gen, in *inst) bool {
	if in.Op.Is(isa.Async) {
		return false
	}
	switch c {
	case ldsCounter:
		return in.lds() && in.Op != isa.DS_NOP || in.Op.Format() == isa.FLAT
	case scalarCounter:
		return in.smem() || in.is(isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64, isa.S_GET_BARRIER_STATE)
	case sampleCounter:
		return in.samples()
	}
	if !in.vmem() || gen == isa.GFX12 && in.samples() {
		return false
	}
	return len(in.writes) > 0 || in.Op.Is(isa.ToLDS) || in.Op == isa.GLOBAL_INV || sharesVMCnt(gen) && in.stores()
}

// queues reports whether an instruction that the counter counts ends in turn
// with the others that queue.
func (c counter) queues(gen isa.Gen, in *inst) bool {
	return c != scalarCounter && (in.Op.Format() != isa.FLAT || !sharesVMCnt(gen))
}

// limit returns how many operations an instruction lets stay in flight.
func (c counter) limit(gen isa.Gen, in *inst) (n uint8, waits bool) {
	vector := c == loadCounter || c == sampleCounter
	switch in.Op {
	case isa.S_WAITCNT:
		w, most := isa.UnpackWaitcnt(gen, in.Offset), isa.MaxWaitcnt(gen)
		if vector {
			return w.VM, w.VM < most.VM
		}
		return w.LGKM, w.LGKM < most.LGKM
	case isa.S_WAIT_LOADCNT_DSCNT, isa.S_WAIT_STORECNT_DSCNT:
		other, ds := isa.UnpackWithDS(in.Offset)
		if c == ldsCounter {
			return ds, ds < 63
		}
		return other, other < 63 && c == loadCounter && in.Op == isa.S_WAIT_LOADCNT_DSCNT
	case isa.S_WAITCNT_VMCNT, isa.S_WAITCNT_LGKMCNT:
		return uint8(in.Offset), vector == (in.Op == isa.S_WAITCNT_VMCNT) && len(in.reads) == 0
	}
	own := [...]isa.Op{isa.S_WAIT_LOADCNT, isa.S_WAIT_SAMPLECNT, isa.S_WAIT_DSCNT, isa.S_WAIT_KMCNT}
	return uint8(in.Offset), in.Op == own[c]
}

// victim finds an instruction that touches a load's result while the load may
// be in flight. By the calling convention a function waits on entry for
// whatever its caller was loading, and has no load in flight when it returns.
func (c counter) victim(f *Function, load *inst) *inst {
	gen, results, queued := f.Target.Gen, load.writes, c.queues(f.Target.Gen, load)
	switch {
	case load != f.code[0] && (len(results) == 0 || !c.counts(gen, load)):
		return nil
	case load != f.code[0]:
	case f.Kernel:
		return nil
	case c == scalarCounter:
		results, queued = registers{sgprs}, false
	default:
		results, queued = vectors, false
	}
	return follow(f, load, uint8(0), func(in *inst, behind uint8) (uint8, verdict) {
		if n, waits := c.limit(gen, in); waits && n <= behind {
			return 0, over
		}
		touches := in.reads.meet(results) || in.writes.meet(results)
		if touches && (c != loadCounter || !overwritesInTurn(gen, load, in)) || in.leaves() && in.Src[0] == returnAddress {
			return 0, strikes
		}
		if queued && c.counts(gen, in) && c.queues(gen, in) {
			behind = min(behind+1, 64)
		}
		return behind, judge(false, in.call())
	})
}

// overwritesInTurn reports whether second only loads into the registers that
// first loads, and the hardware writes them in that order.
func overwritesInTurn(gen isa.Gen, first, second *inst) bool {
	switch {
	case gen == isa.GFX12, gen == isa.GFX125, !first.vmem(), !second.vmem(), second.Op.Format() == isa.FLAT, first.samples() != second.samples():
		return false
	case gen == isa.GFX115 && first.samples(): // a point sample may overtake
		return false
	}
	return !inputs(second).meet(first.writes)
}

// earlySCC finds a use of SCC before s_barrier_signal_isfirst or s_barrier_leave is known to have written it.
func earlySCC(f *Function, first *inst) *inst {
	if !first.is(isa.S_BARRIER_SIGNAL_ISFIRST, isa.S_BARRIER_LEAVE) {
		return nil
	}
	return until(f, first, func(in *inst) verdict {
		return judge(in.Op.Is(isa.ReadsSCC|isa.WritesSCC), in.Op == isa.S_BARRIER_WAIT || in.Op == isa.S_WAIT_KMCNT && in.Offset == 0)
	})
}

// unawaitedGWS wants a wait next, and then anything but the end of the program.
func unawaitedGWS(f *Function, first *inst) *inst {
	if !first.named("ds_gws") {
		return nil
	}
	return follow(f, first, false, func(in *inst, waited bool) (bool, verdict) {
		if waited {
			return true, judge(in.Op == isa.S_ENDPGM, true)
		}
		n, waits := ldsCounter.limit(f.Target.Gen, in)
		return true, judge(!waits || n != 0, false)
	})
}

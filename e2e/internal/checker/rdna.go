package checker

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/isa"
)

var (
	rdna3     = on(isa.GFX11, isa.GFX115)
	fromRDNA3 = on(isa.GFX11, isa.GFX115, isa.GFX12, isa.GFX125)
	fromGFX12 = on(isa.GFX12, isa.GFX125)
)

func rdnaWave64(f *Function) bool  { return f.Wave64 && !cdna(f) }
func rdna3Wave64(f *Function) bool { return f.Wave64 && rdna3(f) }

var rdnaRules = []rule{
	{"FPAtomicToDenormMode: the denormal mode changes under a float atomic", on(isa.GFX103), denormAfterAtomic},
	{"VcmpxPermlane: v_permlane follows v_cmpx", fromRDNA3, permuteAfterCompare},
	{"WMMAReadsResult: a WMMA multiplies the last one's result", fromRDNA3, chainedWMMA},
	{"DeallocWithoutNop: VGPRs are freed without an s_nop", on(isa.GFX11, isa.GFX115, isa.GFX12), bareDealloc},
	{"MADIntraFwd: a 64-bit multiply-add overwrites a source", on(isa.GFX11), overlappingMad},
	{"VALUTransUse: a transcendental result is not ready", on(isa.GFX11), transcendentalUse},
	{"VALUPartialForwarding: VGPRs from both sides of a change of EXEC are forwarded", rdna3Wave64, partialForwarding(readsApart)},
	{"VALUMaskWrite: a lane mask is rewritten and read", rdna3Wave64, maskRewrite},
	{"VALUReadSGPR: an SGPR that the vector ALU has read is rewritten and read", on(isa.GFX12), sgprRewrite},
	{"VOPDDependence: X overwrites a source of Y", on(isa.GFX12), alone(overwritesSourceOfY)},
}

func overwritesSourceOfY(in *inst) bool {
	return in.Op == isa.V_DUAL && registers{in.Src[2], in.Src[3], in.ThirdSource(1)}.overlap(in.Dst[0])
}

func denormAfterAtomic(f *Function, first *inst) *inst {
	name := first.Op.String()
	if !first.vmem() || !first.Op.Is(isa.Atomic) || name[len(name)-3] != 'f' {
		return nil
	}
	return follow(f, first, 0, func(in *inst, elapsed int) (int, verdict) {
		elapsed += in.waitStates()
		waits := in.named("s_waitcnt") && in.Op != isa.S_WAITCNT_DEPCTR
		return elapsed, judge(in.Op == isa.S_DENORM_MODE, elapsed >= 3 || in.valu() || waits)
	})
}

func permuteAfterCompare(f *Function, first *inst) *inst {
	if !first.named("v_cmpx") {
		return nil
	}
	return until(f, first, func(in *inst) verdict { return judge(in.named("v_permlane"), in.valu() && in.Op != isa.V_NOP) })
}

// permuteOnArrival finds a v_permlane with no vector instruction since the entry or a call.
func permuteOnArrival(f *Function, first *inst) *inst {
	if !first.call() && (first != f.code[0] || f.Kernel) {
		return nil
	}
	return until(f, first, func(in *inst) verdict { return judge(in.named("v_permlane"), in.valu() && in.Op != isa.V_NOP) })
}

func setsWaveState(in *inst) bool { return in.named("s_setprio") || in.named("s_sethalt") }

// lostInterlock finds a pair whose SRC0 fields, or whose VSRC1 fields, name VGPRs of
// one parity, unless every vector result has just been waited for.
func lostInterlock(f *Function, first *inst) *inst {
	if first.drains(isa.VaVdst) {
		return nil
	}
	clash := func(x, y isa.Operand) bool { return vectors.overlap(x) && vectors.overlap(y) && x.Reg%2 == y.Reg%2 }
	return until(f, first, func(in *inst) verdict {
		return judge(in.Op == isa.V_DUAL && (clash(in.Src[0], in.Src[2]) || clash(in.Src[1], in.Src[3])), true)
	})
}

const dppSettles = 26 // wait states

func pairAfterDPP(f *Function, first *inst) *inst {
	if first.DPP.Kind == isa.NoDPP {
		return nil
	}
	return follow(f, first, 0, func(in *inst, elapsed int) (int, verdict) {
		elapsed += in.waitStates()
		return elapsed, judge(in.Op == isa.V_DUAL && first.writes.meetIn(vectors, in.reads), elapsed >= dppSettles || settlesVGPRs(in))
	})
}

func chainedWMMA(f *Function, first *inst) *inst {
	if !first.matrix() {
		return nil
	}
	return until(f, first, func(in *inst) verdict { return judge(in.matrix() && first.writes.meet(factors(in)), in.valu()) })
}

func bareDealloc(f *Function, first *inst) *inst {
	const deallocVGPRs = 3
	if first.Op == isa.S_NOP {
		return nil
	}
	return until(f, first, func(in *inst) verdict { return judge(in.Op == isa.S_SENDMSG && in.Offset == deallocVGPRs, true) })
}

// overlappingMad leaves the addend's high word out: llc overlaps it where the
// result's high word is not used.
func overlappingMad(_ *Function, in *inst) *inst {
	low := in.Src[2]
	low.N = 1
	if in.is(isa.V_MAD_U64_U32, isa.V_MAD_I64_I32) && (registers{in.Src[0], in.Src[1], low}).overlap(in.Dst[0]) {
		return in
	}
	return nil
}

// overwritesScalar finds an instruction whose first 32 lanes write the low half of
// a mask that the other 32 then read as data. Of a mask, those read the high half.
func overwritesScalar(_ *Function, in *inst) *inst {
	if !in.valu() {
		return nil
	}
	var lowHalves, data registers
	info := in.Op.Info()
	for i, o := range in.Dst[:info.NumDst] {
		if o.N = 1; info.Dst[i].Type == isa.Mask {
			lowHalves.add(o)
		}
	}
	if in.named("v_cmpx") {
		lowHalves.add(isa.R(isa.Exec, 1))
	}
	for i, o := range in.Src[:info.NumSrc] {
		if info.Src[i].Type != isa.Mask {
			data.add(o)
		}
	}
	if lowHalves.meet(data) {
		return in
	}
	return nil
}

// settlesVGPRs reports whether all vector results are written before in ends.
func settlesVGPRs(in *inst) bool { return in.vmem() || in.lds() || in.drains(isa.VaVdst) }

// transcendentalUse finds a reader that is within five vector instructions, of
// which at most one is transcendental.
func transcendentalUse(f *Function, first *inst) *inst {
	if !first.trans() {
		return nil
	}
	type between struct{ all, trans int }
	return follow(f, first, between{}, func(in *inst, n between) (between, verdict) {
		if !in.valu() {
			return n, judge(false, settlesVGPRs(in))
		}
		if n.all++; in.trans() {
			n.trans++
		}
		return n, judge(first.writes.meetIn(vectors, in.reads), n.all > 5 || n.trans > 1)
	})
}

// partialForwarding finds a reader of two results, between which the scalar
// ALU wrote EXEC and at most two vector instructions ran. The second result is
// at most four vector instructions old.
func partialForwarding(readsBoth func(in *inst, first, second registers) bool) func(*Function, *inst) *inst {
	type progress struct {
		switched bool
		since    int
	}
	return func(f *Function, first *inst) (victim *inst) {
		if !valuWritesVector(first) {
			return nil
		}
		follow(f, first, progress{}, func(in *inst, p progress) (progress, verdict) {
			if !in.valu() {
				p.switched = p.switched || in.salu() && in.writes.overlap(exec)
				return p, judge(false, settlesVGPRs(in))
			}
			rewritten := first.writes.meetIn(vectors, in.writes)
			if p.since++; p.switched && !rewritten && valuWritesVector(in) {
				victim = readerOfBoth(f, first, in, readsBoth)
			}
			return p, judge(victim != nil, p.since > 2 || rewritten)
		})
		return victim
	}
}

func readerOfBoth(f *Function, first, second *inst, readsBoth func(in *inst, first, second registers) bool) *inst {
	return follow(f, second, 0, func(in *inst, since int) (int, verdict) {
		if !in.valu() {
			return since, judge(false, settlesVGPRs(in))
		}
		rewritten := in.writes.meetIn(vectors, first.writes) || in.writes.meetIn(vectors, second.writes)
		return since + 1, judge(readsBoth(in, first.writes, second.writes), since >= 4 || rewritten)
	})
}

func readsTogether(in *inst, first, second registers) bool {
	return first.meetIn(vectors, in.reads) && second.meetIn(vectors, in.reads)
}

// readsApart leaves out the two halves of one operand, which LLVM does not tell apart.
func readsApart(in *inst, first, second registers) bool {
	return readsTogether(in, first, second) &&
		slices.ContainsFunc(in.reads, func(o isa.Operand) bool { return first.overlap(o) && !second.overlap(o) })
}

// laneMask returns the mask that selects or carries into an instruction.
func laneMask(in *inst) (mask isa.Operand, ok bool) {
	if in.is(isa.V_DIV_FMAS_F32, isa.V_DIV_FMAS_F64) {
		return vcc, true
	}
	takesMask := in.is(isa.V_CNDMASK_B32, isa.V_CNDMASK_B16, isa.V_ADD_CO_CI_U32, isa.V_SUB_CO_CI_U32, isa.V_SUBREV_CO_CI_U32)
	return in.Src[2], takesMask && sgprs.Overlaps(in.Src[2])
}

// maskRewrite follows each half of a lane mask to its next write, which must
// be waited for before an ALU reads any SGPR. No source says which reads are
// safe, and LLVM takes none to be.
func maskRewrite(f *Function, first *inst) (victim *inst) {
	mask, ok := laneMask(first)
	for half := isa.Reg(0); ok && half < 2 && victim == nil; half++ {
		reg := isa.R(mask.Reg+half, 1)
		until(f, first, func(in *inst) verdict {
			written := in.writes.overlap(reg)
			if written && (in.salu() || in.valu()) {
				victim = readBeforeCommit(f, in, reg)
			}
			again, ok := laneMask(in)
			return judge(victim != nil, written || ok && again == mask)
		})
	}
	return victim
}

// commitCounter returns the counter that covers an ALU write of an SGPR.
func commitCounter(writer *inst, reg isa.Operand) isa.DepCounter {
	switch {
	case writer.salu():
		return isa.SaSdst
	case reg.Overlaps(vcc):
		return isa.VaVcc
	}
	return isa.VaSdst
}

// readsStale reports whether in may miss a write that has not been committed.
// The scalar ALU does wait for the vector ALU. Code elsewhere may read anything.
func readsStale(writer, in *inst, reg isa.Operand) bool {
	return in.call() || in.leaves() || in.reads.overlap(reg) && (in.valu() || in.salu() && writer.salu())
}

func readBeforeCommit(f *Function, writer *inst, reg isa.Operand) *inst {
	if writer.call() {
		return nil
	}
	return until(f, writer, func(in *inst) verdict {
		reads := in.call() || in.leaves() || (in.valu() || in.salu()) && in.reads.overlap(sgprs)
		return judge(reads, in.drains(commitCounter(writer, reg)))
	})
}

// pairsOf returns a bit for each pair of SGPRs that the registers touch.
func pairsOf(r ...isa.Operand) (pairs uint64) {
	for _, o := range r {
		for i := range isa.Reg(o.N) {
			if sgprs.Overlaps(o) {
				pairs |= 1 << ((o.Reg + i) / 2)
			}
		}
	}
	return pairs
}

// markVectorReadPairs sets vectorRead. A caller or callee may have read any pair.
func (f *Function) markVectorReadPairs() {
	for _, in := range f.code {
		if in.call() || in == f.code[0] && !f.Kernel {
			in.vectorRead = ^uint64(0)
		} else if in.valu() {
			in.vectorRead = pairsOf(in.reads...)
		}
	}
	for changed := true; changed; {
		changed = false
		for _, in := range f.code {
			for _, next := range in.next {
				changed = changed || in.vectorRead&^next.vectorRead != 0
				next.vectorRead |= in.vectorRead
			}
		}
	}
}

// sgprRewrite finds a read of a new value in a pair of SGPRs that the vector
// ALU has read at any time before.
func sgprRewrite(f *Function, writer *inst) *inst {
	if !writer.salu() && !writer.valu() || writer.call() {
		return nil
	}
	for _, reg := range writer.writes {
		if pairsOf(reg)&writer.vectorRead == 0 {
			continue
		}
		victim := until(f, writer, func(in *inst) verdict {
			if commits(writer, in, reg) {
				return over
			}
			replaced := reg.Overlaps(vcc) && in.writes.overlap(vcc)
			return judge(readsStale(writer, in, reg), replaced)
		})
		if victim != nil {
			return victim
		}
	}
	return nil
}

// commits reports whether a GFX12 write of reg is complete once in issues.
func commits(writer, in *inst, reg isa.Operand) bool {
	if in.smem() || in.vmem() && !in.Op.Format().IsFlat() || in.drains(commitCounter(writer, reg)) {
		return true
	}
	// The scalar ALU waits for the vector ALU's writes to VCC, or to all the rest.
	return writer.valu() && in.salu() && !in.call() && !in.leaves() && slices.ContainsFunc(in.reads, func(o isa.Operand) bool {
		return pairsOf(o)&in.vectorRead != 0 && o.Overlaps(vcc) == reg.Overlaps(vcc)
	})
}

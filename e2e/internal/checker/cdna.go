package checker

import (
	"regexp"
	"slices"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

var (
	cdna1     = on(isa.GFX908)
	fromCDNA2 = on(isa.GFX90A, isa.GFX942, isa.GFX950)
	cdna      = on(isa.GFX908, isa.GFX90A, isa.GFX942, isa.GFX950)
	fromCDNA3 = on(isa.GFX942, isa.GFX950)
)

// spaced makes the rule that n wait states lie between a trigger and each
// instruction that clashes with it.
func spaced(n int, trigger func(*inst) bool, clashes func(first, second *inst) bool) func(*Function, *inst) *inst {
	return spacedBy(n, trigger, func(_ isa.Gen, first, second *inst) int {
		if clashes(first, second) {
			return n
		}
		return 0
	})
}

// spacedBy is spaced for a distance, at most longest, that depends on the pair.
func spacedBy(longest int, trigger func(*inst) bool, distance func(g isa.Gen, first, second *inst) int) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !trigger(first) {
			return nil
		}
		return follow(f, first, 0, func(in *inst, elapsed int) (int, verdict) {
			after := elapsed + in.waitStates()
			return after, judge(elapsed < distance(f.Target.Gen, first, in), after >= longest)
		})
	}
}

// alone makes the rule that no instruction is faulty.
func alone(faulty func(*inst) bool) func(*Function, *inst) *inst {
	return func(_ *Function, in *inst) *inst {
		if faulty(in) {
			return in
		}
		return nil
	}
}

func writesVector(in *inst) bool     { return in.writes.meet(vectors) }
func valuWritesScalar(in *inst) bool { return in.valu() && in.writes.meet(scalars) }
func valuWritesVector(in *inst) bool { return in.valu() && in.writes.meet(vectors) }
func valuWritesExec(in *inst) bool   { return in.valu() && in.writes.overlap(exec) }
func setsHardwareReg(in *inst) bool  { return in.is(isa.S_SETREG_B32, isa.S_SETREG_IMM32_B32) }
func readsLane(in *inst) bool        { return in.is(isa.V_READLANE_B32, isa.V_READFIRSTLANE_B32) }
func swapsLanes(in *inst) bool       { return in.is(isa.V_PERMLANE16_SWAP_B32, isa.V_PERMLANE32_SWAP_B32) }

var cdnaRules = []rule{
	{"VALUWriteSGPRVMEMRead: memory reads an SGPR from the vector ALU", cdna, spaced(5, valuWritesScalar, func(a, b *inst) bool {
		return b.vmem() && (a.writes.meetIn(scalars, b.reads) || a.writes.overlap(exec) && len(b.reads) > 0)
	})},
	{"VALUWriteSGPRLaneSelect: a lane is selected by an SGPR from the vector ALU", cdna, spaced(4, valuWritesScalar, func(a, b *inst) bool {
		return b.is(isa.V_READLANE_B32, isa.V_WRITELANE_B32) && a.writes.overlap(b.Src[1])
	})},
	{"VALUWriteVCCDivFmas: v_div_fmas reads a new VCC", cdna, spaced(4, valuWritesScalar, func(a, b *inst) bool {
		return b.is(isa.V_DIV_FMAS_F32, isa.V_DIV_FMAS_F64) && a.writes.overlap(vcc)
	})},
	{"VALUWriteMaskZeroFlagRead: VCCZ or EXECZ is read as data", cdna, spaced(5, valuWritesScalar, func(a, b *inst) bool {
		return b.valu() && (a.writes.overlap(vcc) && b.reads.overlap(isa.R(isa.VCCZ, 1)) || a.writes.overlap(exec) && b.reads.overlap(isa.R(isa.ExecZ, 1)))
	})},
	{"StaleVCCZ: VCCZ is stale after a write of half of VCC", cdna, staleVCCZ},
	{"WriteVGPRDPPRead: DPP reads a new VGPR", cdna, spaced(2, writesVector, func(a, b *inst) bool {
		return b.DPP.Kind != isa.NoDPP && a.writes.meetIn(vectors, b.reads)
	})},
	{"VALUWriteExecDPP: DPP follows a vector write of EXEC", cdna, spaced(5, valuWritesExec, func(_, b *inst) bool { return b.DPP.Kind != isa.NoDPP })},
	{"SetregAccess: a hardware register was just set", cdna, spaced(2, setsHardwareReg, func(a, b *inst) bool {
		return (setsHardwareReg(b) || b.Op == isa.S_GETREG_B32) && a.Offset&63 == b.Offset&63
	})},
	{"SALUWriteM0Read: M0 was just set", cdna, spaced(1, func(in *inst) bool { return in.salu() && in.writes.overlap(m0) }, func(_, b *inst) bool {
		return b.named("s_movrel") || b.is(isa.S_SENDMSG, isa.S_SENDMSGHALT) || b.vmem() && b.reads.overlap(m0) || b.named("ds_gws")
	})},
	{"WideStoreData: a wide store's data is overwritten", on(isa.GFX908, isa.GFX90A), spaced(1, storesWide, overwritesData)},
	{"WideStoreData: a wide store's data is overwritten", fromCDNA3, spaced(2, storesWide, overwritesData)},
	{"TransForwarding: a transcendental result is forwarded", fromCDNA3, spaced(1, (*inst).trans, func(a, b *inst) bool {
		return b.valu() && !b.trans() && a.writes.meet(b.reads)
	})},
	{"DstSelForwarding: a shifted result is forwarded", fromCDNA3, spaced(1, shiftsResult, touchesResult)},
	{"VALUWriteSGPRVALURead: the vector ALU reads an SGPR that it just wrote", fromCDNA3, spaced(2, valuWritesScalar, func(a, b *inst) bool {
		return b.valu() && a.writes.meetIn(scalars, b.reads)
	})},
	{"VALUWriteVGPRReadlane: a lane is read from a new VGPR", fromCDNA3, spaced(1, valuWritesVector, func(a, b *inst) bool {
		return readsLane(b) && a.writes.overlap(b.Src[0])
	})},
	{"VALUWriteExecLaneAccess: a lane access follows a vector write of EXEC", fromCDNA3, spaced(4, valuWritesExec, func(_, b *inst) bool {
		return readsLane(b) || swapsLanes(b) || b.Op == isa.V_WRITELANE_B32
	})},
	{"VALUWriteVGPRPermlane: lanes of a new VGPR are swapped", on(isa.GFX950), spaced(2, valuWritesVector, func(a, b *inst) bool {
		return swapsLanes(b) && a.writes.meet(b.reads)
	})},
	{"Shift64HighReg: a 64-bit shift takes its amount from the last allocated VGPR", on(isa.GFX90A), shiftByLastVGPR},
	{"CvtFP8VOP1: an 8-bit float is widened without SDWA", on(isa.GFX942), alone(func(in *inst) bool {
		return in.is(isa.V_CVT_F32_FP8, isa.V_CVT_F32_BF8) && !in.SDWA.On && in.DPP.Kind == isa.NoDPP
	})},
	{"SoftClause: a clause cannot be replayed", replays, spoiledClause(llvmReach)},
}

// staleVCCZ finds a branch on VCCZ, which only a write of all of VCC brings up to date.
func staleVCCZ(f *Function, first *inst) *inst {
	if !first.writes.overlap(vcc) || slices.Contains(first.writes, vcc) {
		return nil
	}
	return until(f, first, func(in *inst) verdict { return judge(in.named("s_cbranch_vcc"), in.writes.overlap(vcc)) })
}

func storeData(in *inst) isa.Operand {
	if in.Op.Format().IsFlat() {
		return in.Src[1]
	}
	return in.Src[0]
}

func storesWide(in *inst) bool {
	exposed := in.Op.Format().IsFlat() || in.Op.Format() == isa.MUBUF && in.Src[3].Kind != isa.Register
	return exposed && in.stores() && storeData(in).N > 2
}

func storesWideAtAnyOffset(in *inst) bool {
	return in.Op.Format() == isa.MUBUF && in.stores() && storeData(in).N > 2
}

func touchesResult(first, in *inst) bool {
	return in.valu() && (in.reads.overlap(first.Dst[0]) || in.writes.overlap(first.Dst[0]))
}

// writesPart finds what shiftsResult does not, because LLVM 22 overlooks some of it.
func writesPart(in *inst) bool {
	const byteSelect = 0b1100
	return in.named("v_fma_mixlo") || in.named("v_fma_mixhi") || packsBytes(in) && (in.OpSel&byteSelect != 0 || in.named("v_cvt_scalef32_sr_pk_fp4"))
}

func overwritesData(store, in *inst) bool { return in.valu() && in.writes.overlap(storeData(store)) }

// shiftsResult reports whether a result lands in part of its register. Like
// LLVM, it counts a packed operation whose first source has op_sel_hi.
func shiftsResult(in *inst) bool {
	if in.SDWA.On {
		return in.SDWA.Dst != isa.Dword && vectors.overlap(in.Dst[0])
	}
	return in.valu() && (in.OpSel&isa.OpSelDst != 0 || in.Op.Format() == isa.VOP3P && in.Op.Is(isa.HasOpSel) && in.OpSelHi&1 != 0)
}

// packsBytes reports whether in converts to 8-bit floats, whose result is not
// forwarded to a conversion into the rest of its register.
func packsBytes(in *inst) bool { return in.named("v_cvt") && narrowing.MatchString(in.Op.String()) }

var narrowing = regexp.MustCompile(`_(fp8|bf8|fp4)_(f32|f16|bf16)$`)

// shiftByLastVGPR finds a shift whose amount ends a block of eight VGPRs, if
// nothing shows that the wave has the next block.
func shiftByLastVGPR(f *Function, in *inst) *inst {
	amount := in.Src[0]
	if !in.is(isa.V_LSHLREV_B64, isa.V_LSHRREV_B64, isa.V_ASHRREV_I64) || !vectors.overlap(amount) || amount.Reg%8 != 7 {
		return nil
	}
	above := func(o isa.Operand) bool { return o.Reg.IsVGPR() && o.Reg+isa.Reg(o.N) > amount.Reg+1 }
	usesAbove := func(other *inst) bool {
		return slices.ContainsFunc(other.reads, above) || slices.ContainsFunc(other.writes, above)
	}
	if next := int(amount.Reg-isa.V0) + 1; next < min(f.VGPRs, 256) || slices.ContainsFunc(f.code, usesAbove) {
		return nil
	}
	return in
}

func replays(f *Function) bool {
	return !cdna5(f) && f.Target.XNACK == hsaco.Any || f.Target.XNACK == hsaco.On
}

// inputs returns what a memory instruction needs in order to run again.
func inputs(in *inst) registers {
	if in.Op.Is(isa.Tied) {
		return in.reads[:len(in.reads)-1]
	}
	return in.reads
}

// spoiledClause looks at a run of scalar, or of vector, memory instructions,
// which a page fault replays from its start. Once one has loaded something, no
// store may join the run, and none may overwrite what one of them reads.
func spoiledClause(reach int) func(*Function, *inst) *inst {
	type run struct {
		length int
		loaded bool
	}
	return func(f *Function, first *inst) *inst {
		if !first.smem() && !first.vmem() {
			return nil
		}
		return follow(f, first, run{loaded: len(first.writes) > 0}, func(in *inst, r run) (run, verdict) {
			if in.smem() != first.smem() || in.vmem() != first.vmem() || r.length == reach {
				return r, over
			}
			clash := first.writes.meet(inputs(in)) || in.writes.meet(inputs(first)) ||
				first.writes.meet(inputs(first)) || in.writes.meet(inputs(in))
			return run{r.length + 1, r.loaded || len(in.writes) > 0}, judge(r.loaded && (clash || in.stores()), false)
		})
	}
}

// llvmReach is how far apart LLVM still compares the members of a clause.
const llvmReach = 5

func overwritesAddress(_ *Function, in *inst) *inst {
	if in.Op.Is(isa.Load) && !in.lds() && in.writes.meet(inputs(in)) {
		return in
	}
	return nil
}

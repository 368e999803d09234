package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A rule is a hazard between an instruction of the kind first and a later one
// of the kind second.
type rule struct {
	name, source  string
	on            feature.Feature
	wave64        bool
	first, second listing.Kind
	// gap returns how many ticks must pass between two particular instructions.
	gap    func(pair) int
	remedy remedy

	// Each instruction of the kind clock is a tick, and no gap is longer than
	// longest. Without a clock, the ticks are wait states.
	clock   listing.Kind
	longest uint8
	// One instruction of the kind ends closes the window, and so do
	// endingMarks, unless that is zero, of the kind marks.
	ends, marks listing.Kind
	endingMarks uint8

	// atCalls says who keeps the two apart if a call or a return lies between them.
	atCalls party
}

const mostMarks = 3

// A party is one side of a call or a return.
type party uint8

const (
	leaver  party = iota // closes the window before it jumps
	arriver              // takes the window to be open
	nobody               // the calling convention leaves nothing there to read
)

// A remedy is what goes before the second instruction.
type remedy uint8

const (
	nops      remedy = 0
	drainVALU remedy = 1 << iota
	idleVALU
	moveSource // V_NOP would be dropped too early, so the first source is moved to itself
	rewriteVCC
)

const (
	valu, vmem, lds = listing.VALU, listing.VMEM, listing.LDS
	agprMove        = listing.AGPRRead | listing.AGPRWrite
	// leaves are the instructions after which another function runs.
	leaves = listing.Call | listing.Return
)

// The sources. The names of functions are those of LLVM's GCNHazardRecognizer.cpp,
// and the numbers those of llvm-project's pull requests.
const (
	waitTable   = "CDNA manuals, Manually Inserted Wait States"
	matrixTable = "CDNA manuals, Dependency Resolution"
)

var rules = [...]rule{
	// A scalar register that a VALU instruction wrote.
	{
		name: "VALUWriteSGPRVMEMRead", source: waitTable + "; checkVMEMHazards", on: feature.ManualWaitStates,
		first: listing.VALUToScalar, second: vmem, longest: 5, gap: readsScalarOrExec,
	}, {
		name: "VALUWriteSGPRLaneSelect", source: waitTable + "; checkRWLaneHazards", on: feature.ManualWaitStates,
		first: listing.VALUToScalar, second: listing.Lane, longest: 4, gap: selectsLane,
	}, {
		name: "VALUWriteVCCDivFmas", source: waitTable + "; checkDivFMasHazards", on: feature.ManualWaitStates,
		first: listing.VALUToScalar, second: listing.ReadsMask, longest: 4, gap: scalesByVCC, atCalls: nobody,
	}, {
		name: "VALUWriteMaskZeroFlagRead", source: waitTable, on: feature.ManualWaitStates,
		first: listing.VALUToScalar, second: listing.ReadsZeroFlag, longest: 5, gap: setsZeroFlag,
	}, {
		name: "VALUWriteSGPRVALURead", source: waitTable + "; checkVALUHazards", on: feature.ForwardingHazards,
		first: listing.VALUToScalar, second: valu, longest: 2, gap: readsScalar,
	}, {
		name: "VALUWriteExecDPP", source: waitTable + "; checkDPPHazards", on: feature.ManualWaitStates,
		first: listing.VALUToExec, second: listing.DPP, longest: 5, gap: always,
	}, {
		name: "VALUWriteExecMFMA", source: matrixTable + "; checkMAIHazards90A", on: feature.ManualWaitStates,
		first: listing.VALUToExec, second: listing.Matrix, longest: 4, gap: always,
	}, {
		name: "VALUWriteExecLaneAccess", source: waitTable + "; checkVALUHazards, checkPermlaneHazards", on: feature.ForwardingHazards,
		first: listing.VALUToExec, second: listing.Lane | listing.Permlane, longest: 4, gap: always,
	},

	// A vector register that is not ready to be forwarded.
	{
		name: "WriteVGPRDPPRead", source: waitTable + "; checkDPPHazards", on: feature.ManualWaitStates,
		first: valu | vmem | lds, second: listing.DPP, longest: 2, gap: readsVector,
	}, {
		name: "VALUWriteVGPRReadlane", source: waitTable + "; checkVALUHazards", on: feature.ForwardingHazards,
		first: valu, second: listing.Lane, longest: 1, gap: readsLane,
	}, {
		name: "VALUWriteVGPRPermlane", source: waitTable + "; checkPermlaneHazards", on: feature.ForwardingHazards,
		first: valu, second: listing.Permlane, longest: 2, gap: readsVector,
	}, {
		name: "TransForwarding", source: waitTable + "; checkVALUHazards", on: feature.ForwardingHazards,
		first: listing.Trans, second: valu, longest: 1, gap: readsOutsideTrans,
	}, {
		name: "DstSelForwarding", source: waitTable + "; getDstSelForwardingOperand, #100276, #118589, #140218", on: feature.ForwardingHazards,
		first: listing.PartialWrite, second: valu, longest: 1, gap: touchesResult,
	}, {
		name: "ByteConversionForwarding", source: "CDNA 3 and 4 manuals, on 8-bit floats", on: feature.ForwardingHazards,
		first: listing.PacksBytes, second: listing.PacksBytes, longest: 1, gap: touchesResult,
	}, {
		name: "DotResult", source: matrixTable + "; checkMAIVALUHazards", on: feature.SharedMFMAHazards,
		first: listing.Dot, second: valu | vmem | lds, longest: 3, gap: usesDot,
	},

	// The data of a store of more than two registers, which is read late.
	{
		name: "WideStoreData", source: waitTable + "; checkVALUHazardsHelper, #197267", on: feature.ManualWaitStates,
		first: listing.WideStore, second: valu, longest: 2, gap: overwritesData,
	},

	// Scalar state.
	{
		name: "SetregAccess", source: waitTable + "; checkGetRegHazards, checkSetRegHazards", on: feature.ManualWaitStates,
		first: listing.SetsMode, second: listing.SetsMode | listing.GetsMode, longest: 2, gap: sameHardwareRegister,
	}, {
		name: "SALUWriteM0Read", source: waitTable + "; checkReadM0Hazards", on: feature.ManualWaitStates,
		first: listing.WritesM0, second: listing.ReadsM0, longest: 1, gap: readsM0Early,
	}, {
		name: "StaleVCCZ", source: "VCCZWorkaround in LLVM's SIInsertWaitcnts.cpp", on: feature.ManualWaitStates,
		first: listing.WritesVCC, second: listing.ReadsVCCZ, clock: listing.WritesVCC, longest: 1, gap: wroteHalfOfVCC,
		remedy: rewriteVCC, atCalls: nobody,
	}, {
		name: "FPAtomicToDenormMode", source: "checkFPAtomicToDenormModeHazard", on: feature.DenormModeHazard,
		first: listing.FloatAtomic, second: listing.SetsMode, longest: 3, ends: valu | listing.Wait, gap: setsDenormMode,
	}, {
		name: "WaveStateRead", source: "RDNA 4 manual, Specific Dependency Cases", on: feature.WaveStateReadHazard,
		first: listing.SetsWaveState, second: listing.GetsMode, longest: 1, gap: always,
	},

	// MFMA and the moves of CDNA 1, whose matrix core has its own registers.
	{
		name: "VALUWriteExecAGPRWrite", source: matrixTable + "; checkMAIHazards908", on: feature.SeparateMFMAHazards,
		first: listing.VALUToExec, second: listing.AGPRWrite, longest: 4, gap: always,
	}, {
		name: "VALUWriteVGPRMatrixCoreRead", source: matrixTable + "; checkMAIHazards908", on: feature.SeparateMFMAHazards,
		first: valu, second: listing.Matrix | listing.AGPRWrite, longest: 2, gap: feedsMatrixCore,
	}, {
		name: "AGPRAfterMFMA", source: matrixTable + "; checkMAIHazards908", on: feature.SeparateMFMAHazards,
		first: listing.Matrix, second: listing.Matrix | agprMove, longest: 18, gap: agprAfterMatrix,
	}, {
		name: "AGPRAfterWrite", source: matrixTable + "; checkMAIHazards908", on: feature.SeparateMFMAHazards,
		first: listing.AGPRWrite, second: listing.Matrix | agprMove, longest: 3, gap: agprAfterWrite,
	}, {
		name: "AGPRReadMemoryRead", source: "checkMAILdStHazards", on: feature.SeparateMFMAHazards,
		first: listing.AGPRRead, second: vmem | lds, longest: 2, gap: readsVector,
	}, {
		name: "AGPRMoveHidesVALUWrite", source: "checkMAILdStHazards", on: feature.SeparateMFMAHazards,
		first: valu, second: vmem | lds, longest: 2, marks: agprMove, gap: readsAcrossMove,
		atCalls: nobody, // the jump would have to be the move
	},

	// MFMA from CDNA 2 on.
	{
		name: "VALUWriteVGPRMFMARead", source: matrixTable + "; checkMAIHazards90A", on: feature.SharedMFMAHazards,
		first: valu, second: listing.Matrix, longest: 2, gap: feedsMatrix,
	}, {
		name: "MFMAAfterMFMA", source: matrixTable + "; getMFMAReadWaitStates, #218363", on: feature.SharedMFMAHazards,
		first: listing.Matrix, second: listing.Matrix, longest: longestMatrixGap, gap: matrixAfterMatrix,
		atCalls: nobody, // the next rule waits at least as long
	}, {
		name: "AccessAfterMFMA", source: matrixTable + "; checkMAIVALUHazards, #222040", on: feature.SharedMFMAHazards,
		first: listing.Matrix, second: valu | vmem | lds | leaves, longest: longestMatrixGap, gap: otherAfterMatrix,
	}, {
		name: "DGEMMHidesVALUWrite", source: "checkMAIVALUHazards", on: feature.DGEMMWaitFault,
		first: valu, second: vmem | lds, longest: 2, marks: listing.Matrix, gap: readsAcrossMatrix,
		atCalls: nobody, // the jump would have to be the DGEMM
	},

	// RDNA 3 and 4.
	{
		name: "VcmpxPermlane", source: "fixVcmpxPermlaneHazards; ACO", on: feature.PermlaneHazard,
		first: listing.VALUToExec, second: listing.Permlane, clock: listing.NonNopVALU, longest: 1, gap: always,
		remedy: moveSource, atCalls: arriver,
	}, {
		name: "WMMAReadsResult", source: "RDNA 4 manual, Requirements for WMMA data hazards; fixWMMAHazards", on: feature.WMMAHazard,
		first: listing.Matrix, second: listing.Matrix, clock: valu, longest: 1, gap: multipliesResult, remedy: idleVALU,
	}, {
		name: "VALUTransUse", source: "fixVALUTransUseHazard; ACO", on: feature.TransUseHazard,
		first: listing.Trans, second: valu, clock: valu, longest: 6,
		ends: listing.DrainsVALU, marks: listing.Trans, endingMarks: 2, gap: readsVector, remedy: drainVALU,
	}, {
		name: "VALUPartialForwarding", source: "fixVALUPartialForwardingHazard; ACO", on: feature.PartialForwardHazard, wave64: true,
		first: valu, second: valu, clock: valu, longest: 8,
		ends: listing.DrainsVALU, marks: listing.SALUToExec, gap: readsAcrossExec, remedy: drainVALU,
	}, {
		name: "VOPDReadsDPP", source: "ROCm/aotriton#183", on: feature.DualInterlockFault,
		first: listing.DPP, second: listing.Dual, longest: DPPToDualGap, ends: listing.DrainsVALU, gap: readsVector, remedy: drainVALU,
	},

	// CDNA 5.
	{
		name: "TransCoexecution", source: "CDNA 5 manual, Specific Dependency Cases; fixVALUTransCoexecutionHazards", on: feature.CoexecutionHazards,
		first: listing.Trans, second: valu | vmem, clock: valu, longest: 1, gap: disturbsTrans, remedy: idleVALU,
	}, {
		name: "WMMACoexecution", source: "checkWMMACoexecutionHazards, #183573, #222932", on: feature.CoexecutionHazards,
		first: listing.Matrix, second: valu | leaves, clock: valu, longest: 17, gap: disturbsWMMA, remedy: idleVALU,
	}, {
		name: "TransHalfOverwrite", source: "fixTransF16ToPartialVGPRWriteHazard", on: feature.TransHalfHazard,
		first: listing.Trans, second: valu, clock: valu, longest: 4, gap: overwritesHalf, remedy: drainVALU,
	},
}

// DPPToDualGap is how many instructions must lie between a DPP instruction and a
// V_DUAL that reads its result. ROCm/aotriton#183 found the figure by trial on gfx1150.
const DPPToDualGap = 26

// Names returns the name of every hazard and erratum that this package remedies.
func Names() []string {
	names := []string{"VALUMaskWrite", "VALUReadSGPR", "SoftClause", "UnclausedFirstAccess"} // sgprs.go, clause.go and emit
	for i := range rules {
		names = append(names, rules[i].name)
	}
	for _, e := range errata {
		names = append(names, e.name)
	}
	return names
}

// A pair is an open window and an instruction within it.
type pair struct {
	fixer *Fixer
	window
	second *listing.Inst
}

// when returns the rule's full gap if the hazard is there.
func (p pair) when(hazard bool) int {
	if hazard {
		return int(p.rule.longest)
	}
	return 0
}

// feeds reports whether first writes a register of the given bank that second reads.
func feeds(first, second *listing.Inst, scalar bool) bool {
	for _, run := range first.Writes() {
		if run.First.IsScalar() == scalar && run.In(second.Reads()) {
			return true
		}
	}
	return false
}

func (p pair) writes(o isa.Operand) bool { return listing.RunOf(o).In(p.first.Writes()) }

func always(p pair) int      { return p.when(true) }
func readsScalar(p pair) int { return p.when(feeds(p.first, p.second, true)) }
func readsVector(p pair) int { return p.when(feeds(p.first, p.second, false)) }

func readsScalarOrExec(p pair) int {
	return max(readsScalar(p), p.when(p.first.Is(listing.VALUToExec)))
}

func setsZeroFlag(p pair) int { return p.when(p.first.Is(listing.WritesVCC | listing.VALUToExec)) }

func selectsLane(p pair) int { return p.when(p.writes(p.second.Src[1])) }

func scalesByVCC(p pair) int {
	return p.when(p.first.Is(listing.WritesVCC) && p.second.Op.Is(isa.ReadsVCC))
}

func readsLane(p pair) int {
	return p.when(p.second.Op != isa.V_WRITELANE_B32 && p.writes(p.second.Src[0]))
}

func readsOutsideTrans(p pair) int {
	return p.when(!p.second.Is(listing.Trans) && feeds(p.first, p.second, false))
}

func touchesResult(p pair) int { return p.when(listing.RunOf(p.first.Dst[0]).In(p.second.Touches())) }

// usesDot lets a chain of one dot operation accumulate at full speed.
func usesDot(p pair) int {
	switch {
	case p.second.Is(listing.Matrix):
		return 0
	case p.second.Op == p.first.Op:
		return p.when(p.writes(p.second.Src[0]) || p.writes(p.second.Src[1]))
	}
	return touchesResult(p)
}

func overwritesData(p pair) int {
	gap := p.when(listing.RunOf(p.first.StoredData()).In(p.second.Writes()))
	if !p.fixer.f.Target.Has(feature.ForwardingHazards) {
		gap--
	}
	if p.first.Op.Format() == isa.MUBUF && p.first.Src[3].Kind == isa.Register {
		gap-- // reading its offset takes a cycle
	}
	return gap
}

func sameHardwareRegister(p pair) int {
	first, _, _ := isa.UnpackHWReg(p.first.Offset)
	second, _, _ := isa.UnpackHWReg(p.second.Offset)
	return p.when(p.first.Op.Format() == isa.SOPK && p.second.Op.Format() == isa.SOPK && first == second)
}

func readsM0Early(p pair) int {
	return p.when(!p.second.Is(valu | listing.SetsMode))
}

// wroteHalfOfVCC holds because only a write of all of VCC updates VCCZ.
func wroteHalfOfVCC(p pair) int {
	return p.when(p.first.Dst[0].N == 1 && p.first.Dst[0].Reg&^1 == isa.VCC)
}

func setsDenormMode(p pair) int { return p.when(p.second.Op == isa.S_DENORM_MODE) }

func multipliesResult(p pair) int { return p.when(p.feedsFactor()) }

// disturbsTrans takes an asynchronous access for the VALU instruction that starts it.
func disturbsTrans(p pair) int {
	first, second := p.first, p.second
	coexecutes := second.Is(valu) && !second.Is(listing.Trans) || second.Op.Is(isa.Async)
	return p.when(coexecutes && (listing.Overlap(first.Writes(), second.Reads()) || listing.Overlap(first.Reads(), second.Writes())))
}

// disturbsWMMA lets another product add to the result at once.
func disturbsWMMA(p pair) int {
	first, second := p.first, p.second
	isProduct := second.Is(listing.Matrix)
	switch {
	case isProduct && p.feedsFactor():
		return p.fixer.f.Target.CoexecutionSlots(first.Op, first.Matrix) + 1
	case isProduct && second.Op != isa.V_WMMA_F32_16X16X4_F32:
	case second.Is(leaves):
		return p.fixer.f.Target.CoexecutionSlots(first.Op, first.Matrix) + 1
	case listing.Overlap(first.Writes(), second.Reads()), listing.Overlap(first.Touches(), second.Writes()):
		return p.fixer.f.Target.CoexecutionSlots(first.Op, first.Matrix)
	}
	return 0
}

func overwritesHalf(p pair) int {
	result := p.first.Dst[0]
	return p.when(p.first.Op.Info().Dst[0].Type.Bits() == 16 && result.Reg.IsVGPR() && listing.RunOf(result).In(p.second.Writes()))
}

// readsAcrossExec finds an instruction with one source from before a scalar
// write of EXEC and another from after it, written at most two VALU
// instructions apart, the later at most four back.
func readsAcrossExec(p pair) int {
	if p.marks == 0 || !feeds(p.first, p.second, false) {
		return 0
	}
	for _, later := range p.fixer.windows {
		if later.rule == p.rule && later.first.Dst[0] != p.first.Dst[0] && (later.marks < p.marks || p.marks == mostMarks) &&
			later.age <= 4 && later.age < p.age && p.age-later.age <= 3 && feeds(later.first, p.second, false) {
			return p.when(true)
		}
	}
	return 0
}

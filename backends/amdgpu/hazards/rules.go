package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A rule is a hazard between an instruction of the kind first and a later one
// of the kind second.
type rule struct {
	on            generations
	wave64        bool
	first, second listing.Kind
	// gap returns how many ticks must pass between two particular instructions.
	gap    func(pair) int
	remedy remedy

	// Each instruction of the kind clock is a tick, and none needs more than life.
	clock listing.Kind
	life  uint8
	// One instruction of the kind ends removes the threat, and so do
	// endingMarks, unless that is zero, of the kind marks.
	ends, marks listing.Kind
	endingMarks uint8
}

const (
	everything = listing.Any // as a clock: wait states
	mostMarks  = 3
)

type generations uint8

const (
	cdna2 generations = 1 << isa.GFX90A
	cdna4 generations = 1 << isa.GFX950
	cdna3 generations = 1<<isa.GFX942 | cdna4
	cdna              = cdna2 | cdna3
	rdna3 generations = 1<<isa.GFX11 | 1<<isa.GFX115
	rdna4 generations = 1 << isa.GFX12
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
	// leaves stands for whatever another function starts or goes on with.
	leaves = listing.Call | listing.Return
)

var rules = [...]rule{
	// A scalar register that a VALU instruction wrote.
	{on: cdna, first: listing.VALUToScalar, second: vmem, clock: everything, life: 5, gap: readsScalarOrExec},
	{on: cdna, first: listing.VALUToScalar, second: listing.Lane, clock: everything, life: 4, gap: selectsLane},
	{on: cdna, first: listing.VALUToScalar, second: listing.ReadsMask, clock: everything, life: 4, gap: scalesByVCC},
	{on: cdna, first: listing.VALUToScalar, second: listing.ReadsZeroFlag, clock: everything, life: 5, gap: setsZeroFlag},
	{on: cdna3, first: listing.VALUToScalar, second: valu, clock: everything, life: 2, gap: readsScalar},
	{on: cdna, first: listing.VALUToExec, second: listing.DPP, clock: everything, life: 5, gap: always},
	{on: cdna, first: listing.VALUToExec, second: listing.Matrix, clock: everything, life: 4, gap: always},
	{on: cdna3, first: listing.VALUToExec, second: listing.Lane, clock: everything, life: 4, gap: always},
	{on: cdna4, first: listing.VALUToExec, second: listing.Permlane, clock: everything, life: 4, gap: always},

	// A vector register that is not ready to be forwarded.
	{on: cdna, first: valu | vmem | lds, second: listing.DPP, clock: everything, life: 2, gap: readsVector},
	{on: cdna3, first: valu, second: listing.Lane, clock: everything, life: 1, gap: readsLane},
	{on: cdna4, first: valu, second: listing.Permlane, clock: everything, life: 2, gap: readsVector},
	{on: cdna3, first: listing.Trans, second: valu, clock: everything, life: 1, gap: readsOutsideTrans},
	{on: cdna3, first: listing.PartialWrite, second: valu, clock: everything, life: 1, gap: touchesResult},
	{on: cdna3, first: listing.PacksBytes, second: listing.PacksBytes, clock: everything, life: 1, gap: touchesResult},
	{on: cdna, first: listing.Dot, second: valu | vmem | lds, clock: everything, life: 3, gap: usesDot},

	// The data of a store of more than two registers, which is read late.
	{on: cdna2, first: listing.WideStore, second: valu, clock: everything, life: 1, gap: overwritesData},
	{on: cdna3, first: listing.WideStore, second: valu, clock: everything, life: 2, gap: overwritesData},

	// Scalar state.
	{on: cdna, first: listing.SetsMode, second: listing.SetsMode | listing.GetsMode, clock: everything, life: 2, gap: sameHardwareRegister},
	{on: cdna, first: listing.WritesM0, second: listing.ReadsM0, clock: everything, life: 1, gap: readsM0Early},
	{on: cdna, first: listing.WritesVCC, second: listing.ReadsVCCZ, life: 1, ends: listing.WritesVCC, gap: wroteHalfOfVCC, remedy: rewriteVCC},
	{on: 1 << isa.GFX103, first: listing.FloatAtomic, second: listing.SetsMode, clock: everything, life: 3, ends: valu | listing.Wait, gap: setsDenormMode},

	// MFMA.
	{on: cdna, first: valu, second: listing.Matrix, clock: everything, life: 2, gap: feedsMatrix},
	{on: cdna, first: listing.Matrix, second: listing.Matrix, clock: everything, life: longestMatrixGap, gap: matrixAfterMatrix},
	{on: cdna, first: listing.Matrix, second: valu | vmem | lds | leaves, clock: everything, life: longestMatrixGap, gap: otherAfterMatrix},
	{on: cdna2, first: valu, second: vmem | lds, clock: everything, life: 2, marks: listing.Matrix, gap: readsAcrossMatrix},

	// RDNA3 and RDNA4.
	{on: rdna3 | rdna4, first: listing.VALUToExec, second: listing.Permlane, clock: listing.Working, life: 1, gap: always, remedy: moveSource},
	{on: rdna3 | rdna4, first: listing.Matrix, second: listing.Matrix, clock: valu, life: 1, gap: multipliesResult, remedy: idleVALU},
	{
		on: 1 << isa.GFX11, first: listing.Trans, second: valu | leaves, clock: valu, life: 6,
		ends: listing.DrainsVALU, marks: listing.Trans, endingMarks: 2, gap: mayReadVector, remedy: drainVALU,
	},
	{
		on: rdna3, wave64: true, first: valu, second: valu, clock: valu, life: 8,
		ends: listing.DrainsVALU, marks: listing.SALUToExec, gap: readsAcrossExec, remedy: drainVALU,
	},
}

// A pair is a threat and an instruction that it may harm.
type pair struct {
	fixer *Fixer
	threat
	second *listing.Inst
}

// when returns the rule's full gap if the hazard is there.
func (p pair) when(hazard bool) int {
	if hazard {
		return int(p.rule.life)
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

func mayReadVector(p pair) int { return max(readsVector(p), p.when(p.second.Is(leaves))) }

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
	return p.when(p.second.Is(listing.SALU|listing.Control) && !p.second.Is(listing.SetsMode))
}

// wroteHalfOfVCC holds because only a write of all of VCC updates VCCZ.
func wroteHalfOfVCC(p pair) int {
	return p.when(p.first.Dst[0].N == 1 && p.first.Dst[0].Reg&^1 == isa.VCC)
}

func setsDenormMode(p pair) int { return p.when(p.second.Op == isa.S_DENORM_MODE) }

func multipliesResult(p pair) int {
	return p.when(p.writes(p.second.Src[0]) || p.writes(p.second.Src[1]))
}

// readsAcrossExec finds an instruction with one source from before a scalar
// write of EXEC and another from after it, written at most two VALU
// instructions apart, the later at most four back.
func readsAcrossExec(p pair) int {
	if p.marks == 0 || !feeds(p.first, p.second, false) {
		return 0
	}
	for _, later := range p.fixer.threats {
		if later.rule == p.rule && later.first.Dst[0] != p.first.Dst[0] && (later.marks < p.marks || p.marks == mostMarks) &&
			later.age <= 4 && later.age < p.age && p.age-later.age <= 3 && feeds(later.first, p.second, false) {
			return p.when(true)
		}
	}
	return 0
}

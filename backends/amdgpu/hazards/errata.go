package hazards

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An erratum is a fault of a single instruction, whatever comes before it.
type erratum struct {
	name, source string
	on           feature.Feature
	strikes      func(*listing.Func, *listing.Inst) bool
	put          func(*listing.Func, *listing.Inst) // the instruction, worked round
}

var errata = [...]erratum{
	{"Shift64HighReg", "fixShift64HighRegBug, #183839", feature.Shift64Fault, shiftsByLastVGPR, putShift},
	{"CvtFP8VOP1", "FeatureCvtFP8VOP1Bug in LLVM's GCNFeatures.td", feature.ByteConversionFault, widensWithoutSDWA, putWithSDWA},
	{"VOPDInterlock", "#220348", feature.DualInterlockFault, mayLoseInterlock, putDrained},
	{"VOPDLastVGPR", "#224741", feature.DualIssue3, misreadsLastVGPR, putHalves},
	{"SetRegMode", "fixSetRegMode", feature.HardwareRegisterHazards, setsModeRegister, putAfterIdling},
	{"GetRegIdle", "CDNA 5 manual, Specific Dependency Cases; fixGetRegWaitIdle", feature.HardwareRegisterHazards, readsStatus, putAfterALUs},
	{"ScratchBaseForwarding", "fixScratchBaseForwardingHazard", feature.ScratchBaseHazard, readsScratchBase, putAfterALUs},
	{"PermPk16", "fixVPermPk16Hazard, #214406", feature.LookupHazard, looksUp, putBeforeIdling},
	{"AsyncBarrierArrive", "fixDsAtomicAsyncBarrierArriveB64", feature.AsyncArriveFault, arrivesAsync, putAlone},
	{"TensorDrain", "fixTDM", feature.TensorQueueFault, movesTensor, putAfterTensors},
	{"BFloatInlineConstant", "CDNA 5 manual, Inline Constants with Packed Math", feature.BFloatConstantFault, hasInlineBFloat, putWithLiteral},
	{"ScaleBank", "CDNA 5 manual, Waves with up to 1024 VGPRs", feature.HighVGPRs, hasHighScale, putWithLowScales},
}

// AvoidErrata rewrites the instructions that the target gets wrong. It may touch
// other registers, so it runs before the waits go in.
func AvoidErrata(f *listing.Func) {
	for i := range errata {
		e := &errata[i]
		if !f.Target.Has(e.on) {
			continue
		}
		strikes := func(in *listing.Inst) bool { return e.strikes(f, in) }
		for b := range f.Blocks {
			if !slices.ContainsFunc(f.Blocks[b].Insts, strikes) {
				continue
			}
			for _, in := range f.Blocks[b].Insts {
				if strikes(in) {
					e.put(f, in)
				} else {
					f.Put(in)
				}
			}
			f.Blocks[b].Insts = f.Take()
		}
	}
}

// mayLoseInterlock only finds inline assembly, since isa.Pair makes no such pair.
func mayLoseInterlock(_ *listing.Func, in *listing.Inst) bool {
	return in.Op == isa.V_DUAL && in.SharesParity()
}

func putDrained(f *listing.Func, in *listing.Inst) {
	f.Put(f.Immediate(isa.S_WAITCNT_DEPCTR, int32(isa.NoDepctr.With(isa.VaVdst, 0))))
	f.Put(in)
}

func widensWithoutSDWA(_ *listing.Func, in *listing.Inst) bool {
	return (in.Op == isa.V_CVT_F32_FP8 || in.Op == isa.V_CVT_F32_BF8) && !in.SDWA.On && in.DPP.Kind == isa.NoDPP
}

func putWithSDWA(f *listing.Func, in *listing.Inst) {
	if source := in.Src[0]; source.Kind == isa.Constant { // SDWA takes no literal
		in.Src[0], in.Literal = in.Dst[0], 0
		f.Put(f.New(isa.V_MOV_B32, in.Dst[0], source))
	}
	in.Long, in.SDWA = false, isa.SDWA{On: true, Dst: isa.Dword, Src: [2]isa.Sel{isa.Byte0}}
	f.Put(f.Describe(in))
}

// shiftsByLastVGPR finds a 64-bit shift whose amount is in the last VGPR of a
// block of eight, if the next block may not be the wave's.
func shiftsByLastVGPR(f *listing.Func, in *listing.Inst) bool {
	r := in.Src[0].Reg
	return (in.Op == isa.V_LSHLREV_B64 || in.Op == isa.V_LSHRREV_B64 || in.Op == isa.V_ASHRREV_I64) &&
		r.IsVGPR() && r%8 == 7 && !f.Named.Has(r+1)
}

func putShift(f *listing.Func, in *listing.Inst) {
	amount, result := in.Src[0], in.Dst[0]
	if !result.Overlaps(in.Src[1]) {
		in.Src[0] = isa.R(result.Reg, 1)
		f.Put(f.New(isa.V_MOV_B32, in.Src[0], amount))
		f.Put(f.Describe(in))
		return
	}
	// No register is free, so some trade places for the time of the shift.
	moved, to := amount, isa.V0
	if result.Reg == to {
		to += 2
	}
	if result.Overlaps(amount) {
		moved, in.Dst[0], in.Src[1] = result, isa.R(to, 2), isa.R(to, 2)
	}
	in.Src[0] = isa.R(to+amount.Reg-moved.Reg, 1)
	swap := func() {
		for i := range isa.Reg(moved.N) {
			f.Put(f.New(isa.V_SWAP_B32, isa.R(to+i, 1), isa.R(moved.Reg+i, 1)))
		}
	}
	swap()
	f.Put(f.Describe(in))
	swap()
}

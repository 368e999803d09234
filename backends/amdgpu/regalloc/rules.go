package regalloc

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The registers of the calling convention, as numbers within the scalar file.
const (
	returnAddress = reg(target.ReturnAddress)
	stackPointer  = reg(target.StackPointer)
	framePointer  = reg(target.FramePointer)
)

func (rf *file) alignsVGPRs() bool { return rf.f.Target.Has(feature.AlignedVGPRs) }

// overwritesEarly reports whether op's Dst[0] must keep clear of its sources.
func overwritesEarly(t *target.Target, op isa.Op) bool {
	format := op.Format()
	return op.FlagsOn(t.Gen)&isa.EarlyClobber != 0 || t.MayReplay() && (format == isa.SMEM || format.IsVMEM())
}

// writesMaskInHalves reports whether destination def of op must keep clear of the
// SGPRs of source use. RDNA runs 64 lanes in two passes, and the first writes
// its half of a mask before the second reads the scalars.
func writesMaskInHalves(t *target.Target, op isa.Op, def, use int) bool {
	info := op.Info()
	return t.Wave64 && t.Has(feature.Wave32) && info.Format.IsVALU() &&
		info.Dst[def].Type == isa.Mask && use < int(info.NumSrc) && info.Src[use].Type != isa.Mask
}

// accumulatesInPlace reports whether in has a short form, such as v_fmac, for
// when its destination is its third source.
func accumulatesInPlace(t *target.Target, in *mir.Inst) bool {
	var short isa.Op
	switch in.Op {
	case isa.V_FMA_F32:
		short = isa.V_FMAC_F32
	case isa.V_FMA_F16:
		short = isa.V_FMAC_F16
	case isa.V_FMA_F64:
		short = isa.V_FMAC_F64
	default:
		return false
	}
	return in.Neg|in.Abs|in.OpSel == 0 && !in.Clamp && t.Supports(short)
}

func issuesPairs(t *target.Target) bool { return !t.Wave64 && t.Has(feature.DualIssue) }

// mayIssueInPair reports whether in could become half of a V_DUAL.
func mayIssueInPair(t *target.Target, in *mir.Inst) bool {
	return issuesPairs(t) && in.Neg|in.Abs == 0 && !in.Clamp && (in.Op.CanPair(t.Gen) || in.Op == isa.V_FMA_F32)
}

// moveOp returns the operation that copies n registers, one or two.
func moveOp(bank mir.Bank, n uint8) isa.Op {
	return [...][2]isa.Op{
		mir.SGPR: {isa.S_MOV_B32, isa.S_MOV_B64},
		mir.VGPR: {isa.V_MOV_B32, isa.V_MOV_B64},
	}[bank][n-1]
}

// mayHoldLanes reports whether spilled SGPRs would last in VGPR r.
func (rf *file) mayHoldLanes(r reg) bool {
	return !rf.f.Frame.HasCalls || target.CalleeSaved(isa.V0+isa.Reg(r))
}

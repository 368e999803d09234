package target

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A MatrixCore is the part of CDNA's matrix core that an MFMA runs on.
type MatrixCore uint8

// The parts.
const (
	XDL   MatrixCore = iota
	SGEMM            // single precision, apart from XDL since GFX942
	DGEMM
)

// MFMA returns where a dense or sparse MFMA runs, and in how many passes of four
// cycles. The larger DGEMM counts as 8 even where SlowMFMAResults makes it 16.
func (t *Target) MFMA(op isa.Op, controls isa.Matrix) (pipe MatrixCore, passes int) {
	passes = op.Info().Dst[0].Regs(true) / 2 // right for all that work on several blocks
	switch op {
	case isa.V_MFMA_F64_4X4X4_4B_F64:
		return DGEMM, 4
	case isa.V_MFMA_F64_16X16X4_F64:
		return DGEMM, 8
	case isa.V_MFMA_F32_4X4X1_16B_F32, isa.V_MFMA_F32_16X16X1_4B_F32, isa.V_MFMA_F32_32X32X1_2B_F32:
		pipe = SGEMM
	case isa.V_MFMA_F32_16X16X4_F32:
		pipe, passes = SGEMM, 8
	case isa.V_MFMA_F32_32X32X2_F32:
		pipe, passes = SGEMM, 16
	case isa.V_MFMA_F32_4X4X4_16B_F16, isa.V_MFMA_I32_4X4X4_16B_I8, isa.V_MFMA_F32_4X4X4_16B_BF16, isa.V_MFMA_F32_4X4X2BF16,
		isa.V_MFMA_F32_16X16X4_4B_F16, isa.V_MFMA_I32_16X16X4_4B_I8, isa.V_MFMA_F32_16X16X4_4B_BF16, isa.V_MFMA_F32_16X16X2BF16:
	default:
		if passes = max(passes, 4); !t.Has(feature.SplitMFMAPipe) || hasEightBitFactor(op, controls) {
			passes = min(2*passes, 16)
		}
	}
	if !t.Has(feature.SplitMFMAPipe) {
		pipe = XDL
	}
	return pipe, passes
}

// hasEightBitFactor reports whether op takes its factors' formats from CBSZ and
// BLGP, and one of those is FP8 or BF8. That halves its rate.
func hasEightBitFactor(op isa.Op, controls isa.Matrix) bool {
	const fp6 = 2
	return min(controls.CBSZ, controls.BLGP) < fp6 && strings.HasSuffix(op.String(), "f8f6f4")
}

// CoexecutionSlots returns how many VALU instructions can issue while a WMMA of CDNA 5
// runs. None of them may touch its registers. The counts are the greater of LLVM 22's and
// those of its main branch, which has fewer for some of the 8-bit and 4-bit floats.
func (t *Target) CoexecutionSlots(op isa.Op, controls isa.Matrix) int {
	name, slow := op.String(), t.Has(feature.SlowWMMA)
	isInteger := strings.HasSuffix(name, "iu8")
	hasFormats := op.Info().Src[0].Type == isa.Small64
	widest := max(controls.Format(0).Bits(), controls.Format(1).Bits())
	switch {
	case op == isa.V_WMMA_F32_16X16X4_F32: // it runs on the VALU itself
		return 0
	case slow && (isInteger || !op.Is(isa.Tied) && strings.Contains(name, "x128") && (!hasFormats || widest > 4)):
		return 16
	case slow:
		return 8
	}
	slots := 4
	if isInteger || hasFormats && widest == 8 {
		slots = 8
	}
	if op.Is(isa.Tied) { // sparse
		slots /= 2
	}
	return slots
}

package mir

import "github.com/wavec-dev/wavec/internal/isa"

// MaskOp is an operation on lane masks, for wave32 and for wave64.
type MaskOp [2]isa.Op

// The operations on lane masks.
var (
	MaskMove   = MaskOp{isa.S_MOV_B32, isa.S_MOV_B64}
	MaskAnd    = MaskOp{isa.S_AND_B32, isa.S_AND_B64}
	MaskOr     = MaskOp{isa.S_OR_B32, isa.S_OR_B64}
	MaskXor    = MaskOp{isa.S_XOR_B32, isa.S_XOR_B64}
	MaskNot    = MaskOp{isa.S_NOT_B32, isa.S_NOT_B64}
	MaskAndNot = MaskOp{isa.S_AND_NOT1_B32, isa.S_AND_NOT1_B64}
	MaskOrNot  = MaskOp{isa.S_OR_NOT1_B32, isa.S_OR_NOT1_B64}
	MaskShift  = MaskOp{isa.S_LSHL_B32, isa.S_LSHL_B64}
	MaskSelect = MaskOp{isa.S_CSELECT_B32, isa.S_CSELECT_B64}

	// These change EXEC, and return what it was.
	SaveExecAnd    = MaskOp{isa.S_AND_SAVEEXEC_B32, isa.S_AND_SAVEEXEC_B64}
	SaveExecAndNot = MaskOp{isa.S_AND_NOT0_SAVEEXEC_B32, isa.S_AND_NOT0_SAVEEXEC_B64}
	SaveExecOr     = MaskOp{isa.S_OR_SAVEEXEC_B32, isa.S_OR_SAVEEXEC_B64}
)

// ForMask returns the form of op for the function's wave size.
func (f *Func) ForMask(op MaskOp) isa.Op {
	if f.Target.Wave64 {
		return op[1]
	}
	return op[0]
}

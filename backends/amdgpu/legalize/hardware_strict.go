package legalize

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

var (
	strictTypes = []ir.Type{ir.F16, ir.F32, ir.F64}
	strictAdds  = [3]isa.Op{isa.V_ADD_F16, isa.V_ADD_F32, isa.V_ADD_F64}
	strictFMAs  = [3]isa.Op{isa.V_FMA_F16, isa.V_FMA_F32, isa.V_FMA_F64}

	strictOps = [...]struct {
		name    string
		ops     [3]isa.Op // by strictTypes
		negates uint8
	}{
		{"fadd", strictAdds, 0}, {"fsub", strictAdds, 0b10},
		{"fmul", [3]isa.Op{isa.V_MUL_F16, isa.V_MUL_F32, isa.V_MUL_F64}, 0},
		{"fma", strictFMAs, 0}, {"fmuladd", strictFMAs, 0},
	}
)

// strict lowers llvm.experimental.constrained.*, which rounds as the MODE
// register says. So it is an effect: it is neither folded nor moved.
func (c *hardwareCall) strict(name string) {
	name, _, _ = strings.Cut(name, ".")
	op, width := isa.Invalid, slices.Index(strictTypes, c.Type(c.v))
	for _, row := range strictOps {
		if row.name == name && width >= 0 {
			op, c.mods.Neg = row.ops[width], row.negates
		}
	}
	c.choose(op)
	for i := range int(op.Info().NumSrc) {
		c.source(i)
	}
	c.args = nil // the rounding and the exceptions that the caller assumes
	c.Inst(c.v).Flags |= ir.Volatile
	c.finishAsTabled()
}

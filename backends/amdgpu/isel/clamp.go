package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// The clamp modifier keeps a result between 0 and 1, and makes NaN 0, as
// min(max(x, 0), 1) and med3(x, 0, 1) do. The other output modifiers, which
// scale, do not work in IEEE mode.

var floatOne = word{Kind: mir.Constant, Val: 0x3f800000}

// clamping lists operations that take the modifier and give no signalling NaN.
var clamping = [...]isa.Op{isa.V_ADD_F32, isa.V_SUB_F32, isa.V_MUL_F32, isa.V_FMA_F32, isa.V_MAX_F32}

func (cb *combiner) fuseClampMedian(in *mir.Inst) bool {
	return in.Src[1] == zero && in.Src[2] == floatOne && !cb.KeepsNaN && cb.clampInto(in, in.Src[0])
}

func (cb *combiner) fuseClampMin(in *mir.Inst) bool {
	if in.Src[1] != floatOne || cb.KeepsNaN {
		return false
	}
	if most := cb.soleDef(in.Src[0], isa.V_MAX_F32); most != nil && most.Src[1] == zero {
		return cb.clampInto(in, most.Src[0], most)
	}
	most := cb.soleDef(in.Src[0], isa.V_MAX3_F32)
	if most == nil || most.Src[2] != zero || !cb.replace(in, isa.V_MAX_F32, mir.Sources{most.Src[0], most.Src[1]}, most) {
		return false
	}
	in.Clamp = true
	return true
}

// clampInto turns in into the operation that makes x, clamped.
func (cb *combiner) clampInto(in *mir.Inst, x mir.Operand, absorbed ...*mir.Inst) bool {
	def := cb.soleWriter(x)
	if def == nil || !slices.Contains(clamping[:], def.Op) || def.Extra != 0 {
		return false
	}
	clamped := *def
	clamped.Dst, clamped.Clamp = in.Dst, true
	if !cb.replace(&clamped, def.Op, def.Src, append(absorbed, def)...) {
		return false
	}
	*in = clamped
	return true
}

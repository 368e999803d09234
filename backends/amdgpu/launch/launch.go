// Package launch folds what a kernel's attributes say of how it is launched.
// The device libraries ask the implicit arguments whether this is the last,
// partial workgroup; an optimising front end has settled that already.
//
// It also finds which of the runtime's services a function can reach through them.
package launch

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/alias"
)

// Where the implicit arguments of code objects 5 and 6 keep x, y and z of each.
const (
	blockCounts = 0  // of whole workgroups, as i32
	groupSizes  = 12 // as i16
	remainders  = 18 // the size of the partial workgroup, as i16
	end         = 24
)

// Fold puts constants in place of what f's attributes decide, and reports whether there was any.
func Fold(f *ir.Func) (folded bool) {
	if !f.IsKernel() {
		return false
	}
	isUniform, required := f.Attrs.Value("uniform-work-group-size") == "true", target.AttributesOf(f).RequiredSize
	for v := range f.Instructions {
		with := ir.None
		switch at := fieldOf(f, v, ir.I16); {
		case isUniform && isInWholeGroup(f, v):
			with = f.Bool(true)
		case isUniform && at >= remainders:
			with = f.Const(ir.I16, 0)
		case at >= groupSizes && at < remainders && required[(at-groupSizes)/2] > 0:
			with = f.Const(ir.I16, uint64(required[(at-groupSizes)/2]))
		}
		if with != ir.None {
			f.Replace(v, with)
			folded = true
		}
	}
	if folded {
		f.Sweep()
	}
	return folded
}

// fieldOf returns the offset of the field of type t that v loads, or -1.
func fieldOf(f *ir.Func, v ir.Value, t ir.Type) int64 {
	if in := f.Inst(v); in.Op != ir.OpLoad || in.Type != t || !alias.IsPlain(in) {
		return -1
	}
	base, offset := alias.Split(f, f.Arg(v, 0))
	if f.Inst(base).Intrinsic() != ir.AMDImplicitargPtr || offset < 0 || offset >= end || offset%int64(t.Bits()/8) != 0 {
		return -1
	}
	return offset
}

// isInWholeGroup reports whether v tests that a workgroup's id is below the count of whole ones.
func isInWholeGroup(f *ir.Func, v ir.Value) bool {
	if in := f.Inst(v); in.Op != ir.OpICmp || in.Pred() != ir.ULT {
		return false
	}
	axis, ok := intrinsic.Axis(f.Inst(f.Arg(v, 0)).Intrinsic(), target.WorkgroupIDX)
	return ok && fieldOf(f, f.Arg(v, 1), ir.I32) == blockCounts+4*int64(axis)
}

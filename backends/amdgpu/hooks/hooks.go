// Package hooks tells the data-flow analyses about AMDGPU.
package hooks

import (
	"math"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// For returns the hooks of a target.
func For(t *target.Target) analysis.Target { return hooks{t} }

type hooks struct{ target *target.Target }

var variances = [...]analysis.Variance{ir.LikeOperands: analysis.LikeOperands, ir.Uniform: analysis.AlwaysUniform, ir.Divergent: analysis.AlwaysDivergent}

func (hooks) Variance(f *ir.Func, v ir.Value) analysis.Variance {
	divergent := false
	switch in := f.Inst(v); in.Op {
	case ir.OpParam:
		divergent = !f.IsKernel()
	case ir.OpLoad: // each lane has private memory of its own at the same addresses
		space := f.Type(f.Arg(v, 0)).Space()
		divergent = space == target.Private || space == target.Generic
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		divergent = true
	case ir.OpCall:
		if isScalarAsm(f, v) {
			return analysis.AlwaysUniform
		}
		divergent = true
	case ir.OpIntrinsic:
		most, ok := maxWorkItemID(f, in.Intrinsic())
		if !ok {
			return variances[in.Intrinsic().Uniformity()]
		}
		divergent = most > 0
	}
	if divergent {
		return analysis.AlwaysDivergent
	}
	return analysis.LikeOperands
}

// isScalarAsm reports whether call is inline assembly whose results are all
// numbers in scalar registers. An i1 in one is a lane mask.
func isScalarAsm(f *ir.Func, call ir.Value) bool {
	callee, t := f.Inst(f.Arg(call, len(f.Args(call))-1)), f.Type(call)
	if callee.Op != ir.OpAsm {
		return false
	}
	for i := range f.Module.Types.NumMembers(t) {
		if f.Module.Types.Member(t, i) == ir.I1 {
			return false
		}
	}
	for constraint := range strings.SplitSeq(f.Module.Asm[callee.Aux].Constraints, ",") {
		if code := strings.TrimLeft(constraint, "=&"); code != constraint && code != "s" && !strings.HasPrefix(code, "{s") {
			return false
		}
	}
	return true
}

func maxWorkItemID(f *ir.Func, id ir.Intrinsic) (int, bool) {
	axis, ok := intrinsic.Axis(id, target.WorkItemIDX)
	if !ok {
		return 0, false
	}
	attributes := target.AttributesOf(f)
	return attributes.MaxWorkItemID(axis), true
}

// No processor has more LDS for a workgroup, or more scratch for a lane.
const (
	maxLDS     = 160 << 10
	maxScratch = 1 << 22
)

func (h hooks) Integer(f *ir.Func, v ir.Value, args []lattice.Int) (lattice.Int, bool) {
	in := f.Inst(v)
	width := f.Module.ScalarBits(in.Type)
	switch {
	case in.Op == ir.OpIntrinsic:
		return h.intrinsic(f, in.Intrinsic(), width, args)
	case in.Op == ir.OpAlloca && in.Type.Space() == target.Private:
		return lattice.Between(width, 0, maxScratch), true
	case in.Op == ir.OpGlobal && in.Type.Space() == target.Local:
		return lattice.Between(width, 0, maxLDS), true
	case in.Op == ir.OpAddrSpaceCast && width == 64 && f.Module.ScalarBits(f.Type(f.Arg(v, 0))) == 64:
		return args[0], true
	}
	return lattice.Int{}, false
}

func (h hooks) intrinsic(f *ir.Func, id ir.Intrinsic, width int, args []lattice.Int) (lattice.Int, bool) {
	upTo := func(most uint64) lattice.Int { return lattice.Between(width, 0, most) }
	switch id {
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		most, _ := maxWorkItemID(f, id)
		return upTo(uint64(most)), true
	case ir.AMDWavefrontsize:
		size := uint64(h.target.WaveSize())
		return lattice.Between(width, size, size), true
	case ir.AMDGroupstaticsize:
		return upTo(maxLDS), true
	case ir.AMDDispatchPtr, ir.AMDQueuePtr, ir.AMDImplicitargPtr:
		return lattice.Aligned(width, 4, math.MaxUint64), true
	case ir.AMDKernargSegmentPtr:
		return lattice.Aligned(width, 16, math.MaxUint64), true
	case ir.AMDMbcntLo: // the lanes below this one, in one half of a mask
		return args[1].Apply(lattice.Add, 0, width, upTo(uint64(min(h.target.WaveSize()-1, 32)))), true
	case ir.AMDMbcntHi:
		return args[1].Apply(lattice.Add, 0, width, upTo(uint64(max(h.target.WaveSize()-33, 0)))), true
	case ir.AMDReadFirstLane:
		return args[0], true
	case ir.AMDUbfe:
		return upTo(ir.Mask(int(min(args[2].Unsigned.Hi, 64)))), true
	case ir.AMDMulU24:
		low := func(x lattice.Int) lattice.Int {
			return x.Resize(32, 24, false).Resize(24, width, false)
		}
		return low(args[0]).Apply(lattice.Mul, 0, width, low(args[1])), true
	case ir.AMDMulHiU24:
		return upTo(math.MaxUint16), true
	}
	return lattice.Int{}, false
}

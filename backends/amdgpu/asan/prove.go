package asan

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Prove marks the accesses of f that stay inside a variable whatever the
// program does. It must run before Pad makes the variables larger.
func Prove(f *ir.Func, hooks analysis.Target) {
	if !f.Attrs.Has(marker) {
		return
	}
	dropAssumptions(f)
	ints := analysis.Integers(f, cfg.New(f), hooks)
	defer ints.Release()
	bounds := analysis.Bounds(ints)
	var list []access
	instrument.Each(f, func(v ir.Value) {
		list = accessesOf(list[:0], f, v)
		for _, a := range list {
			extent, size := bounds.Of(a.address), ints.At(a.size, v).Unsigned.Hi
			base, known := extent.Base.Value()
			inside := known && hasOwnSize(f, base) && size < ir.HugeSize && extent.Holds(int64(size))
			if !inside && f.Type(a.address).Space() != target.Private {
				return
			}
		}
		if len(list) > 0 {
			f.Inst(v).Flags |= ir.NoSanitize
		}
	})
}

// dropAssumptions removes poison-generating flags, ranges and llvm.assume, which the analyses
// trust and a faulty program violates.
func dropAssumptions(f *ir.Func) {
	for v := range ir.Value(f.NumValues()) {
		f.Inst(v).Flags &^= ir.MayPoison &^ ir.FastMath
	}
	f.Ranges = nil
	instrument.Each(f, func(v ir.Value) {
		if f.Inst(v).Intrinsic() == ir.Assume {
			f.SetArg(v, 0, f.Const(ir.I1, 1))
		}
	})
}

// hasOwnSize reports whether the size of the object at p is a fact, and not a
// declaration or a caller's word.
func hasOwnSize(f *ir.Func, p ir.Value) bool {
	switch in := f.Inst(p); in.Op {
	case ir.OpGlobal:
		return f.GlobalOf(p).Init != ir.None
	case ir.OpParam:
		return f.IsKernel() && f.AttrsOf(int(in.Aux)).Has("byref") && !f.AttrsOf(int(in.Aux)).Has("dereferenceable")
	}
	return f.Op(p) == ir.OpAlloca
}

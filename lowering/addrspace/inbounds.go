package addrspace

import (
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// ProveInBounds marks the GEPs of generic pointers that surely stay in their
// object, if f has generic accesses. A back end cannot find that out for itself
// once it has turned casts into arithmetic.
func ProveInBounds(f *ir.Func, target analysis.Target) {
	generic := target.Spaces().Generic
	for range analysis.Accesses(f, generic) {
		ints := analysis.Integers(f, cfg.New(f), target)
		markInBounds(f, analysis.Bounds(ints), ir.Ptr(generic))
		ints.Release()
		return
	}
}

func markInBounds(f *ir.Func, bounds *analysis.BoundsFacts, t ir.Type) {
	for v := range f.Instructions {
		if f.Op(v) == ir.OpGEP && f.Type(v) == t && takesOneStep(f, v) && bounds.SameObject(v) {
			f.Inst(v).Flags |= ir.InBounds | ir.NUSW
		}
	}
}

// takesOneStep reports whether all but the last index are zero. The flag speaks
// of every step, and the proof only of the two ends.
func takesOneStep(f *ir.Func, gep ir.Value) bool {
	args := f.Args(gep)
	return len(args) > 1 && f.AreZero(args[1:len(args)-1])
}

package amdgpu

import (
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// facts answers the selector from the analyses that ran. Without one, it
// gives the answers that are always safe.
type facts struct {
	f          *ir.Func
	uniformity *analysis.UniformityFacts
	integers   *analysis.IntegerFacts
	bounds     *analysis.BoundsFacts // made on demand
	// These tell which analyses have been released.
	hadUniformity, hadIntegers bool
}

func (a *facts) Divergent(v ir.Value) bool {
	if a.uniformity == nil {
		return !a.f.IsConstant(v)
	}
	return a.uniformity.Divergent(v)
}

func (a *facts) Zeros(v ir.Value) uint64 {
	if a.integers == nil {
		return 0
	}
	return a.integers.Of(v).Zero
}

func (a *facts) FitsSigned(v ir.Value, n int) bool {
	return a.integers != nil && a.integers.Of(v).FitsSigned(n)
}

func (a *facts) SameObject(gep ir.Value) bool {
	if a.integers == nil {
		return false
	}
	if a.bounds == nil {
		a.bounds = analysis.Bounds(a.integers)
	}
	return a.bounds.SameObject(gep)
}

// release gives the analyses' memory to the stages after selection.
func (a *facts) release() {
	if a.uniformity != nil {
		a.uniformity.Release()
		a.uniformity, a.hadUniformity = nil, true
	}
	if a.integers != nil {
		a.integers.Release()
		a.integers, a.bounds, a.hadIntegers = nil, nil, true
	}
}

// restore repeats the analyses for a function that is selected again.
func (a *facts) restore(graph *cfg.Graph, hooks analysis.Target) {
	if a.hadUniformity {
		a.uniformity = analysis.Uniformity(a.f, graph, hooks)
	}
	if a.hadIntegers {
		a.integers = analysis.Integers(a.f, graph, hooks)
	}
}

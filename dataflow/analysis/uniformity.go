package analysis

import (
	"sync"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// UniformityFacts says which values may differ between the lanes of a wave.
type UniformityFacts struct {
	sparse
	target    Target
	solver    dataflow.Solver[lattice.Bool]
	joins     joins
	withJoins bool
}

var uniformityPool = sync.Pool{New: func() any { return new(UniformityFacts) }}

// Uniformity is divergence analysis (Coutinho and others, 2011): a value differs
// between lanes if an operand does, or if it is a phi where a divergent branch joins.
//
// It analyses f, which must have the form that shape.Structure gives.
// It holds when blocks run in order, each with all the lanes that reach it in
// the same iterations of the loops around it.
func Uniformity(f *ir.Func, g *cfg.Graph, target Target) *UniformityFacts {
	return solveUniformity(f, g, target, true)
}

// DataDivergence takes any control flow, and overlooks the divergence that branches cause. It is only fit to guess costs.
func DataDivergence(f *ir.Func, g *cfg.Graph, target Target) *UniformityFacts {
	return solveUniformity(f, g, target, false)
}

func solveUniformity(f *ir.Func, g *cfg.Graph, target Target, withJoins bool) *UniformityFacts {
	u := uniformityPool.Get().(*UniformityFacts)
	u.target, u.withJoins = target, withJoins
	u.build(f, g, nil)
	u.joins.reset(g)
	u.solver.Solve(dataflow.Problem[lattice.Bool]{Nodes: len(u.places), Transfer: u.transfer})
	return u
}

// Release ends the use of u.
func (u *UniformityFacts) Release() {
	u.release()
	u.solver.Release()
	uniformityPool.Put(u)
}

// Divergent reports whether lanes that compute v together may get different
// results. Of a CondBr it reports whether they may part there.
func (u *UniformityFacts) Divergent(v ir.Value) bool {
	if n := u.node(v); n != noNode {
		return bool(u.solver.Fact(n))
	}
	return !u.f.IsConstant(v)
}

func (u *UniformityFacts) transfer(s *dataflow.Solver[lattice.Bool], n dataflow.Node) lattice.Bool {
	v := u.places[n].value
	in := u.f.Inst(v)
	if in.IsPerLane() {
		return true
	}
	if !in.Op.IsPure() || in.Op == ir.OpParam {
		if variance := u.target.Variance(u.f, v); variance != LikeOperands {
			return variance == AlwaysDivergent
		}
	}
	for _, arg := range u.f.Args(v) {
		if from := u.nodes[arg]; from == noNode || !s.Fact(from) {
			continue
		}
		if in.Op == ir.OpCondBr && u.withJoins {
			for _, b := range u.joins.diverge(in.Block) {
				for _, phi := range u.f.Phis(b) {
					s.Raise(u.nodes[phi], true)
				}
			}
		}
		return true
	}
	return false
}

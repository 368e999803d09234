// Package controls specialises ROCm's device libraries to one target. They test
// the __oclc_* constants to choose between code for different processors, so
// the tests must be decided at every level of optimisation: the branch not
// taken may not even have an encoding.
package controls

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/shape"
)

func isControl(g *ir.Global) bool {
	return g != nil && g.Constant && !g.ExternallyInitialized && !g.IsAlias && g.Init != ir.None && strings.HasPrefix(g.Name, "__oclc_")
}

// Present reports whether the module defines any control.
func Present(m *ir.Module) bool { return slices.ContainsFunc(m.Globals, isControl) }

// Fold puts the controls' values in place of their loads, and takes the
// branches that these decide.
func Fold(f *ir.Func, target analysis.Target) {
	if !foldLoads(f) {
		return
	}
	f.Sweep()
	for decideBranches(f, target) {
		shape.LowerSwitches(f)
	}
}

func foldLoads(f *ir.Func) (folded bool) {
	for v := range f.Instructions {
		if f.Op(v) != ir.OpLoad || f.HasEffect(v) {
			continue
		}
		if g := f.GlobalOf(f.Arg(v, 0)); isControl(g) && g.ValueType == f.Type(v) {
			f.Replace(v, f.Import(&f.Module.Inits, g.Init))
			folded = true
		}
	}
	return folded
}

// decideBranches makes each known condition a constant, and reports whether
// there was any.
func decideBranches(f *ir.Func, target analysis.Target) (decided bool) {
	facts := analysis.Integers(f, cfg.New(f), target)
	defer facts.Release()
	for b := range ir.Block(len(f.Blocks)) {
		branch := f.Terminator(b)
		if op := f.Op(branch); op != ir.OpCondBr && op != ir.OpSwitch {
			continue
		}
		x := f.Arg(branch, 0)
		if n, known := facts.Of(x).Constant(); known {
			f.SetArg(branch, 0, f.Const(f.Type(x), n))
			decided = true
		}
	}
	return decided
}

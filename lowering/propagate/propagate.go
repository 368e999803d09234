// Package propagate is constant and value-range propagation (Patterson, 1995). It
// applies what the integer analysis proves round loops and from dominating tests:
// constants, and signs that allow cheaper operations.
package propagate

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
)

// unsigned gives the operation that serves when no operand is negative.
var unsigned = [ir.NumOps]ir.Op{ir.OpSDiv: ir.OpUDiv, ir.OpSRem: ir.OpURem, ir.OpAShr: ir.OpLShr, ir.OpSExt: ir.OpZExt}

// Run improves f, and reports whether it found any constant, which package simplify should follow up.
func Run(f *ir.Func, target analysis.Target) (found bool) {
	g := cfg.Borrow(f)
	defer g.Release()
	if !mayPay(f, g) {
		return false
	}
	facts := analysis.Integers(f, g, target)
	defer facts.Release()
	var constants [][2]ir.Value
	for _, b := range g.RPO() {
		for _, v := range f.Blocks[b].Insts {
			t := f.Type(v)
			if !t.IsInt() || t.IsVector() || t.Bits() > 64 || f.HasEffect(v) {
				continue
			}
			if n, ok := facts.Of(v).Constant(); ok {
				constants = append(constants, [2]ir.Value{v, f.Const(t, n)})
			} else if op := unsigned[f.Op(v)]; op != ir.OpInvalid && hasNoNegativeArg(f, facts, v) {
				if f.Inst(v).Op = op; op == ir.OpZExt {
					f.Inst(v).Flags |= ir.NonNeg
				}
			}
		}
	}
	if len(constants) == 0 {
		return false
	}
	for _, c := range constants {
		f.Replace(c[0], c[1])
	}
	f.Sweep()
	return true
}

// mayPay looks for a signed division, or a sign extension in a loop. The analysis
// is dear, and for the rest known bits find nearly as much.
func mayPay(f *ir.Func, g *cfg.Graph) bool {
	return slices.ContainsFunc(g.RPO(), func(b ir.Block) bool {
		return slices.ContainsFunc(f.Blocks[b].Insts, func(v ir.Value) bool {
			op := f.Op(v)
			return op == ir.OpSDiv || op == ir.OpSRem || op == ir.OpSExt && g.Loops().Depth(b) > 0
		})
	})
}

func hasNoNegativeArg(f *ir.Func, facts *analysis.IntegerFacts, v ir.Value) bool {
	for _, arg := range f.Args(v) {
		if !facts.At(arg, v).NonNegative() {
			return false
		}
	}
	return true
}

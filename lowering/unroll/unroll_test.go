package unroll_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/unroll"
)

var simplifier = simplify.Simplifier{Spaces: passtest.Spaces}

var unroller unroll.Unroller

func promoted(f *ir.Func) { new(promote.Promoter).Run(f) }

func run(f *ir.Func) { unroller.Run(f) }

func TestGolden(t *testing.T) {
	passtest.Golden(t, passtest.Each(run, promoted, simplifier.Run, promoted, joined))
}

func joined(f *ir.Func) { new(branches.Cleaner).Run(f) }

func TestKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 200, passtest.Each(promoted, simplifier.Run), passtest.Each(run, promoted, run))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) { passtest.PreservesGraphs(t, 1500, run) }

func TestCountsKeepMeaning(t *testing.T) {
	ask := func(f *ir.Func) {
		for b := range ir.Block(len(f.Blocks)) {
			if in := f.Inst(f.Terminator(b)); in.Op == ir.OpBr || in.Op == ir.OpCondBr {
				in.Aux = 2 + uint64(b)%3
			}
		}
	}
	passtest.Preserves(t, 150, passtest.Each(promoted, simplifier.Run), passtest.Each(ask, run, promoted))
	passtest.PreservesGraphs(t, 1000, func(f *ir.Func) { ask(f); run(f) })
}

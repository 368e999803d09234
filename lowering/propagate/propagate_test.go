package propagate_test

import (
	"testing"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/propagate"
)

func promoted(f *ir.Func) { new(promote.Promoter).Run(f) }

// noTarget promises nothing.
type noTarget struct{ analysis.Target }

func (noTarget) Integer(*ir.Func, ir.Value, []lattice.Int) (lattice.Int, bool) {
	return lattice.Int{}, false
}

func run(f *ir.Func) { propagate.Run(f, noTarget{}) }

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(run)) }

func TestKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(promoted), passtest.Each(run))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) { passtest.PreservesGraphs(t, 1500, run) }

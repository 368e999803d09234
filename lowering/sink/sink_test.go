package sink_test

import (
	"testing"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/shape"
	"github.com/wavec-dev/wavec/lowering/sink"
)

func run(f *ir.Func) {
	shape.LowerSwitches(f)
	shape.Structure(f)
	(&sink.Sinker{Near: 3}).Run(f, cfg.New(f))
	if err := shape.Check(f); err != nil {
		panic(err)
	}
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(run)) }

func TestKeepsMeaningOnAnyGraph(t *testing.T) { passtest.PreservesGraphs(t, 1500, run) }

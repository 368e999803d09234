package inline_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/controls"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func run(m *ir.Module) {
	var inliner inline.Inliner
	plan := inline.NewPlan(m, func(*ir.Func) bool { return true })
	for _, wave := range plan.Waves {
		for _, f := range wave {
			inliner.Run(plan, f)
		}
	}
	controls.DropUnused(m)
}

func TestGolden(t *testing.T) { passtest.Golden(t, run) }

func TestKeepsMeaning(t *testing.T) { passtest.Preserves(t, 100, run) }

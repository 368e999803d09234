package hoist_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/hoist"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/simplify"
)

var hoister = hoist.Hoister{Spaces: passtest.Spaces, Registers: 12}

func run(f *ir.Func) { hoister.Run(f) }

func prepare(f *ir.Func) {
	var cleaner branches.Cleaner
	cleaner.Rotate(f)
	new(promote.Promoter).Run(f)
	(&simplify.Simplifier{Spaces: passtest.Spaces}).Run(f)
	cleaner.Run(f)
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(run)) }

func TestKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 150, passtest.Each(prepare), passtest.Each(run))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) {
	passtest.PreservesGraphs(t, 1500, run)
}

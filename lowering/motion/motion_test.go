package motion_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/motion"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/simplify"
)

var mover = motion.Mover{Spaces: passtest.Spaces}

func prepare(f *ir.Func) {
	var cleaner branches.Cleaner
	cleaner.Rotate(f)
	new(promote.Promoter).Run(f)
	(&simplify.Simplifier{Spaces: passtest.Spaces}).Run(f)
	cleaner.Run(f)
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(mover.Hoist, mover.Sink)) }

func TestHoistKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 150, passtest.Each(prepare), passtest.Each(mover.Hoist))
}

func TestSinkKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(prepare), passtest.Each(mover.Sink))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) {
	passtest.PreservesGraphs(t, 1500, mover.Hoist, mover.Sink)
}

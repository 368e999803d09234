package branches_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/branches"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/simplify"
)

var simplifier = simplify.Simplifier{Spaces: passtest.Spaces}

var cleaner branches.Cleaner

func promoted(f *ir.Func) { new(promote.Promoter).Run(f) }

func clean(f *ir.Func) { cleaner.Run(f) }

func thread(f *ir.Func) { cleaner.Thread(f) }

func rotate(f *ir.Func) { cleaner.Rotate(f) }

func TestRotateKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(promoted, simplifier.Run), passtest.Each(rotate))
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(thread, rotate, promoted, clean)) }

func TestRunKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(promoted, simplifier.Run), passtest.Each(clean))
}

func TestThreadKeepsMeaning(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(promoted, simplifier.Run), passtest.Each(thread))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) {
	passtest.PreservesGraphs(t, 1500, thread, rotate, promoted, clean)
}

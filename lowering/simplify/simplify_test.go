package simplify

import (
	"testing"

	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func TestGolden(t *testing.T) {
	passtest.Golden(t, passtest.Each((&Simplifier{Spaces: passtest.Spaces}).Run))
}

func TestKeepsMeaningOfPrograms(t *testing.T) {
	passtest.Preserves(t, 200, passtest.Each((&Simplifier{Spaces: passtest.Spaces}).Run))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) { passtest.PreservesGraphs(t, 1500, new(Simplifier).Run) }

package promote_test

import (
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
	"github.com/wavec-dev/wavec/lowering/simplify"
)

var simplifier = simplify.Simplifier{Spaces: passtest.Spaces}

func run(indexed bool) func(*ir.Func) {
	p := promote.Promoter{Indexed: indexed}
	return func(f *ir.Func) { p.Run(f) }
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(run(true), simplifier.Run)) }

func TestKeepsMeaning(t *testing.T) { passtest.Preserves(t, 100, passtest.Each(run(false))) }

func TestKeepsMeaningOfIndexedArrays(t *testing.T) {
	passtest.Preserves(t, 100, passtest.Each(run(true), simplifier.Run))
}

package simplify

import (
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/irtest"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func TestGolden(t *testing.T) {
	passtest.Golden(t, passtest.Each((&Simplifier{Spaces: passtest.Spaces}).Run))
}

func TestKeepsMeaningOfPrograms(t *testing.T) {
	passtest.Preserves(t, 200, passtest.Each((&Simplifier{Spaces: passtest.Spaces}).Run))
}

func TestKeepsMeaningOnAnyGraph(t *testing.T) {
	var s Simplifier
	for seed := range uint64(1500) {
		random := func() *ir.Func {
			f := irtest.Random(rand.New(rand.NewPCG(seed, 0)), []ir.Type{ir.I8, ir.I32, ir.I64}[seed%3], 1+int(seed%20))
			f.Conv = ir.ConvC
			return f
		}
		before, after := random(), random()
		s.Run(after)
		if err := verify.Func(after); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text.FuncString(after))
		}
		x := seed * 0x9e3779b97f4a7c15
		lane := irtest.NewLane(before, 5, x, seed%7)
		for steps := 0; steps < 100 && lane.Block != ir.NoBlock; steps++ {
			lane.Step()
		}
		if lane.Block == ir.NoBlock && !passtest.Run(before, x, seed%7).Allows(passtest.Run(after, x, seed%7)) {
			t.Fatalf("seed %d:\n%s\nbecame\n%s", seed, text.FuncString(before), text.FuncString(after))
		}
	}
}

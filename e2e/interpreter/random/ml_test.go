package random_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// mlTargets take the seeds in turn. Those that ML kernels are mostly written for come twice.
var mlTargets = append([]string{"gfx942", "gfx950", "gfx950", "gfx1100", "gfx1201", "gfx1251"}, tools.AllTargets...)

// eachMLSeed runs test on a sample of the seeds, in parallel, and returns its size.
func eachMLSeed(t *testing.T, stride int, test func(t *testing.T, target string, kernel *differential.Kernel)) int {
	seeds := make([]int, 40*len(mlTargets))
	for i := range seeds {
		seeds[i] = i
	}
	seeds = tools.Sample(seeds, stride)
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			target := mlTargets[seed%len(mlTargets)]
			t.Run(fmt.Sprint(seed, "/", target), func(t *testing.T) {
				t.Parallel()
				test(t, target, &differential.Kernel{IR: randkernel.GenerateML(uint64(seed), target).IR()})
			})
		}
	})
	return len(seeds)
}

func TestML(t *testing.T) { eachMLSeed(t, 5, checkModes) }

// TestMLOnLLVM proves the interpreter's products, buffers and moves across lanes on llc's code.
func TestMLOnLLVM(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	var agreed atomic.Int32
	total := eachMLSeed(t, 14, func(t *testing.T, target string, kernel *differential.Kernel) {
		if llvmAgrees(t, target, kernel) {
			agreed.Add(1)
		}
	})
	t.Logf("llc's code gives the interpreter's result for %d of %d seeds", agreed.Load(), total)
	if least := total * 9 / 10; int(agreed.Load()) < least {
		t.Errorf("want at least %d", least)
	}
}

// Package random_test runs seeded random kernels. The interpreter gives the
// result of each, and both llc's code and wavec's are held to it.
//
// To look into a seed: go run ./e2e/cmd/randkernel -shrink SEED
package random_test

import (
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// eachSeed runs test on a sample of the seeds, in parallel, and returns its
// size. There are enough seeds that llc is right on 500 of them.
func eachSeed(t *testing.T, stride int, test func(*testing.T, int, *differential.Kernel)) int {
	seeds := make([]uint64, 530)
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	seeds = tools.Sample(seeds, stride)
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				test(t, int(seed), &differential.Kernel{IR: randkernel.Generate(seed).IR()})
			})
		}
	})
	return len(seeds)
}

// TestLLVM proves the interpreter on llc's code. LLVM 22 crashes on a few
// kernels and miscompiles a few.
func TestLLVM(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	tools.Each(t, tools.Sample(tools.Generations, len(tools.Generations)), agreeWithLLVM)
}

var narrowing = regexp.MustCompile(`(%\w+) = fptrunc (float|<\d+ x float>) (%\w+)`)

// llvmAgrees tries again with fences, since llc loses the sign of a zero product that it narrows.
func llvmAgrees(t *testing.T, target string, kernel *differential.Kernel) bool {
	fenced := narrowing.ReplaceAll(kernel.IR, []byte("${1}.wide = call $2 @llvm.arithmetic.fence($2 $3)\n$1 = fptrunc $2 ${1}.wide"))
	return slices.ContainsFunc([][]byte{kernel.IR, fenced}, func(ir []byte) bool {
		object, err := tools.LLVMCodeObject(ir, target)
		if err == nil {
			err = kernel.Check(object)
		}
		if err != nil {
			t.Logf("%.300v", err)
		}
		return err == nil
	})
}

func agreeWithLLVM(t *testing.T, target string) {
	var agreed atomic.Int32
	total := eachSeed(t, 10, func(t *testing.T, _ int, kernel *differential.Kernel) {
		if llvmAgrees(t, target, kernel) {
			agreed.Add(1)
		}
	})
	t.Logf("llc's code gives the interpreter's result for %d of %d seeds", agreed.Load(), total)
	if least := total * 500 / 530; int(agreed.Load()) < least {
		t.Errorf("want at least %d", least)
	}
}

package random_test

import (
	"bytes"
	"sync"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestConcurrentCalls compiles and runs shared inputs from many goroutines,
// which must give the bytes of a lone call. .ci/run has the race detector watch.
func TestConcurrentCalls(t *testing.T) {
	var calls sync.WaitGroup
	start := make(chan struct{})
	for seed := range 10 {
		ir, target := randkernel.Generate(uint64(seed)).IR(), tools.Generations[seed%len(tools.Generations)]
		mode := compiler.Modes[seed%len(compiler.Modes)]
		mode.Options.Jobs = 1
		want, err := mode.Compile(ir, target)
		if err != nil {
			t.Fatal(err)
		}
		for _, jobs := range []int{1, 4} {
			mode := mode
			mode.Options.Jobs = jobs
			calls.Go(func() {
				<-start
				if got, err := mode.Compile(ir, target); err != nil || !bytes.Equal(got, want) {
					t.Errorf("seed %d with %d jobs gives other bytes (%v)", seed, jobs, err)
				}
				if err := (&differential.Kernel{IR: ir}).Check(want); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
	}
	close(start)
	calls.Wait()
}

package random_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

func checkModes(t *testing.T, target string, kernel *differential.Kernel) {
	for _, mode := range compiler.Modes {
		object, err := mode.Compile(kernel.IR, target)
		if err == nil {
			err = kernel.Check(object)
		}
		if err != nil {
			t.Errorf("%s %s: %v", target, mode.Name, err)
		}
	}
}

// TestWavec gives the seeds to the targets in turn, or under Full to them all.
func TestWavec(t *testing.T) {
	const stride = 4
	eachSeed(t, stride, func(t *testing.T, seed int, kernel *differential.Kernel) {
		targets := tools.AllTargets
		if !tools.Full() {
			targets = targets[seed/stride%len(targets):][:1]
		}
		tools.Each(t, targets, func(t *testing.T, target string) { checkModes(t, target, kernel) })
	})
}

// TestRelatives gives each of the other processors a few seeds of its own.
func TestRelatives(t *testing.T) {
	seeds, next := 1, uint64(1000)
	if tools.Full() {
		seeds = 20
	}
	tools.Each(t, tools.Relatives(), func(t *testing.T, target string) {
		for range seeds {
			next++
			t.Run(fmt.Sprint(next), func(t *testing.T) {
				checkModes(t, target, &differential.Kernel{IR: randkernel.Generate(next).IR()})
			})
		}
	})
}

// TestRegressions runs shrunken kernels that wavec or llc once got wrong.
func TestRegressions(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.ll")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no kernels: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			ir, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			targets := tools.AllTargets
			if only := randkernel.TargetOf(ir); only != "" {
				targets = []string{only}
			}
			tools.Each(t, targets, func(t *testing.T, target string) { checkModes(t, target, &differential.Kernel{IR: ir}) })
		})
	}
}

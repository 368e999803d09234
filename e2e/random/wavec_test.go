package random_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
)

func checkModes(t *testing.T, kernel *differential.Kernel, target string) {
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

// TestWavec gives the seeds to the targets in turn.
func TestWavec(t *testing.T) {
	eachSeed(t, 4, func(t *testing.T, seed int, kernel *differential.Kernel) {
		checkModes(t, kernel, compiler.Targets[seed%len(compiler.Targets)])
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
			for _, target := range compiler.Targets {
				checkModes(t, &differential.Kernel{IR: ir}, target)
			}
		})
	}
}

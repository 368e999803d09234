package cases_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestCPlusPlus runs the cases that are written in C++, from clang's IR before and after its optimiser.
func TestCPlusPlus(t *testing.T) {
	paths, err := filepath.Glob("testdata/cpp/*.hip")
	tools.Check(t, err)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		tools.Check(t, err)
		for _, level := range []string{"-O0", "-O2", "-Wp,-disable-llvm-passes"} {
			t.Run(filepath.Base(path)+level, func(t *testing.T) {
				bitcode, err := tools.Bitcode(source, "-xhip", "-std=c++17", "-fno-exceptions", "--cuda-device-only", "--no-gpu-bundle-output",
					"--offload-arch="+tools.Primary, "-nogpuinc", "-nogpulib", "-O2", level)
				tools.Check(t, err)
				ir, err := os.ReadFile(bitcode)
				tools.Check(t, err)
				for _, mode := range compiler.Modes {
					program, err := mode.Emulate(ir, tools.Primary)
					tools.Check(t, err)
					checkOutput(t, program, directive(t, source, "out"))
				}
			})
		}
	}
}

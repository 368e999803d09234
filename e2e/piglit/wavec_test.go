package piglit_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestWavec holds wavec's code to every file that llc's code passes.
func TestWavec(t *testing.T) {
	files, failures := load(t)
	tools.Each(t, tools.AllTargets, func(t *testing.T, target string) { runModes(t, target, sample(target, files), failures) })
}

func runModes(t *testing.T, target string, files []*piglit.File, omitted map[string]string) {
	for _, mode := range compiler.Modes {
		t.Run(mode.Name, func(t *testing.T) {
			suite := piglit.Suite{
				Target: target,
				Omits:  omitted,
				Build: func(_ *piglit.File, bitcode []byte) (device.Program, error) {
					return mode.Emulate(bitcode, target)
				},
			}
			suite.Run(t, files)
		})
	}
}

// TestWavecUnoptimised compiles what clang makes at -O0 with debug info, which
// is full of calls, allocas and generic pointers.
func TestWavecUnoptimised(t *testing.T) {
	files, failures := load(t)
	faults, err := piglit.ReadList("testdata/unoptimised_faults.txt", files)
	tools.Check(t, err)
	maps.Copy(faults, failures)
	var plain []*piglit.File
	for _, file := range tools.Sample(files, 12) {
		changed := *file
		changed.BuildOptions = append(slices.Clip(file.BuildOptions), "-O0", "-g")
		plain = append(plain, &changed)
	}
	runModes(t, tools.Primary, plain, faults)
}

package piglit_test

import (
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestOptimiser leaves all the optimising to wavec.
func TestOptimiser(t *testing.T) {
	files, failures := load(t)
	for processor, stride := range map[string]int{"gfx1100": 16, "gfx942": 47} {
		var raw []*piglit.File
		for _, file := range tools.Sample(files, stride) {
			changed := *file
			changed.BuildOptions = slices.Concat(file.BuildOptions, tools.Unoptimised)
			raw = append(raw, &changed)
		}
		t.Run(processor, func(t *testing.T) {
			suite := piglit.Suite{
				Target: processor,
				Omits:  failures,
				Build: func(_ *piglit.File, bitcode []byte) (device.Program, error) {
					return compiler.O2.Emulate(bitcode, processor)
				},
			}
			suite.Run(t, raw)
		})
	}
}

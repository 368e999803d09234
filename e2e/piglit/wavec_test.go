package piglit_test

import (
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
)

// TestWavec holds wavec's code to every file that llc's code passes.
func TestWavec(t *testing.T) {
	files, failures := load(t)
	for _, mode := range compiler.Modes {
		t.Run(mode.Name, func(t *testing.T) {
			suite := piglit.Suite{
				Target: target,
				Omits:  failures,
				Build: func(_ *piglit.File, bitcode []byte) (device.Program, error) {
					return mode.Emulate(bitcode, target)
				},
			}
			suite.Run(t, files)
		})
	}
}

package accum

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir/mirtest"
)

func TestGolden(t *testing.T) {
	mirtest.Pass(t, func(f *mir.Func) error {
		if Run(f); f.Target.SeparatesAGPRs() {
			Copy(f)
		}
		return nil
	})
}

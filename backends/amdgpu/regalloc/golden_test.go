package regalloc

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir/mirtest"
)

func TestGolden(t *testing.T) {
	mirtest.Pass(t, func(f *mir.Func) error {
		a := Allocator{Check: true}
		if err := a.Vector(f); err != nil {
			return err
		}
		return a.Scalar(f)
	})
}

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

func TestSpillerGolden(t *testing.T) {
	mirtest.Golden(t, "testdata/spiller/*.mir", func(t *testing.T, input string) string {
		f, a := mirtest.Parse(t, input), new(Allocator)
		if a.Fits(f) || !a.Spill(f, 0) {
			t.Fatal("nothing was spilled")
		}
		return f.String()
	})
}

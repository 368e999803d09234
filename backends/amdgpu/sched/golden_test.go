package sched

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir/mirtest"
)

func TestGolden(t *testing.T) {
	mirtest.Pass(t, func(f *mir.Func) error {
		new(Scheduler).Run(f, 0, nil)
		return nil
	})
}

package regalloc

import (
	"errors"
	"flag"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
)

var (
	seeds     = flag.Uint64("seeds", 120, "how many random functions to allocate")
	firstSeed = flag.Uint64("first", 0, "the first seed")
)

var targets = []string{"gfx1100", "gfx942", "gfx90a:xnack-", "gfx1030", "gfx1200"}

// allocate runs both banks as the driver does.
func allocate(a *Allocator, build func() *mir.Func) (*mir.Func, error) {
	for a.LaneVGPRs, a.KeepsLimit = 0, false; ; {
		f := build()
		err := a.Vector(f)
		if err == nil {
			err = a.Scalar(f)
		}
		if errors.Is(err, ErrLimitTooLow) {
			a.KeepsLimit = true
			continue
		}
		var shortage *LaneShortage
		if !errors.As(err, &shortage) {
			return f, err
		}
		a.LaneVGPRs = shortage.VGPRs
	}
}

func TestRandomFunctions(t *testing.T) {
	a := &Allocator{Check: true}
	spilled := [2]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		a.live.liveRoom = int(seed % 7 / 5 * (1 + seed%50)) // so that some keep their values in memory
		vgprs, sgprs := []int{24, 24, 48, 256}[seed%4], []int{24, 40, 102}[seed%3]
		build := func() *mir.Func {
			f := randomFunc(seed, targets[seed%5], 3+int(seed%23*(seed%11)))
			f.MaxVGPRs, f.MaxSGPRs = vgprs, sgprs
			return f
		}
		f, err := allocate(a, build)
		if err != nil {
			t.Fatalf("seed %d: %v\n%v\n%v", seed, err, build(), f)
		}
		spilled[0], spilled[1] = spilled[0]+f.Used.SpilledSGPRs, spilled[1]+f.Used.SpilledVGPRs
		if isLeafKernel := f.Frame.Base == none && !f.Frame.HasCalls; isLeafKernel && (f.Used.VGPRs > vgprs || f.Used.SGPRs > sgprs) {
			t.Errorf("seed %d: uses %+v with a budget of %d and %d", seed, f.Used, vgprs, sgprs)
		}
	}
	if spilled[0] == 0 || spilled[1] == 0 {
		t.Errorf("spilled %v: both banks should", spilled)
	}
}

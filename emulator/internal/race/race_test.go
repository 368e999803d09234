package race

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/memory"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
)

// A traced is one byte of an access, for the definition below.
type traced struct {
	group, wave, phase int
	at                 uint64
	writes             bool
}

// isRace is the definition, for workgroups that only have barriers and stores of different values.
func isRace(a, b traced) bool {
	return a.at == b.at && (a.writes || b.writes) && (a.group != b.group || a.wave != b.wave && a.phase == b.phase)
}

// On random traces, the detector reports exactly the first access that the definition puts in a race.
func TestAgainstTheDefinition(t *testing.T) {
	races := 0
	const traces = 4000
	for seed := range uint64(traces) {
		raced, err := checkTrace(rand.New(rand.NewPCG(seed, 1)), seed%2 == 0)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if raced {
			races++
		}
	}
	if races < traces/4 || races > traces*19/20 {
		t.Errorf("%d of %d traces have a race, which tests too little", races, traces)
	}
}

func checkTrace(r *rand.Rand, inLDS bool) (raced bool, err error) {
	const waves, span = 4, 96
	var (
		detector Detector
		shadow   Shadow
		g        Group
		trace    []traced
	)
	bytes, stored := make([]byte, 2*pageSize), make([]simd.Lanes, 4)
	for i := range stored {
		stored[i][0], stored[i][1] = math.MaxUint32, math.MaxUint32 // never what is there
	}
	for group := range 3 {
		if g.Start(uint64(group), waves); inLDS {
			trace = nil
		}
		for phase, step := 0, 0; step < 16; step++ {
			if r.IntN(4) == 0 {
				passBarrier(&g)
				phase++
			}
			size, wave, writes := 1<<r.IntN(5), r.IntN(waves), r.IntN(12) == 0
			at := &simd.Lanes{uint32(pageSize - span/2 + r.IntN(span)&-(1<<r.IntN(5))), uint32(pageSize - span/2 + r.IntN(span)&-size)}
			a := &Access{Access: memory.Access{Lanes: 1 + r.Uint64N(3), Size: size, At: at}, Reads: !writes, Writes: writes}
			if writes {
				a.Regs = stored
			}
			want := false
			for start, end := range a.Ranges() {
				for ; start < end; start++ {
					now := traced{group, wave, phase, start, writes}
					want, trace = want || slices.ContainsFunc(trace, func(earlier traced) bool { return isRace(earlier, now) }), append(trace, now)
				}
			}
			var got *Race
			if thread := &g.Threads[wave]; inLDS {
				got = thread.CheckLDS(a, bytes)
			} else {
				got = detector.Check(&shadow, a, thread.Stamp(a, true), thread, bytes)
			}
			if (got != nil) != want {
				return false, fmt.Errorf("workgroup %d, step %d: got %+v, want a race: %t", group, step, got, want)
			}
			if want {
				return true, nil
			}
		}
	}
	return false, nil
}

func passBarrier(g *Group) {
	for i := range g.Threads {
		g.Threads[i].Signal()
	}
	g.Open()
	for i := range g.Threads {
		g.Threads[i].Pass()
	}
}

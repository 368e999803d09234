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
			got := checkAccess(&detector, &shadow, &g.Threads[wave], a, bytes, inLDS)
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

func checkAccess(d *Detector, s *Shadow, thread *Thread, a *Access, bytes []byte, inLDS bool) *Race {
	if inLDS {
		return thread.CheckLDS(a, bytes)
	}
	return d.Check(s, a, thread.Stamp(a, true), thread, bytes)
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

// wideAccess returns one by many lanes: contiguous, uniform, strided or scattered.
func wideAccess(r *rand.Rand, start int) memory.Access {
	a := memory.Access{Lanes: []uint64{math.MaxUint32, math.MaxUint64, r.Uint64() | 2}[r.IntN(3)], Size: 1 << r.IntN(5), At: new(simd.Lanes)}
	a.Start = uint64(start + r.IntN(3)*a.Size)
	stride, scattered := []int{a.Size, 0, 2 * a.Size}[r.IntN(3)], r.IntN(4) == 0
	for lane := range a.At {
		if a.At[lane] = uint32(lane * stride); scattered {
			a.At[lane] = uint32(r.IntN(64) * a.Size)
		}
	}
	return a
}

// Whole waves mostly keep to their own bytes, and read shared ones, often more than a log holds. Then one strays.
func TestWholeWavesAgainstTheDefinition(t *testing.T) {
	const waves, groups, part, traces = 2, 2, 2200, 150
	races, overflows := 0, 0
	for seed := range uint64(traces) {
		r, inLDS := rand.New(rand.NewPCG(seed, 2)), seed%3 == 0
		var (
			detector Detector
			shadow   Shadow
			g        Group
		)
		seen := map[uint64][]traced{}
		bytes, stored := make([]byte, (waves*groups+1)*part), make([]simd.Lanes, 4)
		for i := range stored {
			stored[i].Fill(math.MaxUint32)
		}
		quiet := []int{0, 10, 2500}[r.IntN(40)/19] // steps that only read
	trace:
		for group := range groups {
			if g.Start(uint64(group), waves); inLDS {
				clear(seen)
			}
			for phase, step := 0, 0; step < quiet+12; step++ {
				if step >= quiet && r.IntN(6) == 0 {
					passBarrier(&g)
					phase++
				}
				wave, writes := r.IntN(waves), step >= quiet && r.IntN(3) == 0
				whose := group*waves + wave
				if step >= quiet && r.IntN(12) == 0 {
					whose = r.IntN(waves*groups + 1)
				} else if !writes && r.IntN(2) == 0 {
					whose = waves * groups
				}
				a := &Access{Access: wideAccess(r, whose*part), Reads: !writes, Writes: writes}
				if writes {
					a.Regs = stored
				}
				if inLDS { // whose accesses start at zero
					simd.Offsets(a.At, a.At, uint32(a.Start), 0, a.Lanes)
					a.Start = 0
				}
				want := false
				for start, end := range a.Ranges() {
					for ; start < end; start++ {
						now := traced{group, wave, phase, start, writes}
						want = want || slices.ContainsFunc(seen[start], func(earlier traced) bool { return isRace(earlier, now) })
						if !slices.Contains(seen[start], now) {
							seen[start] = append(seen[start], now)
						}
					}
				}
				got := checkAccess(&detector, &shadow, &g.Threads[wave], a, bytes, inLDS)
				if (got != nil) != want {
					t.Fatalf("seed %d, workgroup %d, step %d: got %+v, want a race: %t", seed, group, step, got, want)
				}
				if step == quiet-1 && group == 0 && shadow.log.closed {
					overflows++
				}
				if want {
					races++
					break trace
				}
			}
		}
	}
	if races < traces/5 || races > traces*9/10 || overflows == 0 {
		t.Errorf("of %d traces, %d have a race and %d fill the log, which tests too little", traces, races, overflows)
	}
}

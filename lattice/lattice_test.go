package lattice_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/lattice"
)

func checkLaws[T lattice.Element[T]](t *testing.T, bottom T, draw func() T) {
	t.Helper()
	for range 2000 {
		a, b, c := draw(), draw(), draw()
		for law, holds := range map[string]bool{
			"idempotent":     a.Join(a) == a,
			"commutative":    a.Join(b) == b.Join(a),
			"associative":    a.Join(b).Join(c) == a.Join(b.Join(c)),
			"bottom is unit": bottom.Join(a) == a,
			"upper bound":    lattice.Leq(a, a.Join(b)),
		} {
			if !holds {
				t.Fatalf("%T is not %s: %v %v %v", a, law, a, b, c)
			}
		}
	}
}

func drawInterval[N lattice.Number](r *rand.Rand) lattice.Interval[N] {
	return lattice.Interval[N]{Lo: N(r.IntN(20) - 10), Hi: N(r.IntN(20) - 10)}.Meet(lattice.Full[N]())
}

func TestLaws(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	set := func() lattice.Set { return lattice.Set(r.Uint64()) }
	flat := func() lattice.Flat[int] {
		return []lattice.Flat[int]{{}, lattice.Any[int](), lattice.Exactly(0), lattice.Exactly(1)}[r.IntN(4)]
	}
	type pair = lattice.Pair[lattice.Set, lattice.Flat[int]]
	checkLaws(t, false, func() lattice.Bool { return r.IntN(2) == 0 })
	checkLaws(t, 0, set)
	checkLaws(t, lattice.Flat[int]{}, flat)
	checkLaws(t, pair{}, func() pair { return pair{First: set(), Second: flat()} })
	checkLaws(t, lattice.Empty[int64](), func() lattice.Interval[int64] { return drawInterval[int64](r) })
	checkLaws(t, lattice.Empty[uint64](), func() lattice.Interval[uint64] { return drawInterval[uint64](r) })
	checkLaws(t, lattice.NoBits(), func() lattice.KnownBits { return lattice.KnownBits{Zero: r.Uint64(), One: r.Uint64()} })
}

func TestMeetAndWidenOfIntervals(t *testing.T) {
	if full := lattice.Full[int64](); full.Lo != math.MinInt64 || full.Hi != math.MaxInt64 {
		t.Errorf("all of int64 is %v", full)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, b, n := drawInterval[int64](r), drawInterval[int64](r), int64(r.IntN(20)-10)
		if a.Meet(b).Has(n) != (a.Has(n) && b.Has(n)) || a.Join(a.Meet(b)) != a {
			t.Fatalf("%v and %v meet in %v", a, b, a.Meet(b))
		}
		if wide := a.Widen(b, n); !lattice.Leq(a.Join(b), wide) {
			t.Fatalf("%v widens with %v to %v", a, b, wide)
		}
	}
}

// Two paths give a variable the same name but different ranges.
func ExamplePair() {
	type fact = lattice.Pair[lattice.Flat[string], lattice.Interval[int64]]
	left := fact{First: lattice.Exactly("buffer"), Second: lattice.Interval[int64]{Lo: 0, Hi: 3}}
	right := fact{First: lattice.Exactly("buffer"), Second: lattice.Interval[int64]{Lo: 8, Hi: 8}}
	both := left.Join(right)
	name, known := both.First.Value()
	fmt.Println(name, known, both.Second, lattice.Leq(left, both))
	// Output: buffer true {0 8} true
}

func ExampleInterval_Widen() {
	before, after := lattice.Interval[int64]{Lo: 0, Hi: 1}, lattice.Interval[int64]{Lo: 0, Hi: 2}
	fmt.Println(before.Widen(after, 63, 255))
	// Output: {0 63}
}

package dense

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProfileMatchesASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 7, 64, 100, 1001} {
		var p Profile
		row, sum := make([]int32, n), int32(0)
		differences := p.Reset(n)
		for i := range differences {
			differences[i] = random.Int32N(9) - 4
			sum += differences[i]
			row[i] = sum
		}
		for range 500 {
			from := random.IntN(n)
			to, amount := from+1+random.IntN(n-from), random.Int32N(9)-4
			if got, want := p.Max(from, to), slices.Max(row[from:to]); got != want {
				t.Fatalf("the maximum of %v is %d, not %d", row[from:to], want, got)
			}
			p.Add(from, to, amount)
			for i := from; i < to; i++ {
				row[i] += amount
			}
		}
	}
}

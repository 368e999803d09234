package dense

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSetAgreesWithAListOfFlags(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var set Set[int32]
	for round, n := range []int{1, 63, 64, 65, 4095, 4096, 4097, 300_000, 64, 4096} {
		full := round%2 == 1
		flags := slices.Repeat([]bool{full}, n)
		set.Reset(n, full)
		for step := range 200 {
			switch at := r.IntN(len(flags)); step % 3 {
			case 0:
				flags = append(flags, false)
				set.Grow(len(flags))
			case 1:
				flags[at] = true
				set.Add(int32(at))
			default:
				for i := at; i < min(at+step*40, len(flags)); i++ {
					flags[i] = false
					set.Remove(int32(i))
				}
			}
			from := r.IntN(len(flags) + 1)
			want := slices.Index(flags[from:], true)
			if want >= 0 {
				want += from
			}
			if got := set.Next(int32(from)); int(got) != want {
				t.Fatalf("of %d numbers, the next from %d is %d, want %d", len(flags), from, got, want)
			}
		}
	}
}

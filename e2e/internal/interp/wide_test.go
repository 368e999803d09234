package interp

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// The two tables were written apart, so each checks the other where both apply.
func TestWideOpsAgreeWithNarrow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, wide := range wideOps {
		for _, width := range []int{16, 48, 64} {
			ty := typ{bits: width, lanes: 1}
			for range 200 {
				var in [3]uint64
				var naturals [3]*big.Int
				for i := range in {
					in[i] = uint64(int64(random.Uint64())>>random.IntN(64)) & ty.ones()
					if i == 1 {
						in[i] = max(1, in[i]%choose(name == "shl" || name == "lshr" || name == "ashr", uint64(width), ty.ones())) // a divisor or a shift
					}
					naturals[i] = new(big.Int).SetUint64(in[i])
				}
				got := ty.wrap(wide(ty, naturals[0], naturals[1], naturals[2]))[0]
				if want := laneOps[name](ty, in[0], in[1], in[2]) & ty.ones(); got != want {
					t.Fatalf("%s i%d %#x: %#x, want %#x", name, width, in, got, want)
				}
			}
		}
	}
}

package alu

import (
	"fmt"
	"math"
	"testing"
)

func TestByteFloats(t *testing.T) {
	for _, c := range []struct {
		name string
		fnuz bool
		want string
	}{
		{"fp8", true, "[0.0009765625 1 176 192 224 240 NaN -1.5]"},
		{"bf8", true, "[7.62939453125e-06 1 28672 32768 49152 57344 NaN -2]"},
		{"fp8", false, "[0.001953125 2 352 384 448 NaN -0 -3]"},
		{"bf8", false, "[1.52587890625e-05 2 57344 +Inf NaN NaN -0 -4]"},
	} {
		var got []float64
		for _, bits := range []uint8{0x01, 0x40, 0x7b, 0x7c, 0x7e, 0x7f, 0x80, 0xc4} {
			got = append(got, ByteFormatOf(c.name, c.fnuz).Widen(bits))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s, FNUZ %v: %v, want %s", c.name, c.fnuz, got, c.want)
		}
	}
}

// Each number comes back, and a point between two goes to the nearer, or the even one.
func TestNarrowingToBytes(t *testing.T) {
	for _, fnuz := range []bool{true, false} {
		for _, name := range []string{"fp8", "bf8"} {
			f := ByteFormatOf(name, fnuz)
			for bits := range f.largest {
				low, high := f.Widen(bits), f.Widen(bits+1)
				for x, want := range map[float64]uint8{low: bits, (3*low + high) / 4: bits, (low + high) / 2: bits + bits&1, -high: (bits + 1) | 0x80} {
					if got := f.Narrow(x, false); got != want {
						t.Errorf("%s, FNUZ %v: %v gives %#x, want %#x", name, fnuz, x, got, want)
					}
				}
			}
			for _, x := range []float64{2 * f.Widen(f.largest), math.Inf(1)} {
				if got := f.Widen(f.Narrow(x, false)); f.Narrow(x, true) != f.largest || math.IsInf(got, 1) != f.hasInfinity || math.IsNaN(got) == f.hasInfinity {
					t.Errorf("%s, FNUZ %v: %v gives %v, or saturates to %#x", name, fnuz, x, got, f.Narrow(x, true))
				}
			}
			if got := f.Widen(f.Narrow(math.NaN(), true)); !math.IsNaN(got) {
				t.Errorf("%s, FNUZ %v: NaN gives %v", name, fnuz, got)
			}
		}
	}
}

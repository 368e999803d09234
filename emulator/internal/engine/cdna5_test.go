package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A factor is A or B as section 7.12 of the CDNA 5 manual lays it out: a row's
// or a column's two lanes have runs of consecutive k's in turn.
type factor struct {
	format string
	run    int
}

func (f factor) locate(index, k int) (lane uint, item int) {
	return uint(k/f.run%2*rowSize + index%rowSize), k/f.run/2*f.run + k%f.run
}

// A is in v0 on, B in v16 on, C and D in v32 on, and indices or scales in v48 on.
func TestCDNA5Products(t *testing.T) {
	const smallFloats = "f32_16x16x128_f8f6f4 v[32:39], "
	for _, c := range []struct {
		text        string
		rows, depth int
		a, b        factor
		result      string
		scaled      int    // k's that share a scale
		scaleLanes  [2]int // the first, of A's and of B's
	}{
		{"v_wmma_f32_16x16x4_f32 v[32:39], v[0:1], v[16:17], v[32:39]", 16, 4, factor{"f32", 2}, factor{"f32", 2}, "f32", 0, [2]int{}},
		{"v_wmma_f32_16x16x32_bf16 v[32:39], v[0:7], v[16:23], v[32:39]", 16, 32, factor{"bf16", 8}, factor{"bf16", 8}, "f32", 0, [2]int{}},
		{"v_wmma_f16_16x16x32_f16 v[32:35], v[0:7], v[16:23], v[32:35]", 16, 32, factor{"f16", 8}, factor{"f16", 8}, "f16", 0, [2]int{}},
		{"v_wmma_f16_16x16x128_fp8_bf8 v[32:35], v[0:15], v[16:31], v[32:35]", 16, 128, factor{"fp8", 8}, factor{"bf8", 8}, "f16", 0, [2]int{}},
		{"v_wmma_" + smallFloats + "v[0:15], v[16:27], v[32:39] matrix_b_fmt:MATRIX_FMT_BF6", 16, 128, factor{"fp8", 16}, factor{"bf6", 32}, "f32", 0, [2]int{}},
		{"v_wmma_scale_" + smallFloats + "v[0:7], v[16:31], v[32:39], v48, v50 matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_BF8 matrix_b_scale:MATRIX_SCALE_ROW1",
			16, 128, factor{"fp4", 32}, factor{"bf8", 16}, "f32", 32, [2]int{0, 16}},
		{"v_wmma_scale16_" + smallFloats + "v[0:11], v[16:31], v[32:39], v[48:49], v[50:51] matrix_a_fmt:MATRIX_FMT_FP6 matrix_a_scale:MATRIX_SCALE_ROW1",
			16, 128, factor{"fp6", 32}, factor{"fp8", 16}, "f32", 16, [2]int{16, 0}},
		{"v_wmma_scale_f32_32x16x128_f4 v[32:47], v[0:15], v[16:23], v[32:47], v48, v50", 32, 128, factor{"fp4", 32}, factor{"fp4", 32}, "f32", 32, [2]int{}},
		{"v_swmmac_f32_16x16x64_f16 v[32:39], v[0:7], v[16:31], v48", 16, 64, factor{"f16", 8}, factor{"f16", 16}, "f32", 0, [2]int{}},
		{"v_swmmac_f32_16x16x128_bf8_fp8 v[32:39], v[0:7], v[16:31], v[48:49]", 16, 128, factor{"bf8", 8}, factor{"fp8", 16}, "f32", 0, [2]int{}},
	} {
		w, r := newBareWave(t, "gfx1250", ""), rand.New(rand.NewPCG(1, 2))
		in, _, err := isa.ParseSymbolic(w.arch, c.text)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		isSparse := in.Op.Is(isa.Tied)
		// draw puts a number that every format has, and whose sums are exact, in an item.
		draw := func(reg int, format string, lane uint, item int) float64 {
			e, x := w.elementNamed(format), float64(r.IntN(5)-2)
			setField(w.v[reg:], lane, item*e.bits(), e.bits(), conversion{}.narrow(w.wave, e, x, 0))
			return x
		}
		var a, b [32][128]float64
		for n := range c.rows * c.depth {
			i, k := n/c.depth, n%c.depth
			if lane, item := c.b.locate(i, k); i < rowSize {
				b[i][k] = draw(16, c.b.format, lane, item)
			}
			if lane, item := c.a.locate(i, k); !isSparse {
				a[i][k] = draw(i/rowSize*8, c.a.format, lane, item)
			} else if k < c.depth/2 { // of a pair, the first lies in the first half of four k's
				index := k%2*2 + r.IntN(2)
				setField(w.v[48:], lane, 2*item, 2, uint32(index))
				a[i][k/2*4+index] = draw(0, c.a.format, lane, item)
			}
		}
		for src, factor := range []*[32][128]float64{&a, &b} {
			for n := 0; c.scaled > 0 && n < choose(src == 0, c.rows, rowSize)*c.depth; n += c.scaled {
				i, first, exponent := n/c.depth, n%c.depth, r.IntN(4)
				setField(w.v[48+2*src:], uint(c.scaleLanes[src]+i), first/c.scaled*8, 8, uint32(127+exponent))
				for k := range c.scaled {
					factor[i][first+k] = math.Ldexp(factor[i][first+k], exponent)
				}
			}
		}
		placeOf := func(n int) (lane uint, item int) { return uint(n/128%2*rowSize + n%16), n/256*8 + n/16%8 }
		want := make([]float64, c.rows*rowSize)
		for n := range want {
			lane, item := placeOf(n)
			want[n] = draw(32, c.result, lane, item)
			for k := range c.depth {
				want[n] += a[n/16][k] * b[n%16][k]
			}
		}
		if err := w.try(in); err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		for n, sum := range want {
			e := w.elementNamed(c.result)
			if lane, item := placeOf(n); e.widen(w.field(in.Dst[0], lane, item*e.bits(), e.bits())) != sum {
				t.Errorf("%s: D[%d][%d] is not %v", c.text, n/16, n%16, sum)
				break
			}
		}
	}
}

package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
)

// The expected values are worked out from the formats' definitions. v8 on starts as 0xaaaaaaaa.
func TestSmallFloatConversions(t *testing.T) {
	const one, two, half = 0x3f800000, 0x40000000, 0x3f000000
	for _, c := range []struct {
		processor, text string
		v1, v2          uint32
		want            []uint32
	}{
		{"gfx942", "v_cvt_f32_fp8_sdwa v8, v1 src0_sel:BYTE_1", 0x3800, 0, []uint32{half}},
		{"gfx1200", "s_mov_b32 s8, 0x3800; v_cvt_f32_fp8_e64 v8, s8 byte_sel:1", 0, 0, []uint32{one}},
		{"gfx1200", "v_cvt_f32_bf8_e64 v8, v1 byte_sel:2", 0x400000, 0, []uint32{two}},
		{"gfx942", "v_cvt_pk_f32_fp8_sdwa v[8:9], v1 src0_sel:WORD_1", 0x48400000, 0, []uint32{one, two}},
		{"gfx950", "v_cvt_scalef32_pk_f32_fp8 v[8:9], v1, 2.0 op_sel:[1,0,0]", 0x38300000, 0, []uint32{one, two}},
		{"gfx950", "v_cvt_scalef32_f16_bf8 v8, v1, v2 op_sel:[0,1,1]", 0x3c0000, 0x40400000, []uint32{0x4000aaaa}}, // only 3's exponent counts
		{"gfx950", "v_cvt_scalef32_pk_bf16_fp4 v8, v1, 1.0 op_sel:[1,0,0]", 0xf100, 0, []uint32{0xc0c03f00}},
		{"gfx950", "v_cvt_scalef32_pk_fp8_f32 v8, v1, v2, 2.0 op_sel:[0,0,0,1]", one, two, []uint32{0x3830aaaa}},
		{"gfx950", "v_cvt_scalef32_pk_fp4_f32 v8, v1, -v2, 1.0 op_sel:[0,0,1,0]", 0x40200000, 0x42000000, []uint32{0xaaaaf4aa}}, // a tie; saturation
		{"gfx950", "v_cvt_sr_fp8_f32 v8, v1, v2 op_sel:[0,0,0,1]", 0x3f840000, 0xbfffffff, []uint32{0xaa38aaaa}},                // a quarter above 1
		{"gfx950", "v_cvt_sr_fp8_f32 v8, v1, v2", 0x3f840000, 0xc0000000, []uint32{0xaaaaaa39}},
		{"gfx950", "v_cvt_sr_bf16_f32 v8, v1, v2 op_sel:[0,0,1]", 0xbf808000, 0x80000000, []uint32{0xbf81aaaa}},
		{"gfx950", "v_cvt_sr_f16_f32 v8, v1, v2", 0x3f801000, 0x7fffffff, []uint32{0xaaaa3c00}},
		{"gfx1250", "v_cvt_f16_fp8_e64 v8, v1 byte_sel:2", 0x440000, 0, []uint32{0xaaaa4200}},
		{"gfx1250", "v_cvt_pk_f16_bf8 v8, v1", 0xc03c, 0, []uint32{0xc0003c00}},
		{"gfx1250", "v_cvt_pk_fp8_f16 v8, v1 op_sel:[0,1]", 0x42003c00, 0, []uint32{0x4438aaaa}},
		{"gfx1250", "v_cvt_sr_fp8_f16 v8, v1, v2 byte_sel:1", 0x3c20, 0xc0000000, []uint32{0xaaaa39aa}},
		{"gfx1250", "v_cvt_sr_pk_bf16_f32 v8, v1, v1, v2", 0x3f808000, 0x80007fff, []uint32{0x3f813f80}}, // each has half of the seed
		{"gfx1250", "v_cvt_f32_fp8_e64 v8, v1 clamp", 0xfe, 0, []uint32{0x47e00000}},                     // E5M3's largest, 114688
		{"gfx1250", "v_cvt_pk_fp8_f32 v8, v1, v2 clamp", one, 0x47e00000, []uint32{0xaaaafe78}},
		{"gfx1250", "v_cvt_scale_pk8_f16_fp4 v[8:11], v1, v2 scale_sel:2", 0xf0000032, 128 << 16, []uint32{0x42004000, 0, 0, 0xca000000}},
		{"gfx1250", "v_cvt_scale_pk8_f16_fp8 v[8:11], v[2:3], v1 scale_sel:4", 126 << 8, 0x4038, []uint32{0x3c003800, 0, 0, 0}},
		{"gfx1250", "v_cvt_scalef32_pk8_fp4_f16 v8, v[2:5], 2.0", 0, 0xca004000, []uint32{0xf2}},
		{"gfx1250", "v_sat_pk4_i4_i8 v8, v1", 0x80fe0509, 0, []uint32{0xaaaa8e57}},
		{"gfx1250", "v_sat_pk4_u4_u8 v8, v1", 0x80100f09, 0, []uint32{0xaaaafff9}},
		{"gfx1250", "v_perm_pk16_b4_u4 v[8:9], v1, 5, v[2:3]", 0xa0000007, 0x1f8, []uint32{0x555550a7, 0x55555555}},
		{"gfx1200", "v_dot4_f32_fp8_bf8 v8, v1, v2, 1.0", 0x38404400, 0x3c3cc040, []uint32{0xc0000000}}, // 1 + 0 - 6 + 2 + 1
		{"gfx1100", "v_mov_b32 v3, 0; v_mqsad_u32_u8 v[8:11], v[2:3], v1, v[12:15]", 0x0100, 0x04030201, []uint32{1, 2, 3, 1}},
	} {
		w := newBareWave(t, c.processor, c.text)
		for reg := range 32 {
			fill(w.v[reg][:], choose[uint32](reg >= 8 && reg < 12, 0xaaaaaaaa, 0))
		}
		fill(w.v[1][:], c.v1)
		fill(w.v[2][:], c.v2)
		w.run()
		for i, want := range c.want {
			if got := w.v[8+i][5]; got != want {
				t.Errorf("%s: %s: v%d is %#x, want %#x", c.processor, c.text, 8+i, got, want)
			}
		}
	}
}

// Every six-bit float comes back from a half, though the fields straddle registers.
func TestSixBitRoundTrip(t *testing.T) {
	for _, name := range []string{"fp6", "bf6"} {
		w := newBareWave(t, "gfx950", "v_cvt_scalef32_pk32_f16_"+name+" v[16:31], v[2:7], 4.0; v_cvt_scalef32_pk32_"+name+"_f16 v[8:13], v[16:31], 4.0")
		r := rand.New(rand.NewPCG(1, 2))
		randomise(r, w.v[2:8], math.MaxUint32)
		w.v[2][0], w.v[3][0] = 3<<30, 0xf // number 5 is the least, -7.5 or -28
		w.run()
		if got, want := alu.Half.Widen(uint64(w.v[18][0]>>16)), choose(name == "fp6", -30.0, -112.0); got != want || !slices.Equal(w.v[2:8], w.v[8:14]) {
			t.Errorf("%s: the least is %v, want %v; or a number changed", name, got, want)
		}
	}
}

func randomise(r *rand.Rand, regs []lanes, mask uint32) {
	for i := range regs {
		for lane := range regs[i] {
			regs[i][lane] = r.Uint32() & mask
		}
	}
}

// A location is the group of 16 lanes and the item in which an operand has a k.
type location func(k int) (group, item int)

// The layouts are those of AMD's manuals and of its matrix instruction calculator.
func TestSparseLayouts(t *testing.T) {
	runs := func(n int) location { return func(k int) (int, int) { return k / n, k % n } }
	rdna64 := func(n int) location { return func(k int) (int, int) { return k/n%2*2 + k/n/2, k % n } }
	for _, c := range []struct {
		processor, text  string
		depth, bits, set int
		a, b             location // a's item counts the dropped ones too
		rowsInLane       int
	}{
		{"gfx942", "v_smfmac_i32_16x16x64_i8 v[24:27], v[2:3], v[8:11], v1 abid:1", 64, 8, 16, runs(16), runs(16), 4},
		{"gfx942", "v_smfmac_i32_16x16x64_i8 v[24:27], v[2:3], v[8:11], v1 cbsz:1 abid:1", 64, 8, 0, runs(16), runs(16), 4},
		{"gfx950", "v_smfmac_i32_16x16x128_i8 v[24:27], v[2:5], v[8:15], v1", 128, 8, 0, runs(32), func(k int) (int, int) { return k / 16 % 4, k/64*16 + k%16 }, 4},
		{"gfx1200", "v_swmmac_i32_16x16x32_iu8 v[24:31], v[2:3], v[8:11], v1 index_key:1", 32, 8, 16, runs(16), runs(16), 8},
		{"gfx1200", "v_swmmac_i32_16x16x64_iu4 v[24:31], v[2:3], v[8:11], v1", 64, 4, 0, runs(32), runs(32), 8},
		{"gfx1200/64", "v_swmmac_i32_16x16x32_iu8 v[24:27], v2, v[8:9], v1 index_key:3", 32, 8, 24, rdna64(8), rdna64(8), 0},
		{"gfx1200/64", "v_swmmac_i32_16x16x32_iu4 v[24:27], v2, v8, v1 index_key:1", 32, 4, 16, runs(16), rdna64(8), 0},
	} {
		w, r := newBareWave(t, c.processor, c.text), rand.New(rand.NewPCG(1, 2))
		randomise(r, w.v[2:32], 0x77777777)
		for lane := range maxLanes {
			for range 8 {
				w.v[1][lane] = w.v[1][lane]<<4 | [...]uint32{0x4, 0x8, 0xc, 0x9, 0xd, 0xe}[r.IntN(6)]
			}
		}
		item := func(reg, lane, n int) uint32 {
			return w.v[reg+n*c.bits/32][lane] >> (n * c.bits % 32) & (1<<c.bits - 1)
		}
		want := slices.Clone(w.v[24:32])
		for n := range 16 * 16 * c.depth {
			i, j, k := n%16, n/16%16, n/256
			group, at := i/4%2*2+i/8, i%4
			if c.rowsInLane != 0 {
				group, at = i/c.rowsInLane, i%c.rowsInLane
			}
			aGroup, aItem := c.a(k)
			bGroup, bItem := c.b(k)
			for kept := aItem / 4 * 2; kept < aItem/4*2+2; kept++ {
				if int(w.v[1][16*aGroup+i]>>(c.set+2*kept)&3) == k%4 {
					want[at][16*group+j] += item(2, 16*aGroup+i, kept) * item(8, 16*bGroup+j, bItem)
				}
			}
		}
		if w.run(); !slices.Equal(w.v[24:32], want) {
			t.Errorf("%s: %s gives another product", c.processor, c.text)
		}
	}
}

// One number of A, in FP8, meets one of B, in FP4, at k = 70. Each has the scale of its third block.
func TestScaledLayout(t *testing.T) {
	w := newBareWave(t, "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[24:27], v[8:15], v[16:19], 0, v1, v2 op_sel:[1,0,0] op_sel_hi:[0,1,0] blgp:4")
	clear(w.v[1:32])
	const i, j = 6, 9
	w.v[8+5][i] = 0x44 << 16       // 3, as item 22 of the first group
	w.v[16][32+j] = 0x3 << 24      // 1.5, as item 6 of the third
	w.v[1][32+i] = (127 + 3) << 8  // times 8
	w.v[2][32+j] = (127 - 1) << 16 // and a half
	w.run()
	var want [4]lanes
	want[i%4][16*(i/4)+j] = math.Float32bits(18)
	if !slices.Equal(w.v[24:28], want[:]) {
		t.Errorf("the product is %x", w.v[24:28])
	}
}

package tighten

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
)

func TestDropRepeats(t *testing.T) {
	const move = "s_mov_b32 s4, s2"
	for between, dropped := range map[string]int{
		"v_mov_b32 v0, s4":                 1,
		"s_mov_b32 s5, 7; s_mov_b32 s5, 7": 2,
		"s_mov_b32 s5, 7; s_mov_b32 s5, 8": 1,
		"s_mov_b32 s4, s3":                 0,
		"s_add_i32 s2, s2, 1":              0,
		"s_load_b64 s[2:3], s[0:1], 0x0":   0,
		"v_cmp_eq_u32_e64 s4, v0, v1":      0,
		"s_swappc_b64 s[30:31], s[8:9]":    0,
		"next:":                            0,
	} {
		f := listingtest.Parse(t, listingtest.Target(t, "gfx1100"), true, listingtest.Lines(move+";"+between+";"+move+"; s_endpgm"))
		DropRepeats(f)
		left := 0
		for _, b := range f.Blocks {
			left += len(b.Insts)
		}
		if got := f.Made() - left; got != dropped {
			t.Errorf("around %q: %d moves are dropped, want %d", between, got, dropped)
		}
	}
}

package tighten

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing/listingtest"
)

func TestHoistM0(t *testing.T) {
	for before, want := range map[string]bool{
		"v_lshlrev_b32 v2, 1, v3":           true,
		"s_add_i32 s5, s4, 1":               true,
		"s_add_i32 s4, s5, 1":               false,
		"v_readfirstlane_b32 s4, v0":        false,
		"s_add_i32 s5, m0, 1":               false,
		"global_load_lds_dword v[4:5], off": false,
	} {
		const load = "; s_mov_b32 m0, s4; global_load_lds_dword v[2:3], off; s_endpgm"
		f := listingtest.Parse(t, listingtest.Target(t, "gfx950"), true, listingtest.Lines(before+load))
		HoistM0(f)
		if got := f.Blocks[0].Insts[0].Is(listing.WritesM0); got != want {
			t.Errorf("after %q: hoisted is %t, want %t", before, got, want)
		}
	}
}

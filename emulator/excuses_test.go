package emulator

import (
	"errors"
	"testing"
)

// A race with a word that a load fetches is excused only if nothing reads that word's register.
func TestWidenedLoads(t *testing.T) {
	const (
		// Each wave loads two words, and the second wave then stores to the second.
		race = "global_load_b64 v[2:3], v1, s[4:5]; s_wait_loadcnt 0;"
		end  = "; s_set_vgpr_msb 0; v_readfirstlane_b32 s8, v0; s_cmp_eq_u32 s8, 32; s_cbranch_scc0 end;" +
			"v_mov_b32 v4, 7; v_mov_b32 v1, 0; global_store_b32 v1, v4, s[4:5] offset:4; end:"
		some, all = "s_mov_b32 exec_lo, 1;", "s_mov_b32 exec_lo, -1;"
		write     = "v_mov_b32 v3, 0;"
		read      = "v_mov_b32 v5, v3;"
	)
	for name, c := range map[string]struct {
		text  string
		vgprs int
		races bool
	}{
		"unread":                          {race, 32, false},
		"read":                            {race + read, 32, true},
		"overwritten":                     {race + write + some + all + read, 32, false},
		"reused within a branch":          {race + some + write + read + all, 32, false},
		"overwritten after a branch":      {race + "s_or_b32 exec_lo, exec_lo, -1;" + write + some + read + all, 32, false},
		"overwritten in some lanes":       {race + some + write + all + read, 32, true},
		"overwritten where DPP has lanes": {race + "v_mov_b32_dpp v3, v0 row_shr:1 row_mask:0xf bank_mask:0xf;" + read, 32, true},
		"half overwritten":                {race + "v_add_f16 v3.l, v0.l, v0.l;" + read, 32, true},
		"read in another bank":            {"s_set_vgpr_msb 64;" + race + "s_set_vgpr_msb 1;" + read, 512, true},
	} {
		object, l := assemble(t, "gfx1250", "v_mov_b32 v1, 0;"+c.text+end), oneGroup(64)
		object.Kernels[0].Descriptor.SetRegisters(object.Target.Gen, 40, c.vgprs, 0)
		l.Races = true
		if _, _, err := execute(t, object, l); errors.Is(err, ErrRace) != c.races || !c.races && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

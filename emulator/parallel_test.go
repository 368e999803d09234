package emulator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// busy takes long enough for workgroups to be worth running ahead. s2 is the workgroup's number.
const busy = "s_movk_i32 s9, 3000; again:; s_sub_u32 s9, s9, 1; s_cbranch_scc0 again; v_lshlrev_b32 v2, 2, s2; v_mov_b32 v3, 0;"

// Whatever workgroups do, any number of workers gives the memory, the statistics and the fault of one.
func TestWorkersChangeNothing(t *testing.T) {
	const (
		load  = "global_load_b32 v1, v2, s[4:5];"
		wait  = "s_waitcnt vmcnt(0); v_add3_u32 v1, v1, s2, 1;"
		store = "global_store_b32 v2, v1, s[4:5]"
	)
	for name, c := range map[string]struct{ text, fault string }{
		"each has its own word":      {load + wait + store, ""},
		"each reads its own store":   {load + wait + store + ";" + load + wait + store, ""},
		"garbage is the same":        {"v_add_nc_u32 v1, v20, s20;" + store, ""},
		"each reads the last's word": {load + wait + store + " offset:4", "read at offset 4 of argument 0"},
		"the last store wins":        {"v_mov_b32 v1, s2; global_store_b32 v3, v1, s[4:5]", "write at offset 0"},
		"tickets come in order":      {"v_mov_b32 v1, 1; global_atomic_add_u32 v1, v3, v1, s[4:5] offset:1000 glc;" + wait + store, ""},
		"the clock runs on":          {"s_sendmsg_rtn_b32 s8, sendmsg(MSG_RTN_GET_REALTIME); s_waitcnt 0; v_mov_b32 v1, s8;" + store, ""},
		"the first fault counts":     {"v_lshlrev_b32 v2, 5, s2; v_mov_b32 v1, 1;" + store, "workgroup (32,0,0)"},
		"a stale scalar load":        {"s_load_b32 s8, s[4:5], 80; s_waitcnt 0; v_mov_b32 v1, 1;" + store, "offset 80"},
		"the step limit":             {"s_cmp_eq_u32 s2, 50; spin:; s_cbranch_scc1 spin", "workgroup (50,0,0)"},
	} {
		object := assemble(t, "gfx1100", busy+c.text)
		for _, races := range []bool{false, true} {
			l := Launch{Grid: [3]uint32{60}, MaxSteps: 500_000, Races: races, Workers: 1}
			want, wantStats, wantErr := execute(t, object, l)
			if races && ((wantErr == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(wantErr), c.fault)) {
				t.Errorf("%s: got %v, want %q", name, wantErr, c.fault)
			}
			for _, l.Workers = range []int{2, 5} {
				got, stats, err := execute(t, object, l)
				if !slices.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || stats != wantStats && !errors.Is(err, ErrRace) {
					t.Errorf("%s, with %d workers: got %d, %v\n%v\nwant %d, %v\n%v", name, l.Workers, got[:8], err, stats, want[:8], wantErr, wantStats)
				}
			}
		}
	}
}

func TestWorkgroupsThatWaitForLaterOnes(t *testing.T) {
	object := assemble(t, "gfx1100", busy+`v_mov_b32 v4, 1; global_atomic_add_u32 v3, v4, s[4:5]
		spin:; global_load_b32 v1, v3, s[4:5] glc; s_waitcnt 0; v_cmp_gt_u32 vcc_lo, 12, v1; s_cbranch_vccnz spin`)
	if words, _, err := execute(t, object, Launch{Grid: [3]uint32{12}, Races: true, Workers: 4}); err != nil || words[0] != 12 {
		t.Errorf("got %d, %v", words[0], err)
	}
}

// Between a split barrier's signal and its wait, a wave is not yet ordered after the others, nor before them.
func TestSplitBarrier(t *testing.T) {
	const store, load = "ds_store_b8 v0, v0;", "v_xor_b32 v2, 63, v0; ds_load_u8 v1, v2; s_wait_dscnt 0;"
	const signal, wait = "s_barrier_signal -1;", "s_barrier_wait -1;"
	for text, races := range map[string]bool{
		store + signal + wait + load:                         false,
		store + signal + load + wait:                         true,
		signal + store + wait + load:                         true,
		signal + store + wait + signal + wait + load:         false,
		store + signal + wait + signal + load + wait + store: true,
	} {
		l := oneGroup(64)
		l.Races = true
		if _, _, err := execute(t, assemble(t, "gfx1200", text), l); errors.Is(err, ErrRace) != races || !races && err != nil {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// Outside OpenCL, lanes may end before a barrier, but not skip one and reach the next.
func TestLanesThatMissABarrier(t *testing.T) {
	for text, want := range map[string]error{
		"s_mov_b32 exec_lo, 1; s_barrier; s_barrier":                        nil,
		"s_mov_b32 exec_lo, 1; s_barrier; s_mov_b32 exec_lo, -1; s_barrier": ErrDivergentBarrier,
	} {
		l := oneGroup(64)
		l.Races = true
		if _, _, err := execute(t, assemble(t, "gfx1100", text), l); !errors.Is(err, want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

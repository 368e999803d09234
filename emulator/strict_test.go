package emulator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// Each rule has a program that breaks it and, with an empty fault, a near miss.
func TestFaults(t *testing.T) {
	const (
		loads   = "v_mov_b32 v9, 0; global_load_b32 v1, v9, s[4:5]; global_load_b32 v2, v9, s[4:5];"
		ds      = "v_mov_b32 v9, 0; ds_load_b32 v1, v9;"
		scalars = "s_load_b32 s8, s[4:5], 0; s_load_b32 s9, s[4:5], 4;"
		flat    = "v_mov_b32 v8, s4; v_mov_b32 v9, s5; flat_load_b32 v1, v[8:9]; flat_load_b32 v2, v[8:9];"
		shared  = "s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v8, 0; v_mov_b32 v9, s9;"
		private = "s_mov_b64 s[8:9], src_private_base; v_mov_b32 v8, 0; v_mov_b32 v9, s9;"
		store   = "v_mov_b32 v9, 0; global_store_b8 v9, v9, s[4:5] offset:7;"
		use     = ";v_mov_b32 v3, v1"
	)
	for _, c := range []struct{ processor, text, fault string }{
		{"gfx1100", loads + use, "missing wait: v1 is read"},
		{"gfx1100", loads + "s_waitcnt vmcnt(1)" + use, ""},
		{"gfx1100", loads + "s_waitcnt vmcnt(2)" + use, "missing wait"},
		{"gfx1100", loads + "s_waitcnt lgkmcnt(0)" + use, "missing wait"},
		{"gfx1100", loads + "s_waitcnt vmcnt(1); v_mov_b32 v2, 0", "missing wait: v2 is overwritten"},
		{"gfx1100", loads + "global_load_b32 v1, v9, s[4:5]", ""},
		{"gfx1200", loads + "global_load_b32 v1, v9, s[4:5]", "missing wait"},
		{"gfx1100", loads + "ds_load_b32 v1, v9", "missing wait"},
		{"gfx1100", loads + store + "s_waitcnt vmcnt(2)" + use, "missing wait"},
		{"gfx90a", loads + store + "s_waitcnt vmcnt(2)" + use, ""},
		{"gfx1200", loads + "s_wait_loadcnt 1" + use, ""},
		{"gfx1200", loads + "s_wait_loadcnt_dscnt 0x200" + use, "missing wait"},
		{"gfx1100", ds + "ds_store_b32 v9, v9; s_waitcnt lgkmcnt(1)" + use, ""},
		{"gfx1100", ds + scalars + "s_waitcnt lgkmcnt(1)" + use, "missing wait"},
		{"gfx1100", scalars + "s_waitcnt lgkmcnt(1); s_mov_b32 s10, s8", "missing wait: s8"},
		{"gfx1200", scalars + "s_wait_dscnt 0; s_mov_b32 s10, s8", "missing wait"},
		{"gfx1100", "s_load_b32 vcc_lo, s[4:5], 0; s_cbranch_vccz 0", "missing wait: vcc"},
		{"gfx1100", flat + "s_waitcnt vmcnt(1) lgkmcnt(1)" + use, ""},
		{"gfx942", flat + "s_waitcnt vmcnt(1) lgkmcnt(1)" + use, "missing wait"},
		{"gfx1100", shared + "flat_load_b32 v1, v[8:9]; s_waitcnt vmcnt(0)" + use, "missing wait"},
		{"gfx90a", "v_mov_b32 v9, 0; ds_read_b32 a3, v9; v_accvgpr_read_b32 v1, a3", "missing wait: a3"},

		{"gfx1100", "v_mov_b32 v9, 1020; global_load_b32 v1, v9, s[4:5]", ""},
		{"gfx1100", "v_mov_b32 v9, 1021; global_load_b32 v1, v9, s[4:5]", "load of 4 bytes at offset 1021 of buffer 0"},
		{"gfx1100", "v_mov_b32 v9, 0; global_store_b8 v9, v9, s[4:5] offset:-1", "at offset -1"},
		{"gfx1100", "v_mov_b32 v9, -4; global_load_b32 v1, v9, s[4:5] offset:4", "out of bounds"},
		{"gfx1100", "s_add_u32 s4, s4, 1000; s_load_b32 s8, s[4:5], 0", "out of bounds"}, // a lost carry
		{"gfx1100", "v_mov_b32 v8, 0; v_mov_b32 v9, 0; global_load_b32 v1, v[8:9], off", "address 0x0 is in no buffer"},
		{"gfx1100", "v_mov_b32 v9, 0; global_store_b32 v9, v9, s[0:1]", "read-only"},
		{"gfx1100", "v_mov_b32 v9, 2; global_atomic_add_u32 v9, v9, s[4:5]", "misaligned atomic"},
		{"gfx1100", store + "s_load_b32 s8, s[4:5], 0", ""},
		{"gfx1100", store + "s_load_b32 s8, s[4:5], 4", "offset 7 of buffer 0, which this dispatch wrote"},
		{"gfx1100", "v_mov_b32 v9, -4; ds_load_b32 v1, v9 offset:256", ""},
		{"gfx1100", "v_mov_b32 v9, 0; ds_load_b32 v1, v9 offset:256", "of LDS, which has 256"},
		{"gfx1100", "scratch_load_b32 v1, off, off offset:60", ""},
		{"gfx1100", "scratch_load_b32 v1, off, off offset:64", "of scratch, which has 64"},
		{"gfx1100", "v_mov_b32 v9, -4; scratch_load_b32 v1, v9, off offset:4", "is negative"},
		{"gfx1200", "v_mov_b32 v9, -4; scratch_load_b32 v1, v9, off offset:4", ""},
		{"gfx1100", "v_mov_b32 v9, 2; s_mov_b32 s8, 2; scratch_load_b32 v1, v9, s8", "carry from bit 1"},
		{"gfx942", "v_mov_b32 v9, 2; s_mov_b32 s8, 2; scratch_load_b32 v1, v9, s8", ""},
		{"gfx1100", shared + "flat_load_b32 v1, v[8:9] offset:4", ""},
		{"gfx1100", shared + "v_mov_b32 v8, -4; v_add_nc_u32 v9, -1, v9; flat_load_b32 v1, v[8:9] offset:4", "only its offset"},
		{"gfx1100", private + "flat_atomic_add_u64 v[8:9], v[2:3]", "does not work on scratch"},
		{"gfx1250", "s_mov_b64 s[8:9], src_flat_scratch_base_lo; s_mov_b32 exec_lo, 1; v_mov_b64 v[8:9], s[8:9]; flat_atomic_add_u64 v[8:9], v[2:3]", "does not work on scratch"},
		{"gfx90a", private + "flat_load_b32 v1, v[8:9]", "FLAT_SCRATCH"},

		{"gfx1100", "v_mov_b32 v31, 0", ""},
		{"gfx1100", "v_lshlrev_b64 v[31:32], 0, 0", "v32 is beyond the 32 VGPRs"},
		{"gfx90a", "v_accvgpr_write_b32 a32, 0", "a32 is beyond the 32 AGPRs"},
		{"gfx942", "s_mov_b32 s34, 0", "s34 is beyond the 34 SGPRs"},
		{"gfx1100", "s_mov_b32 m0, 31; v_movreld_b32 v1, 0", "v32 is beyond"},
		{"gfx1100", "s_setpc_b64 s[4:5]", "which is not code"},
		{"gfx1100", "s_branch 100", "left the code"},
		{"gfx1100", "s_trap 2", "trapped"},
	} {
		_, _, err := execute(t, assemble(t, c.processor, c.text), oneGroup(2))
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: %s:\ngot %v, want %q", c.processor, c.text, err, c.fault)
		}
	}
}

func TestFaultNamesItsPlace(t *testing.T) {
	object := assemble(t, "gfx1100", "v_mul_u32_u24 v1, s2, v0; ds_store_b8 v1, v0 offset:216")
	_, _, err := execute(t, object, Launch{Grid: [3]uint32{128}, Block: [3]uint32{64}})
	const want = "kernel k: out of bounds: 1 bytes at address 256 of LDS, which has 256\n" +
		"  workgroup (1,0,0), work-item (40,0,0), pc 0x110: ds_store_b8 v1, v0 offset:216"
	if _, ok := errors.AsType[*Fault](err); !ok || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestUndefinedStateIsGarbage(t *testing.T) {
	for _, text := range []string{
		"s_nop 0",
		"v_add_nc_u32 v1, s20, v0",
		"v_lshlrev_b32 v2, 2, v0; ds_load_b32 v1, v2; s_waitcnt 0",
		"scratch_load_b32 v1, off, off; s_waitcnt 0",
	} {
		got := laneResults(t, "gfx1100", text)
		if slices.Contains(got, 0) || got[0] == got[1] || !slices.Equal(got, laneResults(t, "gfx1100", text)) {
			t.Errorf("%s: %x is not repeatable garbage", text, got)
		}
	}
}

func TestAtomics(t *testing.T) {
	const setUp = "v_mov_b32 v8, 0; v_mov_b32 v2, 5; v_mov_b32 v3, 7; ds_store_b32 v8, v3; global_store_b32 v8, v3, s[4:5] offset:512;"
	const local, global = "; ds_load_b32 v1, v8; s_waitcnt 0", ", s[4:5] offset:512; global_load_b32 v1, v8, s[4:5] offset:512; s_waitcnt 0"
	for _, c := range []struct {
		processor, text string
		want            uint32
	}{
		{"gfx1100", "ds_add_u32 v8, v0" + local, 7 + 31*16},
		{"gfx1100", "ds_cmpstore_b32 v8, v2, v3" + local, 5},
		{"gfx90a", "ds_cmpst_b32 v8, v3, v2" + local, 5},
		{"gfx1100", "ds_mskor_b32 v8, v2, v8" + local, 2},
		{"gfx1100", "global_atomic_cmpswap_b32 v8, v[2:3]" + global, 5},
		{"gfx1100", "global_atomic_inc_u32 v8, v2" + global, 31 % 6},
		{"gfx1100", "global_atomic_dec_u32 v8, v2" + global, 5 - 31%6},
		{"gfx1100", "v_not_b32 v2, v0; global_atomic_min_i32 v8, v2" + global, 0xffffffe0},
		{"gfx1100", "v_mov_b32 v2, 0.5; global_atomic_add_f32 v8, v2" + global, 0x41800000},
		{"gfx942", "global_atomic_add_f32 v8, v2" + global, 7 + 64*5},
		{"gfx90a", "global_atomic_add_f32 v8, v2" + global, 0},
		{"gfx1200", "v_mov_b32 v2, 0x3c004000; global_atomic_pk_add_f16 v8, v2" + global, 0x50005400},
		{"gfx1200", "global_atomic_cond_sub_u32 v8, v2" + global, 2},
	} {
		if got := laneResults(t, c.processor, setUp+c.text)[0]; got != c.want {
			t.Errorf("%s: %s: got %#x, want %#x", c.processor, c.text, got, c.want)
		}
	}
}

func TestBufferRangeCheck(t *testing.T) {
	got := laneResults(t, "gfx1100", `s_mov_b32 s6, 16; s_mov_b32 s7, 0x30000000; v_lshlrev_b32 v2, 2, v0; v_add_nc_u32 v3, 1, v0
		buffer_store_b32 v3, v2, s[4:7], 0 offen; buffer_load_b32 v1, v2, s[4:7], 4 offen; s_waitcnt 0`)
	if want := []uint32{2, 3, 4, 0, 0}; !slices.Equal(got[:5], want) {
		t.Errorf("got %d, want %d", got[:5], want)
	}
}

func TestPartialWorkgroupsAndHiddenArguments(t *testing.T) {
	object := assemble(t, "gfx1100", `s_load_b64 s[8:9], s[0:1], 8; s_waitcnt 0; v_mov_b32 v2, 0; v_mov_b32 v3, 1; v_mov_b32 v4, s8; v_mov_b32 v5, s9
		global_atomic_add_u32 v2, v3, s[4:5]; global_atomic_max_u32 v2, v0, s[4:5] offset:4; global_store_b64 v2, v[4:5], s[4:5] offset:8`)
	k := &object.Kernels[0]
	k.Descriptor.WorkitemIDs, k.KernargSegmentSize = 1, 16
	k.Args = append(k.Args, hsaco.Arg{Offset: 8, Size: 4, ValueKind: hsaco.HiddenBlockCountX},
		hsaco.Arg{Offset: 12, Size: 2, ValueKind: hsaco.HiddenRemainderY}, hsaco.Arg{Offset: 14, Size: 2, ValueKind: hsaco.HiddenGridDims})
	words, stats, err := execute(t, object, Launch{Grid: [3]uint32{50, 7}, Block: [3]uint32{16, 4}})
	if want := []uint32{350, 3<<10 | 15, 3, 2<<16 | 3}; err != nil || !slices.Equal(words[:4], want) {
		t.Errorf("got %d, %v; want %d", words[:4], err, want)
	}
	if want := (Stats{
		Waves: 14, Instructions: 14 * 12, BlockingWaits: 14 * 2, RoundTrips: 14 * 2,
		ByKind: engine.InstructionCounts{Vector: 14 * 4, ScalarMemory: 14 * 2, VectorMemory: 14 * 3, Other: 14 * 3},
	}); stats != want {
		t.Errorf("got %+v, want %+v", stats, want)
	}
}

func TestBarrierOrdersWaves(t *testing.T) {
	for processor, barrier := range map[string]string{"gfx1100": "s_barrier", "gfx1200": "s_barrier_signal -1; s_barrier_wait -1"} {
		text := "ds_store_b8 v0, v0; s_waitcnt 0;" + barrier + "; v_xor_b32 v2, 127, v0; ds_load_u8 v1, v2; s_waitcnt 0;" + barrier + storeV1
		if words, _, err := execute(t, assemble(t, processor, text), oneGroup(128)); err != nil || words[0] != 127 || words[127] != 0 {
			t.Errorf("%s: got %d, %v", processor, words, err)
		}
	}
	if _, _, err := execute(t, assemble(t, "gfx1200", "s_barrier_wait -1"), oneGroup(64)); !errors.Is(err, ErrDeadlock) {
		t.Errorf("a wait without a signal: got %v", err)
	}
}

func TestSpinningWavesMakeProgress(t *testing.T) {
	for _, pause := range []string{"s_nop 0", "s_sleep 1"} {
		object := assemble(t, "gfx1100", `v_mov_b32 v2, 0; v_mov_b32 v3, 1; s_mov_b32 exec_lo, 1; global_atomic_add_u32 v2, v3, s[4:5]
			spin:;`+pause+`; global_load_b32 v1, v2, s[4:5] glc; s_waitcnt 0; v_cmp_gt_u32 vcc_lo, 10, v1; s_cbranch_vccnz spin`)
		if words, _, err := execute(t, object, Launch{Grid: [3]uint32{320}, Block: [3]uint32{64}, MaxSteps: 1e7}); err != nil || words[0] != 10 {
			t.Errorf("%s: got %d, %v", pause, words[0], err)
		}
	}
}

func TestOnlyAStallStopsARunByDefault(t *testing.T) {
	const maxStall = 1 << 21
	for name, c := range map[string]struct {
		text    string
		groups  uint32
		endless bool
	}{
		"one endless workgroup":   {"again:; s_branch again", 1, true},
		"many endless workgroups": {"again:; s_branch again", 64, true},
		"many slow workgroups":    {"s_mov_b32 s8, 200000; again:; s_sub_u32 s8, s8, 1; s_cbranch_scc0 again", 24, false},
		"each waits for all": {`v_mov_b32 v2, 0; v_mov_b32 v3, 1; global_atomic_add_u32 v2, v3, s[4:5]
			spin:; s_sleep 1; global_load_b32 v1, v2, s[4:5] glc; s_waitcnt 0; v_cmp_gt_u32 vcc_lo, 64, v1; s_cbranch_vccnz spin`, 64, false},
	} {
		m, err := load(assemble(t, "gfx1100", c.text))
		if err != nil {
			t.Fatal(err)
		}
		m.maxStall = maxStall
		stats, err := m.Run(t.Context(), Launch{Kernel: "k", Grid: [3]uint32{c.groups}, Args: []Arg{Pointer(m.NewBuffer(make([]byte, 256)))}})
		if c.endless && (!errors.Is(err, ErrStepLimit) || stats.Instructions != maxStall) || !c.endless && err != nil {
			t.Errorf("%s: got %v after %d instructions", name, err, stats.Instructions)
		}
	}
}

func TestLimits(t *testing.T) {
	endless := assemble(t, "gfx1100", "again:; s_branch again")
	l := oneGroup(1)
	l.MaxSteps = 10000
	if _, stats, err := execute(t, endless, l); !errors.Is(err, ErrStepLimit) || stats.Instructions != l.MaxSteps {
		t.Errorf("got %v after %d instructions", err, stats.Instructions)
	}
	l.MaxMemory = 1000
	if _, _, err := execute(t, endless, l); !errors.Is(err, ErrMemoryLimit) {
		t.Errorf("got %v", err)
	}
	m, _ := load(endless)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Run(ctx, Launch{Kernel: "k", Grid: l.Grid, Args: []Arg{Pointer(nil)}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRefusedLaunches(t *testing.T) {
	for want, change := range map[string]func(*hsaco.Kernel, *Launch){
		"is empty":                    func(_ *hsaco.Kernel, l *Launch) { l.Grid = [3]uint32{0, 4} },
		"over its limit of 1024":      func(_ *hsaco.Kernel, l *Launch) { l.Block = [3]uint32{1 << 16, 1 << 16} },
		"requires the workgroup size": func(k *hsaco.Kernel, _ *Launch) { k.ReqdWorkgroupSize = []int{4, 1, 1} },
		"requires whole workgroups":   func(k *hsaco.Kernel, l *Launch) { k.UniformWorkgroupSize, l.Grid[0] = 1, 9 },
		"takes 1 arguments, not 2":    func(_ *hsaco.Kernel, l *Launch) { l.Args = []Arg{Local(4)} },
		"65792 bytes of LDS":          func(_ *hsaco.Kernel, l *Launch) { l.DynamicLDS = 1 << 16 },
		"enables 4 user SGPRs":        func(k *hsaco.Kernel, _ *Launch) { k.Descriptor.DispatchPtr = true },
		"disagree about LDS":          func(k *hsaco.Kernel, _ *Launch) { k.GroupSegmentSize = 0 },
		"outside the 4 bytes":         func(k *hsaco.Kernel, _ *Launch) { k.KernargSegmentSize = 4 },
	} {
		object, l := assemble(t, "gfx1100", ""), oneGroup(8)
		change(&object.Kernels[0], &l)
		if _, _, err := execute(t, object, l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABatchOfLoadsIsOneRoundTrip(t *testing.T) {
	const first, second = "global_load_b32 v1, v9, s[4:5];", "global_load_b32 v2, v9, s[4:5];"
	count := func(text string) Stats {
		_, stats, err := execute(t, assemble(t, "gfx1100", "v_mov_b32 v9, 0;"+text), Launch{Grid: [3]uint32{1}, Block: [3]uint32{1}})
		if err != nil {
			t.Fatal(err)
		}
		return stats
	}
	base := count("s_nop 0")
	for text, trips := range map[string]uint64{
		first + second + "s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)":     1,
		first + "s_waitcnt vmcnt(0);" + second + "s_waitcnt vmcnt(0)": 2,
	} {
		if got := count(text); got.BlockingWaits != base.BlockingWaits+2 || got.RoundTrips != base.RoundTrips+trips {
			t.Errorf("%s: got %+v, want %d trips more than %+v", text, got, trips, base)
		}
	}
}

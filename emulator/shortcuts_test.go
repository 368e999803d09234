package emulator

import (
	"fmt"
	"strings"
	"testing"
)

// An instruction that follows another of its pattern is not decoded, but still has its own mode, banks and registers.
func TestPatternsAreSharedSafely(t *testing.T) {
	const copyDenormal = "v_mul_f32 v1, 1.0, v2;"
	for _, c := range []struct {
		processor, text string
		want            uint32
		fault           string
	}{
		{"gfx1100", "v_mov_b32 v2, 5;" + copyDenormal + "s_denorm_mode 0;" + copyDenormal, 0, ""},
		{"gfx1100", "v_mov_b32 v2, 5; s_denorm_mode 0;" + copyDenormal + "s_denorm_mode 15;" + copyDenormal, 5, ""},
		{"gfx1250", "v_mov_b32 v1, 1; s_set_vgpr_msb 64; v_mov_b32 v1, 2; s_set_vgpr_msb 0;", 1, ""},
		{"gfx1100", "v_add_f64 v[2:3], v[65:66], 0; v_mov_b32 v1, 0; ds_load_b32 v64, v1; v_add_f64 v[2:3], v[63:64], 0;", 0, "missing wait: v64"},
		{"gfx1100", "v_mov_b32 v127, 0; v_mov_b32 v128, 0;", 0, "v128 is beyond"},
	} {
		object := assemble(t, c.processor, c.text+storeV1)
		object.Kernels[0].Descriptor.SetRegisters(object.Target.Gen, 40, map[string]int{"gfx1100": 128, "gfx1250": 512}[c.processor], 0)
		words, _, err := execute(t, object, oneGroup(1))
		if words[0] != c.want || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %d and %v, want %d and %q", c.text, words[0], err, c.want, c.fault)
		}
	}
}

func TestUninitialisedLDS(t *testing.T) {
	const load = "ds_load_b32 v1, v2; s_waitcnt 0;"
	for text, fault := range map[string]string{
		load + "v_and_b32 v1, 252, v1; ds_store_b32 v1, v2":        "reaches an address",
		load + "ds_store_b32 v2, v1 offset:4":                      "",
		"ds_store_b32 v2, v2; ds_add_u32 v2, v0;" + load + storeV1: "",
		"ds_add_u32 v2, v0;" + load + storeV1:                      "reaches a store",
	} {
		l := oneGroup(4)
		l.Races = true
		_, _, err := execute(t, assemble(t, "gfx1100", "v_mov_b32 v2, 0;"+text), l)
		if (err == nil) != (fault == "") || !strings.Contains(fmt.Sprint(err), fault) {
			t.Errorf("%s: got %v, want %q", text, err, fault)
		}
	}
}

package codestats

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func lines(text string) Loop { return strings.Split(text, "; ") }

func TestHotLoopIsTheInnermostWithMostProducts(t *testing.T) {
	kernel := lines("L0:; v_mfma a; v_mfma b; L1:; v_mfma c; s_cbranch_scc1 L1; s_cbranch_execz L2; " +
		"L2:; v_mfma d; L3:; ds_read; s_cbranch_scc0 L3; s_clause 0x1; v_mfma e; s_cbranch_scc1 L2; s_branch L0")
	want := lines("L2:; v_mfma d; L3:; ds_read; s_cbranch_scc0 L3; s_clause 0x1; v_mfma e; s_cbranch_scc1 L2")
	if got := hottest(kernel); !slices.Equal(got, want) || got.Instructions() != 5 {
		t.Errorf("got %d instructions:\n%v", got.Instructions(), got)
	}
	if got := hottest(lines("v_mfma; L0:; ds_read; s_branch L0")); got != nil {
		t.Errorf("a loop without products is hot:\n%v", got)
	}
}

func TestCover(t *testing.T) {
	for text, want := range map[string]float64{
		"global_load; s_waitcnt vmcnt(0); v_mfma; v_mfma":                                  0,
		"s_waitcnt vmcnt(0) lgkmcnt(0); buffer_load; v_mfma; v_mfma":                       2,
		"buffer_load; buffer_load; v_mfma; s_waitcnt vmcnt(1); v_mfma; s_waitcnt vmcnt(0)": 1.5,
		"global_load; v_wmma; s_wait_loadcnt_dscnt 0x100; v_wmma; s_wait_dscnt 0x0":        3,
		"global_load; v_wmma; s_wait_loadcnt 0x0":                                          1,
	} {
		if got := lines(text).Cover(); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestBranchesGetLabels(t *testing.T) {
	arch := isa.Arch{Gen: isa.GFX11}
	got, err := disassemble(arch, assemble(t, arch, "s_nop 0\ns_nop 1\ns_cbranch_scc1 65534\ns_endpgm"))
	if want := lines("s_nop 0; L4:; s_nop 1; s_cbranch_scc1 L4; s_endpgm"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

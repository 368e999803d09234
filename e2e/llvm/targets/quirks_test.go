package targets_test

import (
	"regexp"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// TestMasksInTwoPasses wants a mask in the register of a scalar that it is made
// from. RDNA would overwrite that before the upper 32 lanes had read it.
func TestMasksInTwoPasses(t *testing.T) {
	ir := kernel("", `%id = call i32 @llvm.amdgcn.workitem.id.x()
		%n = call i32 asm sideeffect "s_mov_b32 $0, 7", "={s0}"()
		%below = icmp ult i32 %id, %n
		%mask = call i64 @llvm.amdgcn.ballot.i64(i1 %below)
		call void asm sideeffect "", "{s[0:1]}"(i64 %mask)`)
	overwrites := regexp.MustCompile(`v_cmp\w+ s\[0:1\],.* s0\b`)
	for target, want := range map[string]bool{
		"gfx942": true, "gfx1030" + tools.Wave64: false, "gfx1100" + tools.Wave64: false, "gfx1200" + tools.Wave64: false,
	} {
		if overwrites.MatchString(assembly(t, ir, target)) != want {
			t.Errorf("%s: a mask overwrites its source: %v", target, !want)
		}
	}
}

// TestCycleCounter wants all the bits that the hardware has.
func TestCycleCounter(t *testing.T) {
	for target, want := range map[string]string{
		"gfx1030": `s_memtime`,
		"gfx1100": `hwreg\(29, 0, 20\)`,
		"gfx1200": `(?s)hwreg\(30, 0, 32.*hwreg\(29, 0, 32.*hwreg\(30, 0, 32.*s_cmp_eq_u32.*s_cselect_b32`,
	} {
		if text := assembly(t, storing("i64", "@llvm.readcyclecounter()"), target); !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("%s lacks %s:\n%s", target, want, text)
		}
	}
}

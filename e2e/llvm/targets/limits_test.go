package targets_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

func withLDS(bytes int) string {
	return fmt.Sprintf("@lds = internal addrspace(3) global [%d x i8] poison\n", bytes) + kernel("", "store volatile i8 0, ptr addrspace(3) @lds")
}

func storing(kind, call string) string {
	return kernel("", "%x = call "+kind+" "+call+"\nstore "+kind+" %x, ptr addrspace(1) %data")
}

// TestRefusals has a row for each limit: a target that takes the input, and one
// whose message must name the kernel and the limit.
func TestRefusals(t *testing.T) {
	const sum = "<4 x float> zeroinitializer, i32 0, i32 0, i32 0)"
	for _, c := range []struct{ takes, refuses, ir, message string }{
		{"gfx950", "gfx942", withLDS(65537), "65537 bytes of LDS, and gfx942 has 65536"},
		{"gfx950", "gfx9-4-generic", withLDS(163840), "gfx9-4-generic has 65536"},
		{"", "gfx950", withLDS(163841), "gfx950 has 163840"},
		{"", "gfx1200", withLDS(65537), "gfx1200 has 65536"},
		{"gfx1030", "gfx90a", kernel(`"target-features"="+wavefrontsize32"`, ""), "32 lanes, which gfx90a does not have"},
		{"gfx1030", "gfx942", `define void @f() "target-features"="+wavefrontsize32" { ret void }` + kernel(`"target-features"="+wavefrontsize32"`, "call void @f()"), "32 lanes"},
		{"gfx1100", "gfx1100" + tools.Wave64, kernel(`"target-features"="+wavefrontsize32"`, ""), "another wave size than 64"},
		{"gfx1100", "gfx1030", storing("i32", "@llvm.amdgcn.permlane64(i32 1)"), "gfx1030 has no instruction for llvm.amdgcn.permlane64"},
		{"gfx1030", "gfx1100", storing("i32", "@llvm.amdgcn.sdot2(<2 x i16> zeroinitializer, <2 x i16> zeroinitializer, i32 0, i1 false)"), "gfx1100 has no instruction for llvm.amdgcn.sdot2"},
		{"gfx90a", "gfx1100", storing("<4 x float>", "@llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, "+sum), "gfx1100 has no instruction for llvm.amdgcn.mfma"},
		{"gfx942", "gfx9-4-generic", storing("<4 x float>", "@llvm.amdgcn.mfma.f32.16x16x32.fp8.fp8(i64 1, i64 1, "+sum), "gfx9-4-generic has no instruction for"},
		{"gfx942", "gfx950", storing("<4 x float>", "@llvm.amdgcn.mfma.f32.16x16x8.xf32(<2 x float> zeroinitializer, <2 x float> zeroinitializer, "+sum), "gfx950 has no instruction for"},
		{"gfx942", "gfx9-4-generic", storing("i32", `asm "v_cvt_f32_fp8 $0, 0", "=v"()`), "gfx9-4-generic does not have the instruction"},
		{"gfx90a", "gfx1100", storing("i32", `asm "", "=a"()`), "AGPRs, which gfx1100 does not have"},
		{"", "gfx90a", kernel("", `call void asm sideeffect "", "~{a99}"()`), "needs 100 AGPRs.*room for 96 on gfx90a"},
	} {
		if c.takes != "" {
			build(t, compiler.O2, c.ir, c.takes)
		}
		_, err := compiler.O2.Compile([]byte(c.ir), c.refuses)
		e, ok := errors.AsType[*toolchain.Error](err)
		if !ok || e.Kind != toolchain.BadInput || !regexp.MustCompile(c.message).MatchString(e.Error()) || !strings.Contains(e.Message, "@k") {
			t.Errorf("%s: got %v\nwant @k and %q", c.refuses, err, c.message)
		}
	}
}

// TestReplay relies on the checker for the targets that replay.
func TestReplay(t *testing.T) {
	ir := kernel("", `%id = call i32 @llvm.amdgcn.workitem.id.x()
		%p = getelementptr ptr addrspace(1), ptr addrspace(1) %data, i32 %id
		%q = load ptr addrspace(1), ptr addrspace(1) %p
		%r = load ptr addrspace(1), ptr addrspace(1) %q
		store i32 0, ptr addrspace(1) %r`)
	reuses := func(target string) bool {
		for _, load := range regexp.MustCompile(`global_load\w+ (\S+), (\S+),`).FindAllStringSubmatch(assembly(t, ir, target), -1) {
			if load[1] == load[2] {
				return true
			}
		}
		return false
	}
	for target, want := range map[string]bool{"gfx90a": false, "gfx942:xnack+": false, "gfx9-4-generic": false, "gfx90a:xnack-": true} {
		if build(t, compiler.O2, ir, target); reuses(target) != want {
			t.Errorf("%s: a load overwrites its address: %v", target, !want)
		}
	}
}

// TestRefusalsInCallees needs both names, from text and from bitcode, inlined or not.
func TestRefusalsInCallees(t *testing.T) {
	const assembler = "llvm-as-22"
	tools.Need(t, assembler)
	for _, call := range []string{
		"@llvm.amdgcn.permlane64(i32 %x)", "@llvm.amdgcn.prng.b32(i32 %x)", "@llvm.amdgcn.cvt.pk.fp8.f32(float 1.0, float 1.0, i32 %x, i1 false)",
		"@llvm.amdgcn.update.dpp(i32 0, i32 %x, i32 322, i32 15, i32 15, i1 false)", `asm "v_permlane64_b32 $0, $1", "=v,v"(i32 %x)`,
	} {
		for _, attribute := range []string{"noinline", "alwaysinline"} {
			source := []byte(storing("i32", "@outer()") + fmt.Sprintf(`
				define internal i32 @outer() %s {
					%%x = call i32 @llvm.amdgcn.workitem.id.x()
					%%r = call i32 @inner(i32 %%x)
					ret i32 %%r
				}
				define internal i32 @inner(i32 %%x) %[1]s {
					%%r = call i32 %s
					ret i32 %%r
				}`, attribute, call))
			bitcode, err := tools.Run(source, assembler)
			tools.Check(t, err)
			for _, input := range [][]byte{source, bitcode} {
				for _, mode := range []compiler.Mode{compiler.O0, compiler.O2} {
					if _, err := mode.Compile(input, "gfx1030"); err == nil || !strings.Contains(err.Error(), "the kernel @k reaches @inner") {
						t.Errorf("%s, %s, %s: got %v", call, attribute, mode.Name, err)
					}
				}
			}
		}
	}
}

package toolchain

import (
	"fmt"
	"regexp"
	"testing"
)

func assemblyOf(t *testing.T, src, target string) string {
	t.Helper()
	out, err := Compile(files('a', src), Options{Targets: []string{target}, Emit: EmitAssembly, Check: true})
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// The scalar cache keeps no order with stores, and the emulator cannot show one overtaking a load.
func TestScalarLoadFinishesBeforeItsBytesMayChange(t *testing.T) {
	const src = `define amdgpu_kernel void @k(ptr addrspace(1) %%p, ptr addrspace(1) %%q) {
		%%at = getelementptr i8, ptr addrspace(1) %%p, i32 1000
		%%old = load i32, ptr addrspace(1) %%at
		%s
		%%far = getelementptr i8, ptr addrspace(1) %%q, i32 64
		store i32 %%old, ptr addrspace(1) %%far
		ret void
	}`
	next := regexp.MustCompile(`(?s)s_load_\w+ [^\n]*0x3e8.*?(lgkmcnt\(0\)|s_wait_kmcnt 0|global_\w+|s_barrier)`)
	for _, between := range []string{
		"store i32 7, ptr addrspace(1) %q",
		"atomicrmw add ptr addrspace(1) %q, i32 7 monotonic",
		"call void @llvm.amdgcn.s.barrier()",
	} {
		for _, target := range []string{"gfx90a", "gfx1100", "gfx1200"} {
			text := assemblyOf(t, fmt.Sprintf(src, between), target)
			if match := next.FindStringSubmatch(text); match == nil || match[1] != "lgkmcnt(0)" && match[1] != "s_wait_kmcnt 0" {
				t.Errorf("%s: no wait follows a scalar load before %q:\n%s", target, between, text)
			}
		}
	}
}

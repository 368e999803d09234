package toolchain

import (
	"fmt"
	"regexp"
	"strings"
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

// The emulator lets no work-item reach another's private memory, as one can on CDNA 5.
func TestSharedPrivateMemory(t *testing.T) {
	const src = `define amdgpu_kernel void @k(ptr addrspace(1) %%out) {
		%%own = alloca i64, align 8, addrspace(5)
		%%p = addrspacecast ptr addrspace(5) %%own to ptr
		store i32 7, ptr %%p
		store volatile ptr %%p, ptr addrspace(1) %%out
		%s
		store i32 %%x, ptr addrspace(1) %%out
		ret void
		}`
	for _, c := range []struct{ body, want, not string }{
		{`%x = load atomic i32, ptr %p syncscope("agent") acquire, align 4`, `(?s)flat_load_b32[^\n]*SCOPE_DEV.*global_inv`, "scratch_load"},
		{"store atomic i32 1, ptr %p monotonic, align 4\n%x = add i32 0, 0", `flat_store_b32.*SCOPE_SYS`, "scratch_load"},
		{"%x = atomicrmw add ptr %p, i32 1 monotonic", "flat_atomic_add_u32", "scratch_load"},
		{"%old = atomicrmw add ptr %p, i64 1 monotonic\n%x = trunc i64 %old to i32", "scratch_store_b64", "flat_atomic"},
		{"fence acquire\n%x = load i32, ptr %p", "(?s)global_inv.*scratch_load_b32", "flat_load"},
		{"call void @llvm.amdgcn.s.barrier()\n%x = load i32, ptr %p", "(?s)s_barrier_wait.*scratch_load_b32", "flat_load"},
	} {
		got := assemblyOf(t, fmt.Sprintf(src, c.body), "gfx1250")
		if !regexp.MustCompile(c.want).MatchString(got) || strings.Contains(got, c.not) {
			t.Errorf("%s: want %q and not %q in\n%s", c.body, c.want, c.not, got)
		}
	}
}

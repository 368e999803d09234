package toolchain

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const tile = "@tile = internal addrspace(3) global [5 x i32] poison, align 16\n"

func tileKernel(name, attributes string) string {
	return fmt.Sprintf(`define amdgpu_kernel void @%s(i32 %%i) sanitize_address %s {
  %%p = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %%i
  store i32 1, ptr addrspace(3) %%p
  ret void
}
`, name, attributes)
}

func lowered(t *testing.T, source string, opts Options) string {
	t.Helper()
	if opts.Emit, opts.Check = EmitLLVM, true; opts.Targets == nil {
		opts.Targets = gfx1100
	}
	out, err := Compile(files('a', source), opts)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestAGPRLimitsReachTheRuntime(t *testing.T) {
	for _, c := range []struct{ target, first, second, want string }{
		{"gfx90a", "0", "0", "0"},
		{"gfx942", "8,16", "8,16", "8,16"},
		{"gfx1100", "8", "8", ""},
		{"gfx90a", "16", "4", "4"},
		{"gfx942", "16,32", "4,64", "4,32"},
		{"gfx942", "", "8", "8"},
		{"gfx90a", "", "", ""},
	} {
		kernel := func(name, value string) string {
			if value == "" {
				return tileKernel(name, "")
			}
			return tileKernel(name, `"amdgpu-agpr-alloc"="`+value+`"`)
		}
		a, b := kernel("a", c.first), kernel("b", c.second)
		for _, source := range []string{a + b, b + a} {
			out := lowered(t, tile+source, Options{Targets: []string{c.target}})
			for _, name := range []string{"malloc_impl", "free_impl", "poison_region", "report_store4"} {
				for _, where := range []string{"define", "call"} {
					_, value, _ := strings.Cut(attributesAt(t, out, where+".*@__asan_"+name), `"amdgpu-agpr-alloc"="`)
					if value, _, _ = strings.Cut(value, `"`); value != c.want {
						t.Errorf("%+v: %s of %s has %q", c, where, name, value)
					}
				}
			}
		}
	}
}

// attributesAt returns the first line that matches, with its group of attributes.
func attributesAt(t *testing.T, module, pattern string) string {
	t.Helper()
	line := regexp.MustCompile(pattern + ".*").FindString(module)
	if line == "" {
		t.Fatalf("nothing matches %q in:\n%s", pattern, module)
	}
	if group := regexp.MustCompile(`#\d+`).FindString(line); group != "" {
		line += regexp.MustCompile("attributes " + group + " .*").FindString(module)
	}
	return line
}

func TestKernelsLoseContradictedAttributes(t *testing.T) {
	const allocator = `define i64 @__asan_malloc_impl(i64 %size, i64 %pc) "amdgpu-no-default-queue" {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %heap = load i64, ptr addrspace(4) %args
  ret i64 %heap
}`
	lost := []string{`"amdgpu-no-heap-ptr"`, `"amdgpu-no-implicitarg-ptr"`, `"amdgpu-no-workitem-id-y"`, "memory(none)"}
	kept := []string{`"amdgpu-no-default-queue"`, `"amdgpu-no-dispatch-id"`}
	source := tile + tileKernel("k", strings.Join(append(lost, kept...), " "))
	got := attributesAt(t, lowered(t, source, Options{Libs: files('l', allocator)}), "define.*@k")
	for i, attribute := range append(lost, kept...) {
		if want := i >= len(lost); strings.Contains(got, attribute) != want {
			t.Errorf("has %s: want %v in %s", attribute, want, got)
		}
	}
}

func TestWhichAccessesAreChecked(t *testing.T) {
	const globals = tile + "@free = internal addrspace(3) global [5 x i32] poison, no_sanitize_address\n"
	for name, c := range map[string]struct {
		attributes, index, base string
		checked                 bool
	}{
		"any index":         {"sanitize_address", "add i32 %i, 0", "@tile", true},
		"a remainder":       {"sanitize_address", "urem i32 %i, 5", "@tile", false},
		"one too many":      {"sanitize_address", "urem i32 %i, 6", "@tile", true},
		"a signed one":      {"sanitize_address", "srem i32 %i, 5", "@tile", true},
		"a promise of nuw":  {"sanitize_address", "sub nuw i32 4, %i", "@tile", true},
		"a promised range":  {"sanitize_address", "load i32, ptr addrspace(3) @free, !range !{i32 0, i32 5}", "@tile", true},
		"a caller's word":   {"sanitize_address", "urem i32 %i, 5", "%given", true},
		"an exempt array":   {"sanitize_address", "add i32 %i, 0", "@free", false},
		"no mark":           {"", "add i32 %i, 0", "@tile", false},
		"a function exempt": {"sanitize_address disable_sanitizer_instrumentation", "add i32 %i, 0", "@tile", false},
	} {
		out := lowered(t, globals+fmt.Sprintf(`define void @f(i32 %%i, ptr addrspace(3) dereferenceable(20) %%given) %s {
  %%index = %s
  %%p = getelementptr inbounds i32, ptr addrspace(3) %s, i32 %%index
  store i32 1, ptr addrspace(3) %%p
  store i8 0, ptr addrspace(3) @free
  ret void
}`, c.attributes, c.index, c.base), Options{})
		if strings.Contains(out, "call void @__asan_report_store4") != c.checked {
			t.Errorf("%s: want checked = %v in:\n%s", name, c.checked, out)
		}
	}
}

func TestSoftwareLDSKnowsNoSanitizer(t *testing.T) {
	out := lowered(t, tile+strings.Replace(tileKernel("k", ""), "sanitize_address", "", 1), Options{SoftwareLDS: true, Level: O0})
	meeting := regexp.MustCompile(`fence syncscope\("workgroup"\) release\s+call void @llvm.amdgcn.s.barrier\(\)\s+fence syncscope\("workgroup"\) acquire`)
	if strings.Contains(out, "__asan") || !strings.Contains(out, "@__ockl_dm_dealloc") || len(meeting.FindAllString(out, -1)) != 2 {
		t.Errorf("want ROCm's heap and two fenced barriers in:\n%s", out)
	}
}

func TestSanitizerRefusals(t *testing.T) {
	with := func(body string) string { return tile + "define amdgpu_kernel void @k() {\n" + body + "\nret void\n}" }
	for want, source := range map[string]string{
		"cannot translate what this call does": with(`call void asm sideeffect "ds_write_b32 $0, $0", "v"(ptr addrspace(3) @tile)`),
		"an absolute address":                  with("store ptr addrspace(3) @tile, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3))"),
		"over the limit of 1024 MiB":           "@tile = addrspace(3) global [1073741800 x i8] poison\n" + tileKernel("k", ""),
		"is min[,max]":                         tile + tileKernel("k", `"amdgpu-agpr-alloc"="many"`),
		"is not of the type":                   tile + tileKernel("k", "") + "define void @__asan_free_impl() { ret void }",
		"a function of type void ()":           "@g = global i32 0\n@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @g, ptr null}]",
	} {
		_, err := Compile(files('a', source), Options{Targets: []string{"gfx942"}, SanitizeAddress: true})
		wantError(t, err, BadInput, want)
	}
	_, err := Compile(files('a', kernel("k", "")), Options{Targets: gfx1100, SoftwareLDS: true, Emit: EmitObject})
	wantError(t, err, BadUsage, "need the whole program")
	_, err = Compile(files('a', "define spir_kernel void @k() { ret void }"), Options{Targets: []string{"spirv64"}, SanitizeAddress: true})
	wantError(t, err, BadUsage, "not SPIR-V")
}

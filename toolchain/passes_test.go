package toolchain

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const twoFunctions = `
define i32 @a(i32 %x) {
  %slot = alloca i32, addrspace(SPACE)
  store i32 %x, ptr addrspace(SPACE) %slot
  %y = load i32, ptr addrspace(SPACE) %slot
  ret i32 %y
}
define i32 @b(i32 %x) {
  %slot = alloca i32, addrspace(SPACE)
  store i32 %x, ptr addrspace(SPACE) %slot
  %y = load i32, ptr addrspace(SPACE) %slot
  ret i32 %y
}`

// recorded returns what a compilation writes to Options.Dump.
func recorded(t *testing.T, target string, opts Options) string {
	t.Helper()
	var dump strings.Builder
	opts.Targets, opts.Dump, opts.Check = []string{target}, &dump, true
	source := strings.ReplaceAll(twoFunctions, "SPACE", map[string]string{"gfx1100": "5", "spirv64": "0"}[target])
	if _, err := Compile(files('a', source), opts); err != nil {
		t.Fatal(err)
	}
	return dump.String()
}

func TestEveryPassCanBeDumped(t *testing.T) {
	for i, target := range []string{"gfx1100", "spirv64"} {
		infos, _ := (&compilation{backend: allBackends()[i]}).passes()
		for _, info := range infos {
			after := " after " + info.Name + "\n"
			expect(t, recorded(t, target, Options{DumpAfter: info.Name}), `; "a"`+after, `; "b"`+after)
			expect(t, recorded(t, target, Options{DumpAfter: info.Name, Function: "b"}), `!; "a"`, `; "b"`+after)
		}
	}
	expect(t, recorded(t, "gfx1100", Options{DumpAfter: "waits", Level: O0}), "s_waitcnt vmcnt(0)")
}

func TestDisableForOneFunction(t *testing.T) {
	for _, target := range []string{"gfx1100", "spirv64"} {
		opts := Options{Disable: []string{"promote", "promote-arrays"}, Function: "b", Emit: EmitLLVM, Targets: []string{target}}
		source := strings.ReplaceAll(twoFunctions, "SPACE", map[string]string{"gfx1100": "5", "spirv64": "0"}[target])
		out, err := Compile(files('a', source), opts)
		if err != nil {
			t.Fatal(err)
		}
		a, b, _ := strings.Cut(string(out), "@b(")
		expect(t, a, "!alloca")
		expect(t, b, "alloca")
	}
}

func TestTimePasses(t *testing.T) {
	for target, last := range map[string]string{"gfx1100": "waits", "spirv64": "legalize"} {
		for function, runs := range map[string]string{"": "2", "a": "1"} {
			table := recorded(t, target, Options{TimePasses: true, Function: function})
			for _, name := range []string{"promote", last} {
				if !regexp.MustCompile(`(?m)^ +[\d.]+ +[\d.]+ +` + runs + "  " + name + "$").MatchString(table) {
					t.Errorf("%s: want %s runs of %s in:\n%s", target, runs, name, table)
				}
			}
		}
	}
}

func TestSSAIsOptimisedToo(t *testing.T) {
	const sum = `define i32 @sum() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %more = add i32 %sum, %i
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %end
end:
  ret i32 %more
}`
	for _, target := range []string{"gfx1100", "spirv64"} {
		out, err := Compile(files('a', sum), Options{Targets: []string{target}, Emit: EmitLLVM})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, string(out), "ret i32 6")
	}
}

func TestHugeFunctionIsRefused(t *testing.T) {
	source := "define void @f() {\n" + strings.Repeat("fence acquire\n", 600_000) + "ret void }"
	_, err := Compile(files('a', source), Options{Targets: gfx1100})
	wantError(t, err, BadInput, "@f has 600001 instructions")
}

// The reader does not go on to the fault that follows.
func TestHugeProgramIsRefusedAsItIsRead(t *testing.T) {
	var kernels strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&kernels, "define amdgpu_kernel void @k%d() { ret void }\n", i)
	}
	for _, source := range []string{kernels.String() + "define void @f() {", "define void @f() {\n" + strings.Repeat("fence acquire\n", 3_010_000)} {
		_, err := Compile(files('a', source+"nonsense }"), Options{Targets: gfx1100})
		wantError(t, err, BadInput, "past the limit of 3,000,000 instructions")
	}
}

// manyCallers returns kernels that would pass the limit, were their one large callee inlined.
func manyCallers(attributes string) []Input {
	var source strings.Builder
	fmt.Fprintf(&source, "define internal void @f(ptr addrspace(5) %%p) %s {\n%s ret void }\n", attributes, strings.Repeat("store volatile i32 0, ptr addrspace(5) %p\n", 5000))
	for i := range 650 {
		fmt.Fprintf(&source, "define amdgpu_kernel void @k%d() { %%a = alloca i32, addrspace(5)\n call void @f(ptr addrspace(5) %%a)\n ret void }\n", i)
	}
	return files('a', source.String())
}

func TestDemandedInliningPastTheLimitIsRefused(t *testing.T) {
	_, err := Compile(manyCallers("alwaysinline"), Options{Targets: gfx1100})
	wantError(t, err, BadInput, "with its calls inlined, the program is past the limit")
}

func TestChosenInliningStopsAtTheLimit(t *testing.T) {
	out, err := Compile(manyCallers(""), Options{Targets: gfx1100, Emit: EmitLLVM})
	if calls := strings.Count(string(out), "call void @f("); err != nil || calls != 650 {
		t.Errorf("%d calls are left, want all 650; the error is %v", calls, err)
	}
}

// Each level once kept a copy of all those below it.
func TestLongChainIsInlined(t *testing.T) {
	const levels = 600
	var source strings.Builder
	source.WriteString("define internal i32 @f0(i32 %x) { ret i32 %x }\n")
	for i := 1; i <= levels; i++ {
		site := map[int]string{300: "noinline"}[i]
		fmt.Fprintf(&source, `define internal i32 @f%d(i32 %%x) {
			entry: %%stop = icmp eq i32 %%x, 9999
			br i1 %%stop, label %%early, label %%on
			early: ret i32 0
			on: %%y = call i32 @f%d(i32 %%x) %s
			%%z = add i32 %%y, 1
			ret i32 %%z }`+"\n", i, i-1, site)
	}
	fmt.Fprintf(&source, "define i32 @top() { %%r = call i32 @f%d(i32 5) ret i32 %%r }", levels)
	out, err := Compile(files('a', source.String()), Options{Targets: gfx1100, Emit: EmitLLVM, Check: true})
	if err != nil {
		t.Fatal(err)
	}
	if expect(t, string(out), "call i32 @f299(i32 5)", ", 301\n"); strings.Count(string(out), "define ") != 2 {
		t.Errorf("want only @top and @f299 in:\n%s", out)
	}
}

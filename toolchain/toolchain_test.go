package toolchain

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

var gfx1100 = []string{"gfx1100"}

func kernel(name, attrs string) string {
	return fmt.Sprintf("define amdgpu_kernel void @%s(ptr addrspace(1) %%p) %s { store i32 1, ptr addrspace(1) %%p ret void }\n", name, attrs)
}

func versionFlag(version int) string {
	return fmt.Sprintf("!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 %d}\n", version)
}

func wantError(t *testing.T, err error, kind ErrorKind, text string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Kind != kind || !strings.Contains(e.Error(), text) {
		t.Errorf("got %v\nwant an error of kind %d with %q", err, kind, text)
	}
}

func TestPassOrder(t *testing.T) {
	passOrder := []struct{ before, after string }{
		{"fold-controls", "check-symbols"}, // a branch not taken may call what is undefined
		{"printf", "check-symbols"},
		{"printf", "lower-variadics"},
		{"propagate", "check-undefined"},      // dead code may use what is undefined
		{"expand-intrinsics", "asan-prepare"}, // masked accesses are checked like any others
		{"promote", "simplify"},
		{"branches", "inline"},       // callees are measured tidy
		{"inline", "unroll"},         // arguments give trip counts
		{"unroll", "promote-arrays"}, // constant indices need no selects
		{"inline", inferPass},        // fewer pointers cross calls and memory
		{inferPass, "check-flat"},
		{"lower-constructors", "sw-lower-lds"}, // a constructor may use LDS
		{"asan-prepare", inferPass},            // inference would answer clang's tests of a pointer's space
		{inferPass, "asan-pad"},
		{inferPass, "sw-lower-lds"}, // afterwards there is no LDS to infer
		{"asan-prove", "asan-pad"},  // a redzone is not a part of its variable
		{"asan-pad", "sw-lower-lds"},
		{"sw-lower-lds", "asan-check"}, // only global memory has a shadow
		{"asan-check", "release-runtime"},
	}
	index := func(name string) int { return slices.IndexFunc(Passes(), func(p Pass) bool { return p.Name == name }) }
	for _, rule := range passOrder {
		if before := index(rule.before); before < 0 || before >= index(rule.after) {
			t.Errorf("%s must come before %s", rule.before, rule.after)
		}
	}
}

func TestBadUsage(t *testing.T) {
	for want, opts := range map[string]Options{
		"names no processor":          {},
		`unknown processor "gfx1"`:    {Targets: []string{"gfx1"}},
		"overlap":                     {Targets: []string{"gfx90a", "gfx90a:xnack-"}},
		"single target":               {Targets: []string{"gfx90a", "gfx1100"}, Emit: EmitAssembly},
		"5 or 6":                      {Targets: gfx1100, CodeObjectVersion: 4},
		"needs code object version 6": {Targets: []string{"gfx11-generic"}, CodeObjectVersion: 5},
		`unknown pass "nope"`:         {Targets: gfx1100, Disable: []string{"nope"}},
		"cannot be left out":          {Targets: gfx1100, Disable: []string{linkPass}},
		"no function @nope":           {Targets: gfx1100, Function: "nope"},
		"does not run for gfx1100":    {Targets: gfx1100, DumpAfter: "builtins", Dump: io.Discard},
		"works on the whole module":   {Targets: gfx1100, Function: "k", Disable: []string{inferPass}},
		"negative":                    {Targets: gfx1100, Jobs: -1},
	} {
		_, err := Compile(files('a', kernel("k", "")), opts)
		wantError(t, err, BadUsage, want)
	}
}

func TestBadInput(t *testing.T) {
	const hidden = "define amdgpu_kernel void @k() { call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() ret void }\n"
	for _, c := range [][2]string{
		{"", "a.ll: error: the file is empty"},
		{"\ufeff\r\n", "the file is empty\nhint: "},
		{"\x7fELF\x02", "this is an ELF file"},
		{"\xff\xfed\x00e\x00f\x00", "UTF-16"},
		{"// saxpy\n__kernel void k() {}", "looks like C, OpenCL or HIP source"},
		{"/* no clue in the name */\nint f(void);", "looks like C, OpenCL or HIP source"},
		{"\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"", "looks like assembly text"},
		{"module {\n}", "looks like MLIR"},
		{"BC\xc0\xde\x35", "malformed bitcode"},
		{"define void @f() {\n  fadd i32 1, 1\n  ret void\n}", "a.ll:2:3: error: fadd does not apply to i32\n  fadd i32 1, 1\n  ^"},
		{calls("f"), "a.ll:2:40: error: undefined symbol @f"},
		{"@v = addrspace(7) global i8 0", "@v cannot be in address space 7"},
		{kernel("a", `"target-features"="+wavefrontsize32"`) + kernel("b", `"target-features"="+wavefrontsize64"`), "different wave sizes"},
		{hidden + versionFlag(400), "code object version 4"},
	} {
		_, err := Compile(files('a', c[0]), Options{Targets: gfx1100})
		wantError(t, err, BadInput, c[1])
	}
}

func TestInputChoosesTarget(t *testing.T) {
	src := kernel("k", `"target-cpu"="gfx90a" "target-features"="+xnack,-xnack"`) + versionFlag(500)
	out, err := Compile(files('a', src), Options{})
	if err != nil {
		t.Fatal(err)
	}
	object, err := hsaco.Read(out)
	if err != nil {
		t.Fatal(err)
	}
	if got := object.Target.String(); got != "gfx90a:xnack-" || object.Version != 5 {
		t.Errorf("the object is of version %d, for %s", object.Version, got)
	}
}

func TestSameBytesForAnyJobs(t *testing.T) {
	var src string
	for i := range 40 {
		src += kernel(fmt.Sprint("k", i), "")
	}
	var first []byte
	for _, jobs := range []int{1, 2, 16} {
		var dump bytes.Buffer
		out, err := Compile(files('a', src), Options{Targets: gfx1100, Jobs: jobs, DumpAfter: "select", Dump: &dump})
		if err != nil || dump.Len() == 0 {
			t.Fatalf("got %v and a dump of %d bytes", err, dump.Len())
		}
		if out = append(out, dump.Bytes()...); first == nil {
			first = out
		} else if !bytes.Equal(out, first) {
			t.Errorf("%d jobs give other bytes than one", jobs)
		}
	}
}

func TestBugsNamePassAndFunction(t *testing.T) {
	for want, step := range map[string]func(*ir.Func) error{
		"in pass faulty on @k: oops":  func(*ir.Func) error { panic("oops") },
		"in pass faulty on @k: stuck": func(*ir.Func) error { return errors.New("stuck") },
		"in pass faulty on @k: it left invalid IR": func(f *ir.Func) error {
			f.SetArg(f.Blocks[0].Insts[0], 0, f.Bool(true))
			return nil
		},
	} {
		c := &compilation{opts: Options{Jobs: 2, Check: true}, linkOnly: true}
		_, err := c.guard(func() ([]byte, error) {
			if err := c.link(files('a', kernel("k", "")), link.Exported); err != nil {
				return nil, err
			}
			return nil, c.runner.Run(c.module, pass.Module{Name: "faulty", Each: step})
		})
		wantError(t, err, Internal, "please report it at https://")
		if wantError(t, err, Internal, want); errors.Unwrap(err) == nil {
			t.Errorf("%v has lost its cause", err)
		}
	}
}

func TestOnlyAlwaysInlineAtO0(t *testing.T) {
	const source = `
		define internal void @marked(ptr addrspace(1) %p) alwaysinline { call void @nested(ptr addrspace(1) %p) ret void }
		define linkonce void @nested(ptr addrspace(1) %p) alwaysinline { store i32 1, ptr addrspace(1) %p ret void }
		define internal void @atSite(ptr addrspace(1) %p) { store i32 2, ptr addrspace(1) %p ret void }
		define internal void @plain(ptr addrspace(1) %p) { store i32 3, ptr addrspace(1) %p ret void }
		define amdgpu_kernel void @k(ptr addrspace(1) %p) {
			call void @marked(ptr addrspace(1) %p)
			call void @atSite(ptr addrspace(1) %p) alwaysinline
			call void @plain(ptr addrspace(1) %p)
			ret void
		}`
	out, err := Compile(files('a', source), Options{Targets: gfx1100, Level: O0, Emit: EmitLLVM, Check: true})
	if err != nil || bytes.Count(out, []byte("call ")) != 1 || !bytes.Contains(out, []byte("call void @plain")) {
		t.Errorf("want only the call of @plain: %v\n%s", err, out)
	}
}

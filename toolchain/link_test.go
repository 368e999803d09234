package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/pass"
	"github.com/wavec-dev/wavec/toolchain/internal/link"
)

// files names its sources a.ll, b.ll and so on, from the given letter.
func files(first rune, sources ...string) (inputs []Input) {
	for i, src := range sources {
		inputs = append(inputs, Input{Name: fmt.Sprintf("%c.ll", first+rune(i)), Data: []byte(src)})
	}
	return inputs
}

func returns(linkage, name string, n int) string {
	return fmt.Sprintf("define %s i32 @%s() { ret i32 %d }\n", linkage, name, n)
}

func calls(name string) string {
	return "declare i32 @" + name + "()\ndefine amdgpu_kernel void @k(ptr %p) { %x = call i32 @" + name + "() store i32 %x, ptr %p ret void }\n"
}

// linked returns the program as the first pass gets it, or else the error.
func linked(inputs []Input, opts Options) string {
	if opts.Targets == nil {
		opts.Targets = []string{"gfx1100"}
	}
	targets, err := opts.validate(inputs)
	if err != nil {
		return err.Error()
	}
	c := &compilation{opts: opts, target: targets[0]}
	out, err := c.guard(func() ([]byte, error) {
		if err := c.link(inputs, link.Exported); err != nil {
			return nil, err
		}
		checkSymbols := slices.DeleteFunc(c.pipeline(), func(p pass.Module) bool { return p.Name != "check-symbols" && p.Name != "check-undefined" })
		return text.Print(c.module), c.runner.Run(c.module, checkSymbols...)
	})
	if e, ok := errors.AsType[*Error](err); ok && e.Kind != Internal {
		return e.Error()
	}
	return string(out)
}

// expect checks for each text, or with a leading "!" for its absence.
func expect(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(got, part) == absent {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestLinking(t *testing.T) {
	const global = " addrspace(1) global "
	for name, c := range map[string]struct{ inputs, libs, want []string }{
		"strong beats weak": {
			inputs: []string{calls("f"), returns("weak", "f", 1), returns("", "f", 2), returns("linkonce", "f", 3)},
			want:   []string{"define i32 @f", "ret i32 2", "!ret i32 1", "!ret i32 3"},
		},
		"weak beats linkonce, and the first weak wins": {
			inputs: []string{returns("linkonce_odr", "f", 1), returns("weak", "f", 2), returns("weak", "f", 3)},
			want:   []string{"define weak i32 @f", "ret i32 2", "!ret i32 3"},
		},
		"available_externally yields": {
			inputs: []string{calls("f"), returns("available_externally", "f", 1), returns("linkonce", "f", 2)},
			want:   []string{"define internal i32 @f", "ret i32 2"},
		},
		"two strong": {
			inputs: []string{returns("", "f", 1), returns("", "f", 2)},
			want:   []string{"b.ll:1:13: error: @f is defined twice, in a.ll and in b.ll"},
		},
		"locals keep apart": {
			inputs: []string{returns("internal", "f", 1) + "define i32 @g() { %x = call i32 @f() ret i32 %x }", returns("", "f", 2)},
			want:   []string{"define internal i32 @f.0", "call i32 @f.0()", "define i32 @f()"},
		},
		"only what is exported or reached": {
			inputs: []string{returns("hidden", "a", 1) + returns("linkonce", "b", 2) + returns("internal", "c", 3) + returns("protected", "d", 4)},
			want:   []string{"!@a", "!@b", "!@c", "@d"},
		},
		"a hidden declaration hides": {
			inputs: []string{returns("", "f", 1), "declare hidden i32 @f()"},
			want:   []string{"!@f"},
		},
		"the largest common": {
			inputs: []string{"@c = common" + global + "i8 0, align 16", "@c = common" + global + "i64 0, align 8"},
			want:   []string{"global i64 0, align 16"},
		},
		"a common keeps the alignment of its type": {
			inputs: []string{"@c = common" + global + "i64 0", "@c = common" + global + "i8 0, align 2"},
			want:   []string{"global i64 0\n"},
		},
		"dynamic LDS suits every file": {
			inputs: []string{
				"@d = external addrspace(3) global [0 x i8], align 4",
				"@d = external addrspace(3) global [0 x i8], align 16\ndefine ptr addrspace(3) @f() { ret ptr addrspace(3) @d }",
			},
			want: []string{"[0 x i8], align 16"},
		},
		"appending": {
			inputs: []string{"@a = appending" + global + "[1 x i32] [i32 1]", "@a = appending" + global + "[2 x i32] zeroinitializer"},
			want:   []string{"[3 x i32] [i32 1, i32 0, i32 0]"},
		},
		"llvm.used keeps alive": {
			inputs: []string{returns("internal", "f", 1) + `@llvm.used = appending global [1 x ptr] [ptr @f], section "llvm.metadata"`},
			want:   []string{"@f", "!llvm.used"},
		},
		"a library supplies only what is missing": {
			inputs: []string{calls("f") + returns("weak", "g", 1)},
			libs: []string{
				"declare i32 @h()\ndefine i32 @f() { call i32 @g() %x = call i32 @h() ret i32 %x }" + returns("", "g", 2) + returns("", "unused", 3),
				returns("", "f", 4) + returns("", "h", 5),
			},
			want: []string{"define internal i32 @f", "ret i32 1", "ret i32 5", "!ret i32 2", "!@unused", "!ret i32 4"},
		},
		"an initialiser reaches into a library": {
			inputs: []string{"@t = external" + global + "i8\n@p =" + global + "ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @t, i32 1)"},
			libs:   []string{"@t =" + global + "i8 7"},
			want:   []string{"@t = internal" + global + "i8 7"},
		},
		"undefined in a library": {
			inputs: []string{calls("f")},
			libs:   []string{"declare i32 @__ocml_x()\ndefine i32 @f() { %x = call i32 @__ocml_x() ret i32 %x }"},
			want:   []string{"x.ll:2:19: error: undefined symbol @__ocml_x", "--rocm-device-libs"},
		},
		"aliases": {
			inputs: []string{calls("a"), returns("private", "f", 1) + "@b = private alias i32 (), ptr @f\n@a = alias i32 (), ptr @b"},
			want:   []string{"define i32 @a()", "call i32 @a()", "!alias"},
		},
		"an alias with an offset": {
			inputs: []string{"@v = internal" + global + "i64 0\n@a = internal alias i8, getelementptr (i8, ptr addrspace(1) @v, i32 4)\n" +
				"define void @f() { store i8 1, ptr addrspace(1) @a ret void }"},
			want: []string{"store i8 1, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @v, i32 4)", "!@a"},
		},
		"an alias cycle": {
			inputs: []string{"@a = alias i8, ptr @b\n@b = alias i8, ptr @a"},
			want:   []string{"leads back to itself"},
		},
		"a pointer taken for an integer": {
			inputs: []string{
				"declare i64 @f(ptr addrspace(1))\ndefine i64 @g(ptr addrspace(1) %p) { %r = call noundef i64 @f(ptr addrspace(1) align 4 %p) ret i64 %r }",
				"define ptr @f(i64 %n) { ret ptr null }",
			},
			want: []string{"ptrtoint ptr addrspace(1) %p to i64", "call ptr @f(i64 %", "ptrtoint ptr %"},
		},
		"a pointer taken for a narrower integer": {
			inputs: []string{calls("f"), "define ptr @f() { ret ptr null }"},
			want:   []string{"@f is called as i32 (), but is ptr () in b.ll"},
		},
		"another signature": {
			inputs: []string{calls("f"), "define float @f() { ret float 0.0 }"},
			want:   []string{"@f is called as i32 (), but is float () in b.ll"},
		},
		"another space": {
			inputs: []string{"@v = external global i8\n@p = global ptr @v", "@v =" + global + "i8 0"},
			want:   []string{"@v is in address space 0 in a.ll, but in 1 in b.ll"},
		},
		"a variable for a function": {
			inputs: []string{calls("f"), "@f = global i8 0"},
			want:   []string{"@f is a function in only one of a.ll and b.ll"},
		},
		"another architecture": {
			inputs: []string{`target triple = "spirv64"`},
			want:   []string{"a.ll: error: the module is for spirv64, but the target is for amdgcn"},
		},
		"unreachable blocks": {
			inputs: []string{"define i32 @f() { br label %b a: %v = add i32 %v, 1 br label %b b: %p = phi i32 [1, %0], [%v, %a] ret i32 %p }"},
			want:   []string{"phi i32 [ 1, %0 ]\n", "!add"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, linked(files('a', c.inputs...), Options{Libs: files('x', c.libs...)}), c.want...)
		})
	}
}

func TestControls(t *testing.T) {
	var src string
	for i, name := range []string{"ISA_version", "ABI_version", "wavefrontsize_log2", "finite_only_opt", "correctly_rounded_sqrt32"} {
		src += fmt.Sprintf("@__oclc_%s = external addrspace(4) constant i8\n@p%d = global ptr addrspace(4) @__oclc_%[1]s\n", name, i)
	}
	is := func(name, value string) string {
		return name + " = internal local_unnamed_addr addrspace(4) constant " + value + "\n"
	}
	expect(t, linked(files('a', src), Options{Targets: []string{"gfx90a"}, CodeObjectVersion: 5, FiniteOnly: true}),
		is("ISA_version", "i32 9010"), is("ABI_version", "i32 500"), is("log2", "i32 6"), is("only_opt", "i8 1"), is("sqrt32", "i8 1"))
	expect(t, linked(files('a', src), Options{Targets: []string{"gfx11-generic"}, ApproximateSqrt: true}),
		is("ISA_version", "i32 11003"), is("ABI_version", "i32 600"), is("log2", "i32 5"), is("only_opt", "i8 0"), is("sqrt32", "i8 0"))
}

func TestDeviceLibsOpenOnDemand(t *testing.T) {
	opts := Options{DeviceLibs: t.TempDir()}
	expect(t, linked(files('a', calls("f")), opts), "holds no device libraries")
	for name, src := range map[string]string{"ocml.bc": returns("linkonce_odr", "f", 1), "opencl.bc": "damaged"} {
		if err := os.WriteFile(filepath.Join(opts.DeviceLibs, name), []byte(src), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, linked(files('a', calls("f")), opts), "ret i32 1")
	expect(t, linked(files('a', calls("g")), opts), "opencl.bc:1:1: error")
}

func TestControlsAreDecidedAtO0(t *testing.T) {
	const src = `
@__oclc_ISA_version = external addrspace(4) constant i32
declare void @missing()
define internal void @old() { call void @missing() ret void }
define amdgpu_kernel void @k(ptr %p) {
entry:
  %isa = load i32, ptr addrspace(4) @__oclc_ISA_version
  %isNew = icmp sgt i32 %isa, 9999
  br i1 %isNew, label %join, label %old
old:
  br label %join
join:
  %wasOld = phi i1 [ false, %entry ], [ true, %old ]
  br i1 %wasOld, label %call, label %done
call:
  call void @old()
  br label %done
done:
  ret void
}`
	out, err := Compile(files('a', src), Options{Targets: gfx1100, Level: O0, Emit: EmitLLVM, Check: true})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, string(out), "@k", "!@old", "!__oclc")
	_, err = Compile(files('a', src), Options{Targets: []string{"gfx90a"}, Level: O0})
	wantError(t, err, BadInput, "undefined symbol @missing")
}

func TestConstructorGoesWithItsVariable(t *testing.T) {
	unit := func(name string) string {
		return "@v = linkonce_odr addrspace(1) global i32 0\ndefine internal void @" + name + "() { ret void }\n" +
			"@llvm.global_ctors = appending global [1 x { i32, ptr, ptr addrspace(1) }] [{ i32, ptr, ptr addrspace(1) } { i32 1, ptr @" + name + ", ptr addrspace(1) @v }]"
	}
	expect(t, linked(files('a', unit("first"), unit("second")), Options{}), "@first", "!@second")
}

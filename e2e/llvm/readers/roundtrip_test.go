package readers

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/filekind"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/bitcode"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/internal/ir/verify"
)

// load returns a function that reads the file which another function names.
func load(t *testing.T) func(string, error) []byte {
	return func(path string, err error) []byte {
		t.Helper()
		tools.Check(t, err)
		data, err := os.ReadFile(path)
		tools.Check(t, err)
		return data
	}
}

func parse(t *testing.T, data []byte) *ir.Module {
	t.Helper()
	read := text.Parse
	if filekind.Of(data) == filekind.Bitcode {
		read = bitcode.Parse
	}
	m, err := read("in", data)
	tools.Check(t, err)
	tools.Check(t, verify.Module(m))
	return m
}

// roundTrip judges the reading of bitcode, and of LLVM's text for it.
func roundTrip(t *testing.T, data []byte) {
	t.Helper()
	judge(t, data, text.Print(parse(t, data)))
	judge(t, data, text.Print(parse(t, load(t)(tools.RunCached(data, tools.Opt, "-S", "-")))))
}

func TestCorpus(t *testing.T) {
	modules, err := corpus.Modules("gfx1100", corpus.Imageless...)
	tools.Check(t, err)
	for _, module := range tools.Sample(modules, 7) {
		t.Run(module.Name, func(t *testing.T) { roundTrip(t, load(t)(module.BitcodeFile())) })
	}
}

func TestPiglit(t *testing.T) {
	files, err := piglit.Load()
	tools.Check(t, err)
	for _, file := range tools.Sample(files, 40) {
		if file.Unfit("gfx1100") == "" {
			t.Run(file.Name, func(t *testing.T) { roundTrip(t, load(t)(file.Bitcode("gfx1100"))) })
		}
	}
}

func TestDeviceLibraries(t *testing.T) {
	dir, err := tools.DeviceLibs()
	tools.Check(t, err)
	for _, name := range tools.Sample([]string{"ockl.bc", "ocml.bc", "opencl.bc"}, 3) {
		t.Run(name, func(t *testing.T) { roundTrip(t, load(t)(filepath.Join(dir, name), nil)) })
	}
}

func TestEveryConstruct(t *testing.T) {
	for _, name := range []string{"syntax.ll", "debug.ll"} {
		src := load(t)(filepath.Join("../../../internal/ir/text/testdata", name), nil)
		judge(t, src, text.Print(parse(t, src)))
		roundTrip(t, load(t)(tools.RunCached(src, tools.Opt, "-")))
	}
}

func TestOnlyMustTailIsRefused(t *testing.T) {
	for _, marker := range []string{"tail", "notail", "musttail"} {
		src := []byte("define void @f() { " + marker + " call void @f() ret void }")
		_, err := bitcode.Parse("in", load(t)(tools.RunCached(src, tools.Opt, "-")))
		if refused := err != nil && strings.Contains(err.Error(), "musttail"); refused != (marker == "musttail") {
			t.Errorf("%s: got %v", marker, err)
		}
	}
}

// positions lists where debug information puts each instruction.
func positions(m *ir.Module) (list string) {
	for _, f := range m.Funcs() {
		for _, block := range f.Blocks {
			for _, v := range block.Insts {
				if pos := f.Inst(v).Pos; pos != 0 && f.Positions[pos-1].Line != 0 {
					at := f.Positions[pos-1]
					list += fmt.Sprintf("%s %s:%d:%d\n", f.Op(v), m.Sources[at.File].Name, at.Line, at.Column)
				}
			}
		}
	}
	return list
}

func TestClangVersions(t *testing.T) {
	source := load(t)("testdata/kernel.cl", nil)
	for _, command := range []string{"clang-15", "clang-15 -Xclang -no-opaque-pointers", "clang-19", "clang-22", tools.NextClang} {
		for _, options := range []string{"-O2", "-O2 -g", "-O0 -g -fno-discard-value-names"} {
			t.Run(command+" "+options, func(t *testing.T) {
				words := strings.Fields(command + " " + options + " -xcl --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -emit-llvm -o - -")
				emit := func(form string) []byte {
					return load(t)(tools.RunCached(source, words[0], append(words[1:], form)...))
				}
				binary, textual := emit("-c"), emit("-S")
				fromBinary, fromText := parse(t, binary), parse(t, textual)
				if command == tools.NextClang { // which opt cannot read, so the two readers must agree
					binary = text.Print(fromText)
				}
				judge(t, binary, text.Print(fromBinary))
				judge(t, binary, text.Print(fromText))
				a, b := positions(fromBinary), positions(fromText)
				if a != b || strings.Contains(a, "<stdin>:") != strings.Contains(options, "-g") {
					t.Errorf("the positions in bitcode:\n%s\nin text:\n%s", a, b)
				}
				if bytes.Contains(text.Print(fromBinary), []byte("amdgcn.ldexp")) {
					t.Error("llvm.amdgcn.ldexp is not upgraded")
				}
			})
		}
	}
}

// Loop metadata names itself and debug locations, which other metadata may not.
func TestUnrollPragmas(t *testing.T) {
	for pragma, want := range map[string]ir.UnrollCount{"nounroll": ir.NoUnrolling, "unroll 3": 3, "unroll": ir.FullUnrolling} {
		source := []byte("void f(volatile int *p, int n) {\n#pragma " + pragma + "\nfor (int i = 0; i < n; i++) *p = i; }")
		for _, form := range []string{"-c", "-S"} {
			m := parse(t, load(t)(tools.RunCached(source, "clang-22", "-xc", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-g",
				"-Xclang", "-disable-llvm-passes", "-emit-llvm", form, "-", "-o", "-")))
			f, got := m.Lookup("f").Func, ir.UnrollCount(0)
			for b := range ir.Block(len(f.Blocks)) {
				got = max(got, f.Inst(f.Terminator(b)).Aux)
			}
			if got != want {
				t.Errorf("#pragma %s from clang %s gives %d, want %d", pragma, form, got, want)
			}
		}
	}
}

// Package objects tests relocatable objects and line tables with LLVM's tools.
package objects

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/toolchain"
)

const (
	symbolizer  = "llvm-symbolizer-22"
	dwarfdump   = "llvm-dwarfdump-22"
	flatScratch = "+enable-flat-scratch"
	lanes       = 64
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		tools.Check(t, err)
		return value
	}
}

func compile(source []byte, target string, emit toolchain.Emit) ([]byte, error) {
	opts := toolchain.Options{Targets: []string{target}, Emit: emit, Check: true}
	return toolchain.Compile([]toolchain.Input{{Name: "in.ll", Data: source}}, opts)
}

func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	tools.Check(t, os.WriteFile(path, data, 0o600))
	return path
}

func link(t *testing.T, objects ...[]byte) []byte {
	out := filepath.Join(t.TempDir(), "linked")
	args := []string{"-shared", "--no-undefined", "-o", out}
	for _, object := range objects {
		args = append(args, save(t, object))
	}
	must(tools.Run(nil, tools.LLD, args...))(t)
	return must(os.ReadFile(out))(t)
}

// launch runs k(out, 5) with room in out for so many words.
func launch(t *testing.T, code []byte, words int) ([]byte, error) {
	module := must(emulator.Load(code))(t)
	out := module.Alloc(4 * words)
	_, err := module.Run(t.Context(), emulator.Launch{
		DynamicStack: 16 << 10,
		Kernel:       "k", Grid: [3]uint32{lanes}, Block: [3]uint32{lanes},
		Args: []emulator.Arg{emulator.Pointer(out), emulator.Value([]byte{5, 0, 0, 0})},
	})
	return out.Bytes(), err
}

// buildApart has each compiler make an object of one source, and links them.
func buildApart(t *testing.T, target string, level toolchain.Level, sources [2][]byte, compilers [2]string) []byte {
	var objects [2][]byte
	for i, source := range sources {
		if compilers[i] == "wavec" {
			opts := toolchain.Options{Targets: []string{target}, Level: level, Emit: toolchain.EmitObject, Features: []string{flatScratch}, Check: true}
			objects[i] = must(toolchain.Compile([]toolchain.Input{{Name: "in.ll", Data: source}}, opts))(t)
			continue
		}
		// llc gives a kernel only as many registers as some function of its own module uses.
		source = append(source[:len(source):len(source)], "define weak void @widest() { call void asm \"\", \"~{v127},~{s99},~{vcc}\"() ret void }"...)
		flags := append(tools.LLCFlags(target), "-mattr="+flatScratch, "-filetype=obj")
		objects[i] = must(os.ReadFile(must(tools.RunCached(source, tools.LLC, flags...))(t)))(t)
	}
	linked := link(t, objects[:]...)
	tools.Check(t, checker.Check(linked))
	return linked
}

func TestCallsBetweenObjects(t *testing.T) {
	tools.Need(t, tools.LLC, tools.LLD)
	sources := [2][]byte{must(os.ReadFile("testdata/kernel.ll"))(t), must(os.ReadFile("testdata/middle.ll"))(t)}
	for _, target := range []string{"gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"} {
		for _, compilers := range [][2]string{{"wavec", "llc"}, {"llc", "wavec"}, {"wavec", "wavec"}} {
			t.Run(fmt.Sprint(target, compilers), func(t *testing.T) {
				out := must(launch(t, buildApart(t, target, toolchain.O2, sources, compilers), lanes))(t)
				for i := range uint32(lanes) {
					if got, want := binary.LittleEndian.Uint32(out[4*i:]), 2*i*3+i+5+2+100; got != want {
						t.Fatalf("out[%d] is %d, not %d", i, got, want)
					}
				}
			})
		}
	}
}

// A linker chooses the first @f, which needs more registers, stack and inputs than the second.
const (
	greedyCallee = `define LINKAGE i32 @f() noinline {
  %slot = alloca [64 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %slot, i32 63
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  store volatile i32 %group, ptr addrspace(5) %last
  %zero = load volatile i32, ptr addrspace(5) %last
  %seven = call i32 asm "v_add_nc_u32 $0, 7, $1", "={v100},v"(i32 %zero)
  ret i32 %seven
}
@address = addrspace(1) global ptr @f
`
	modestCallee = `define LINKAGE i32 @f() noinline { ret i32 RESULT }
@address = external addrspace(1) global ptr
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %x = call i32 @f()
  %theirs = load ptr, ptr addrspace(1) @address
  %same = icmp eq ptr %theirs, ADDRESS
  %y = select i1 %same, i32 %x, i32 0
  store i32 %y, ptr addrspace(1) %out
  ret void
}
`
)

func TestLinkerChoosesAnotherDefinition(t *testing.T) {
	tools.Need(t, tools.LLD)
	for i, c := range [][4]string{
		{"external", "weak", "1", "%theirs"},
		{"external", "linkonce", "1", "@f"},
		{"linkonce_odr", "linkonce_odr", "7", "%theirs"},
		{"weak_odr", "weak_odr", "7", "@f"},
		{"external", "available_externally", "7", "%theirs"},
		{"external", "available_externally", "7", "@f"},
	} {
		t.Run(fmt.Sprint(i, c[1]), func(t *testing.T) {
			expectSeven(t, strings.Replace(greedyCallee, "LINKAGE", c[0], 1),
				strings.NewReplacer("LINKAGE", c[1], "RESULT", c[2], "ADDRESS", c[3]).Replace(modestCallee))
		})
	}
}

func TestAvailableVariableIsTheOtherObjects(t *testing.T) {
	tools.Need(t, tools.LLD)
	expectSeven(t, `@v = addrspace(1) global i32 5
define void @set() { store i32 7, ptr addrspace(1) @v ret void }`, `@v = available_externally addrspace(1) global i32 5
declare void @set()
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  call void @set()
  %x = load i32, ptr addrspace(1) @v
  store i32 %x, ptr addrspace(1) %out
  ret void
}`)
}

func TestCallOfAliasGetsItsLDS(t *testing.T) {
	tools.Need(t, tools.LLD)
	expectSeven(t, "define void @other() { ret void }", `@lds = internal addrspace(3) global i32 poison
define i32 @f() noinline {
  store volatile i32 7, ptr addrspace(3) @lds
  %x = load volatile i32, ptr addrspace(3) @lds
  ret i32 %x
}
@alias = alias i32 (), ptr @f
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %x = call i32 @alias()
  store i32 %x, ptr addrspace(1) %out
  ret void
}`)
}

func expectSeven(t *testing.T, first, second string) {
	t.Helper()
	for _, level := range []toolchain.Level{toolchain.O0, toolchain.O2} {
		code := buildApart(t, "gfx1100", level, [2][]byte{[]byte(first), []byte(second)}, [2]string{"wavec", "wavec"})
		if got := binary.LittleEndian.Uint32(must(launch(t, code, 1))(t)); got != 7 {
			t.Errorf("%v: got %d, not 7", level, got)
		}
	}
}

func TestAnotherStackIsRefused(t *testing.T) {
	_, err := compile(must(os.ReadFile("testdata/middle.ll"))(t), "gfx90a", toolchain.EmitObject)
	if err == nil || !strings.Contains(err.Error(), flatScratch) {
		t.Errorf("got %v", err)
	}
}

const faulty = `#line 1 "helper.h"
__attribute__((noinline)) static void put(global int *out, int i, int x) {
  out[i] = x;
}
#line 1 "kernel.cl"
kernel void k(global int *out, int n) {
  int i = __builtin_amdgcn_workitem_id_x();
  if (i < 8)
    out[i + 8] = n;
  put(out, i, n * i);
}
`

func TestLineTables(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLD, symbolizer, dwarfdump)
	path := must(tools.Bitcode([]byte(faulty), "-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2", "-g"))(t)
	source := must(os.ReadFile(path))(t)
	for name, code := range map[string][]byte{
		"loadable": must(compile(source, "gfx1100", toolchain.EmitBinary))(t),
		"linked":   link(t, must(compile(source, "gfx1100", toolchain.EmitObject))(t)),
	} {
		file := save(t, code)
		must(tools.Run(nil, dwarfdump, "--verify", file))(t)
		for words, want := range map[int]string{8: "kernel.cl:4:16", 16: "helper.h:2:10"} {
			_, err := launch(t, code, words)
			fault, ok := errors.AsType[*emulator.Fault](err)
			if !ok || !strings.HasSuffix(fault.Source, want) || !strings.Contains(fault.Error(), want) {
				t.Fatalf("%s: no fault at %s: %v", name, want, err)
			}
			named := must(tools.Run(nil, symbolizer, "--obj="+file, fmt.Sprint(fault.PC)))(t)
			if !strings.Contains(string(named), want) {
				t.Errorf("%s: llvm-symbolizer says %q, not %s", name, named, want)
			}
		}
	}
}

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
		Kernel: "k", Grid: [3]uint32{lanes}, Block: [3]uint32{lanes},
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
	for _, target := range []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"} {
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

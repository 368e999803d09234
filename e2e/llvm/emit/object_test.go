package emit_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
	"github.com/wavec-dev/wavec/toolchain"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		tools.Check(t, err)
		return v
	}
}

func compile(t *testing.T, source []byte, opts toolchain.Options) []byte {
	t.Helper()
	return must[[]byte](t)(toolchain.Compile([]toolchain.Input{{Name: "input", Data: source}}, opts))
}

func read(t *testing.T, object []byte) *hsaco.Object {
	t.Helper()
	return must[*hsaco.Object](t)(hsaco.Read(object))
}

// readelf returns the lines of llvm-readelf that keep does match and drop does not.
func readelf(t *testing.T, object []byte, flag, keep, drop string) (lines []string) {
	t.Helper()
	path := must[string](t)(tools.Store("object.hsaco", object))
	kept, dropped := regexp.MustCompile(keep), regexp.MustCompile(drop)
	for line := range strings.Lines(string(must[[]byte](t)(tools.Run(nil, tools.Readelf, flag, path)))) {
		if !dropped.MatchString(line) && kept.MatchString(line) {
			lines = append(lines, strings.Join(strings.Fields(kept.FindString(line)), " "))
		}
	}
	return lines
}

func compareLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want), 1) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Errorf("%s differ at line %d:\ngot  %q\nwant %q", what, i, got[max(i-2, 0):min(i+3, len(got))], want[max(i-2, 0):min(i+3, len(want))])
			return
		}
	}
}

// place names an address by the symbol that it lies in.
func place(o *hsaco.Object, address uint64) string {
	for _, s := range slices.Backward(o.Symbols) {
		if address-s.Addr < s.Size {
			return fmt.Sprintf("%s+%d", s.Name, address-s.Addr)
		}
	}
	return "?"
}

// variables lists the bytes of every variable, and every relocation within one.
func variables(o *hsaco.Object) (lines []string) {
	for _, s := range o.Symbols {
		if s.Type == elf.STT_OBJECT && !strings.HasSuffix(s.Name, ".kd") {
			lines = append(lines, fmt.Sprintf("%s %d %x", s.Name, s.Size, bytes.TrimRight(o.Bytes(s.Addr, s.Size), "\x00")))
		}
	}
	for _, r := range o.Relocs {
		if at := place(o, r.Addr); at != "?" { // llc has a GOT
			lines = append(lines, at+" holds "+place(o, r.Value))
		}
	}
	slices.Sort(lines)
	return lines
}

// splitMarks takes the race checker's marks, which LLVM has not, out of the variables.
func splitMarks(lines []string) (functions, others []string) {
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, hsaco.MarksPrefix); ok {
			functions = append(functions, strings.Fields(rest)[0])
		} else {
			others = append(others, line)
		}
	}
	return functions, others
}

// settings returns the part of a descriptor that does not depend on the code.
func settings(d hsaco.Descriptor) hsaco.Descriptor {
	return hsaco.Descriptor{
		GroupSegmentSize: d.GroupSegmentSize, KernargSize: d.KernargSize, Round32: d.Round32, Round16And64: d.Round16And64,
		Denorm32: d.Denorm32, Denorm16And64: d.Denorm16And64, DX10Clamp: d.DX10Clamp, IEEEMode: d.IEEEMode, RoundRobin: d.RoundRobin,
		FP16Overflow: d.FP16Overflow, WGPMode: d.WGPMode, MemOrdered: d.MemOrdered, ForwardProgress: d.ForwardProgress,
		Exceptions: d.Exceptions, TGSplit: d.TGSplit, SharedVGPRBlocks: d.SharedVGPRBlocks, Wave32: d.Wave32, UsesDynamicStack: d.UsesDynamicStack,
	}
}

// padding describes the end of the code.
func padding(t *testing.T, object []byte, gen isa.Gen) string {
	if gen == isa.GFX908 { // it has none, as TestStartAndEndBesideLLVM shows
		return ""
	}
	text := must[[]byte](t)(must[*elf.File](t)(elf.NewFile(bytes.NewReader(object))).Section(".text").Data())
	size := map[bool]int{true: 1024, false: 384}[gen.Has(feature.AGPRs)]
	if gen == isa.GFX103 {
		size = 192
	}
	return fmt.Sprintf("%d %x", len(text)%64, text[len(text)-size:])
}

func TestObjectBesideLLVM(t *testing.T) {
	features := must[[]byte](t)(os.ReadFile("testdata/features.ll"))
	for i, id := range append([]string{"gfx90a:sramecc+:xnack-", "gfx11-generic"}, targets...) {
		t.Run(id, func(t *testing.T) {
			source, version := features, 6
			if i%3 == 2 {
				source, version = append(slices.Clip(source), `!llvm.module.flags = !{!9} !9 = !{i32 1, !"amdhsa_code_object_version", i32 500}`...), 5
			}
			ours := compile(t, source, toolchain.Options{Targets: []string{id}})
			theirs := must[[]byte](t)(tools.LLVMCodeObject(source, id))
			for _, view := range [][3]string{
				{"--file-header", `(Magic|Type|Machine|Flags):.*`, `^$`},
				{"--dynamic-table", `\([A-Z_]+\)`, `^$`},
				{"--program-headers", `^  (LOAD|DYNAMIC|NOTE|PHDR|GNU_STACK) `, `^$`},
				{"--notes", `.+`, `NT_AMDGPU|gpr_(spill_)?count|private_segment_fixed_size`},
			} {
				got, want := readelf(t, ours, view[0], view[1], view[2]), readelf(t, theirs, view[0], view[1], view[2])
				if view[0] == "--program-headers" {
					got, want = slices.Compact(slices.Sorted(slices.Values(got))), slices.Compact(slices.Sorted(slices.Values(want)))
				}
				compareLines(t, view[0], got, want)
			}
			got, want := read(t, ours), read(t, theirs)
			compareLines(t, "exports", exports(t, ours), exports(t, theirs))
			marks, own := splitMarks(variables(got))
			compareLines(t, "variables", own, variables(want))
			compareLines(t, "functions with marks", marks, []string{"hidden:", "recursive"}) // those with volatile stores
			if got.Version != version || padding(t, ours, got.Target.Gen) != padding(t, theirs, got.Target.Gen) {
				t.Errorf("version %d, or the padding after the code, is wrong", got.Version)
			}
			for _, k := range want.Kernels {
				if a, b := settings(got.Kernel(k.Name).Descriptor), settings(k.Descriptor); a != b {
					t.Errorf("the descriptor of %s:\ngot  %+v\nwant %+v", k.Name, a, b)
				}
			}
			for _, name := range []string{"calls", "indirect"} {
				if k := got.Kernel(name); k.VGPRCount < 100 || k.PrivateSegmentSize < 256 || !k.Descriptor.PrivateSegment {
					t.Errorf("%s lacks what its callee needs: %+v", name, k.KernelMetadata)
				}
			}
		})
	}
}

func exports(t *testing.T, object []byte) (lines []string) {
	for _, s := range must[[]elf.Symbol](t)(must[*elf.File](t)(elf.NewFile(bytes.NewReader(object))).DynamicSymbols()) {
		if s.Section != elf.SHN_UNDEF {
			lines = append(lines, fmt.Sprint(s.Name, elf.ST_BIND(s.Info), elf.ST_TYPE(s.Info), elf.ST_VISIBILITY(s.Other)))
		}
	}
	slices.Sort(lines)
	return lines
}

// instructions lists the bytes of every instruction, but names what a pc-relative address leads to.
func instructions(t *testing.T, o *hsaco.Object) (lines []string) {
	arch := isa.Arch{Gen: o.Target.Gen, Wave64: !o.Kernels[0].Descriptor.Wave32}
	for _, s := range slices.SortedFunc(slices.Values(o.Symbols), func(a, b hsaco.Symbol) int { return strings.Compare(a.Name, b.Name) }) {
		var in isa.Inst
		var pc uint64
		for code := o.Bytes(s.Addr, s.Size); s.Type == elf.STT_FUNC && len(code) > 0; {
			size := must[int](t)(isa.Decode(arch, code, &in))
			line := fmt.Sprintf("%x", code[:size])
			switch code = code[size:]; {
			case in.Op == isa.S_GETPC_B64:
				pc = s.Addr + s.Size - uint64(len(code))
			case pc != 0 && in.Op == isa.S_ADD_U32:
				pc, line = pc+in.Src[1].Bits, line[:8]
			case pc != 0 && in.Op == isa.S_ADDC_U32:
				pc, line = 0, line[:8]+place(o, pc+in.Src[1].Bits<<32)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// assemble makes a code object from wavec's text, with LLVM's tools.
func assemble(t *testing.T, source []byte, id string) []byte {
	opts := toolchain.Options{Targets: []string{id}, Emit: toolchain.EmitAssembly}
	flags := []string{"-triple=amdgcn-amd-amdhsa", "-filetype=obj"}
	relocatable := must[[]byte](t)(tools.Run(compile(t, source, opts), tools.MC, append(flags, tools.LLCFlags(id)[1:]...)...))
	path := must[string](t)(tools.Store("assembled.o", relocatable))
	return must[[]byte](t)(tools.Run(nil, tools.LLD, "-shared", path, "-o", "-"))
}

// checkAssembly compares the object from wavec's text with wavec's own.
func checkAssembly(t *testing.T, source []byte, id string) {
	got, want := read(t, assemble(t, source, id)), read(t, compile(t, source, toolchain.Options{Targets: []string{id}}))
	compareLines(t, "instructions", instructions(t, got), instructions(t, want))
	compareLines(t, "variables", append(variables(got), "end"), append(variables(want), "end"))
	if !reflect.DeepEqual(got.Metadata, want.Metadata) {
		t.Errorf("metadata:\ngot  %+v\nwant %+v", got.Metadata, want.Metadata)
	}
	for _, k := range want.Kernels {
		other := got.Kernel(k.Name)
		if other.Descriptor.EntryOffset = k.Descriptor.EntryOffset; other.Descriptor != k.Descriptor || place(got, other.Entry) != place(want, k.Entry) {
			t.Errorf("the descriptor of %s:\ngot  %+v\nwant %+v", k.Name, other.Descriptor, k.Descriptor)
		}
	}
}

func TestAssemblyText(t *testing.T) {
	features := must[[]byte](t)(os.ReadFile("testdata/features.ll"))
	for _, id := range append([]string{"gfx90a:xnack-"}, targets...) {
		t.Run(id, func(t *testing.T) { checkAssembly(t, features, id) })
	}
}

// TestCorpus checks real modules' metadata against llc, and their text against their objects.
func TestCorpus(t *testing.T) {
	ids := []string{"gfx1100"}
	if tools.Full() {
		ids = []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"}
	}
	for _, id := range ids {
		for _, m := range tools.Sample(must[[]*corpus.Module](t)(corpus.Modules(id, corpus.Imageless...)), 9) {
			t.Run(id+"/"+m.Name, func(t *testing.T) {
				source := must[[]byte](t)(m.Bitcode())
				checkAssembly(t, source, id)
				got := read(t, compile(t, source, toolchain.Options{Targets: []string{id}}))
				for _, want := range read(t, must[[]byte](t)(tools.LLVMCodeObject(source, id))).Kernels {
					if k := got.Kernel(want.Name); !reflect.DeepEqual(signature(k), signature(&want)) {
						t.Errorf("got  %+v\nwant %+v", signature(k), signature(&want))
					}
				}
			})
		}
	}
}

// signature returns the part of a kernel's metadata that does not depend on its code.
func signature(k *hsaco.Kernel) hsaco.KernelMetadata {
	m := *k.KernelMetadata
	m.AGPRCount, m.SGPRCount, m.VGPRCount, m.SGPRSpillCount, m.VGPRSpillCount = nil, 0, 0, 0, 0
	m.PrivateSegmentSize, m.GroupSegmentSize, m.WorkgroupProcessorMode = 0, 0, nil // llc moves some private arrays to LDS
	return m
}

package corpus_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// show returns what one of LLVM's tools prints for a file with that content.
func show(t *testing.T, content []byte, program string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	tools.Check(t, os.WriteFile(path, content, 0o666))
	out, err := tools.Run(nil, program, append(flags, path)...)
	tools.Check(t, err)
	return string(out)
}

// TestDisassembly has llvm-objdump decode every instruction, and find the same
// ones in what llvm-mc makes of --emit=asm.
func TestDisassembly(t *testing.T) {
	eachModule(t, tools.Generations, func(t *testing.T, target, _ string, bitcode []byte) {
		direct := disassemble(t, compile(t, compiler.O2, target, bitcode))

		asText := compiler.O2
		asText.Options.Emit = toolchain.EmitAssembly
		object := show(t, compile(t, asText, target, bitcode), tools.MC, "-triple=amdgcn-amd-amdhsa", "-mcpu="+target, "-filetype=obj", "-o", "-")
		assembled := disassemble(t, []byte(show(t, []byte(object), tools.LLD, "-shared", "-o", "-")))

		for i := range min(len(direct), len(assembled)) {
			if direct[i].bytes != assembled[i].bytes {
				t.Fatalf("instruction %d is %v, but %v by way of llvm-mc", i, direct[i], assembled[i])
			}
		}
		if len(direct) == 0 || len(direct) != len(assembled) {
			t.Errorf("%d instructions, but %d by way of llvm-mc", len(direct), len(assembled))
		}
	})
}

type instruction struct{ text, bytes string }

var (
	disassemblyLine = regexp.MustCompile(`^\t(.*?)\s*// [0-9A-F]+:((?: [0-9A-F]{8})+)`)
	undecoded       = regexp.MustCompile(`^\.|<unknown>|(?i)invalid`)
)

// disassemble leaves out padding, and the distances that follow s_getpc, which
// depend on where the linker puts the data.
func disassemble(t *testing.T, object []byte) (code []instruction) {
	relative := 0
	for line := range strings.Lines(show(t, object, tools.Objdump, "-d", "-z")) {
		if line[0] != '\t' {
			continue
		}
		match := disassemblyLine.FindStringSubmatch(line)
		if match == nil || undecoded.MatchString(match[1]) {
			t.Fatalf("llvm-objdump cannot decode %s", line)
		}
		in := instruction{match[1], match[2]}
		switch {
		case strings.HasPrefix(in.text, "s_getpc"), strings.HasPrefix(in.text, "s_get_pc"):
			relative = 2
		case relative > 0 && strings.HasPrefix(in.text, "s_add"):
			relative--
			in.bytes = in.bytes[:9]
		case in.text == "s_code_end" || in.text == "s_nop 0" && len(code) > 0 && endsFunction(code[len(code)-1]):
			continue
		}
		code = append(code, in)
	}
	return code
}

func endsFunction(in instruction) bool {
	return in.text == "s_endpgm" || strings.HasPrefix(in.text, "s_setpc") || strings.HasPrefix(in.text, "s_set_pc") || strings.HasPrefix(in.text, "s_branch")
}

// TestSameInterfaceAsLLVM compares what a runtime needs to call each kernel.
func TestSameInterfaceAsLLVM(t *testing.T) {
	eachModule(t, tools.Generations, func(t *testing.T, target, _ string, bitcode []byte) {
		reference, err := tools.LLVMCodeObject(bitcode, target)
		tools.Check(t, err)
		got, want := interfaces(t, compile(t, compiler.O2, target, bitcode)), interfaces(t, reference)
		if names := slices.Sorted(maps.Keys(got)); len(names) == 0 || !slices.Equal(names, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("the kernels are %q, want %q", names, slices.Sorted(maps.Keys(want)))
		}
		for name := range want {
			if got[name] != want[name] {
				t.Errorf("%s has\n%s\nwant\n%s", name, got[name], want[name])
			}
		}
	})
}

var (
	kernelName    = regexp.MustCompile(`\n    \.name: +(.*)`)
	argument      = regexp.MustCompile(`\n      - \..*(\n        .*)*`)
	kernelSetting = regexp.MustCompile(`\n    \.(symbol|language|max_flat_workgroup_size|reqd_workgroup_size|wavefront_size|uniform_work_group_size):.*(\n      - \d+)*`)
)

// interfaces maps each kernel to llvm-readelf's lines on its explicit
// arguments and launch.
func interfaces(t *testing.T, object []byte) map[string]string {
	kernels := make(map[string]string)
	for entry := range strings.SplitSeq(show(t, object, tools.Readelf, "--notes"), "\n  - .") {
		name := kernelName.FindStringSubmatch(entry)
		if name == nil {
			continue
		}
		explicit := slices.DeleteFunc(argument.FindAllString(entry, -1), func(arg string) bool { return strings.Contains(arg, " hidden_") })
		kernels[name[1]] = strings.Join(append(explicit, kernelSetting.FindAllString(entry, -1)...), "")
	}
	return kernels
}

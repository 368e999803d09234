package lld

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/toolchain"
)

func TestOptions(t *testing.T) {
	for line, want := range map[string]toolchain.Options{
		// As clang 22 calls it for hipcc, and as its linker wrapper does.
		"-flavor gnu -m elf64_amdgpu --no-undefined -shared -plugin-opt=-amdgpu-internalize-symbols --lto-partitions=8 " +
			"-plugin-opt=mcpu=gfx942 -plugin-opt=O3 --lto-CGO3 -plugin-opt=-mattr=-xnack,+cumode -save-temps " +
			"-plugin-opt=-amdgpu-early-inline-all=true -plugin-opt=-amdgpu-function-calls=false --whole-archive -o out in --no-whole-archive": {
			Targets: []string{"gfx942"}, Internalize: true, Features: []string{"-xnack", "+cumode"},
		},
		"--no-undefined -shared -plugin-opt=mcpu=gfx1100 -plugin-opt=O0 --lto-CGO0 in -plugin-opt=-mattr=+wavefrontsize64": {
			Targets: []string{"gfx1100"}, Level: toolchain.O0, Features: []string{"+wavefrontsize64"},
		},
		"--lto-O0 -O2 -z defs --threads=3 --build-id --build-id=sha1":                 {Level: toolchain.O0, Jobs: 3},
		"-mllvm -amdhsa-code-object-version=5 --mllvm=--fp-contract=fast -r":          {CodeObjectVersion: 5, FuseMultiplyAdd: true, Emit: toolchain.EmitObject},
		"-mllvm -amdgpu-internalize-symbols -mllvm -amdgpu-internalize-symbols=false": {},
		"--rocm-device-libs=folder":                 {DeviceLibs: "folder"},
		"--plugin-opt emit-asm -plugin LLVMgold.so": {Emit: toolchain.EmitAssembly},
	} {
		if c, err := Parse(strings.Fields(line), nil); err != nil || !reflect.DeepEqual(c.options, want) {
			t.Errorf("%s\ngives %+v, %v\nwant %+v", line, c, err, want)
		}
	}
}

// kernel defines a kernel, and a function that calls others.
func kernel(name, function string, callees ...string) string {
	text, calls := "", ""
	for _, callee := range callees {
		linkage, callee, _ := strings.Cut(callee, "@")
		text += fmt.Sprintf("declare %s void @%s()\n", linkage, callee)
		calls += fmt.Sprintf("store volatile ptr @%s, ptr null\n", callee)
	}
	return text + fmt.Sprintf("define void @%s() {\n%sret void\n}\ndefine amdgpu_kernel void @%s() {\ncall void @%[1]s()\nret void\n}\n", function, calls, name)
}

func header(name string, size int) string { return fmt.Sprintf("%-48s%-10d`\n", name, size) }

func entry(name, body string) string { return header(name, len(body)) + body + "\n"[:len(body)%2] }

func elfFor(machine byte) string {
	return "\x7fELF" + strings.Repeat("\x00", 14) + string([]byte{machine, 0})
}

func writeFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const longName = "a member with a long name.bc"
	for name, text := range map[string]string{
		"main.ll": kernel("main", "entry", "@f", "extern_weak@unused"),
		"f.ll":    kernel("plain_f", "f"),
		"first/libk.a": archiveMagic + entry("/", "index") + entry("//", longName+"/\n") + entry("g.bc/", kernel("of_g", "g")) +
			entry("/0", kernel("of_f", "f", "@g")) + entry("unused.bc/", kernel("of_unused", "unused")),
		"second/libk.a": archiveMagic + entry("#1/12", "__.SYMDEF\x00\x00\x00x") + entry("#1/4", "f.bc"+kernel("bsd_f", "f")),
		"second/thin.a": thinMagic + entry("//", "../f.ll/\n") + header("/0", 1000),
		"empty.a":       archiveMagic,
		"bad member.a":  archiveMagic + entry("x.bc/", "nonsense"),
		"cut.a":         archiveMagic + header("x/", 10) + "short",
		"with space.ll": kernel("spaced", "f"),
		"outer.rsp":     "\ufeff\"main.ll\"\r\n@inner.rsp\r\n",
		"inner.rsp":     `with\ space.ll`,
		"hash.rsp":      "main.ll #f.ll",
		"#f.ll":         kernel("hashed", "f"),
		"bad.rsp":       `'bad member.a'`,
		"loop.rsp":      "@loop.rsp",
		"host.o":        elfFor(62),
		"finished.o":    elfFor(224),
		"finished.a":    archiveMagic + entry("x.o/", elfFor(224)),
		"bundle.bc": string(hsaco.Bundle([]hsaco.BundleEntry{
			{Target: "gfx90a", Data: []byte(kernel("for_90a", "f"))},
			{Target: "gfx942:xnack+", Data: []byte(kernel("with_xnack", "f"))},
			{Target: "gfx942:xnack-", Data: []byte(kernel("without_xnack", "f"))},
		})),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func run(line string) ([]byte, error) {
	c, err := Parse(strings.Fields("-plugin-opt=mcpu=gfx942 "+line), os.ReadFile)
	if err != nil {
		return nil, err
	}
	out, _, err := c.Link()
	return out, err
}

func TestWhichMembersAreLinked(t *testing.T) {
	writeFiles(t)
	for line, want := range map[string]string{
		"@hash.rsp":                                              "hashed main",
		"main.ll first/libk.a":                                   "main of_f of_g",
		"first/libk.a empty.a main.ll":                           "main of_f of_g",
		"main.ll first/libk.a -u unused":                         "main of_f of_g of_unused",
		"main.ll --whole-archive first/libk.a":                   "main of_f of_g of_unused",
		"--whole-archive main.ll --no-whole-archive -lk -Lfirst": "main of_f of_g",
		"main.ll -L second -L first -l k":                        "bsd_f main",
		"main.ll --library-path=second -l:thin.a":                "main plain_f",
		"main.ll first/libk.a f.ll":                              "main plain_f",
		"main.ll second/libk.a first/libk.a":                     "bsd_f main",
		"main.ll --start-lib f.ll f.ll --end-lib":                "main plain_f",
		"@outer.rsp": "main spaced",
		"main.ll bundle.bc -plugin-opt=-mattr=-xnack": "main without_xnack",
		"main.ll bundle.bc -plugin-opt=mcpu=gfx90a":   "for_90a main",
	} {
		out, err := run("-shared " + line)
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		object, err := hsaco.Read(out)
		if err != nil {
			t.Fatal(err)
		}
		var kernels []string
		for _, k := range object.Kernels {
			kernels = append(kernels, k.Name)
		}
		if slices.Sort(kernels); strings.Join(kernels, " ") != want {
			t.Errorf("%s gives the kernels %v, want %s", line, kernels, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	writeFiles(t)
	for line, want := range map[string]string{
		"--pie -m elf_x86_64 host.o":                "for the host (-m elf_x86_64), and wavec links only AMDGPU code\nhint: name the host's linker",
		"-plugin-opt=lto-wrapper -m elf_x86_64":     "for the host",
		"-flavor link":                              "for the host",
		"host.o":                                    "for the host (host.o is not for AMDGPU)",
		"-shared finished.o":                        "finished.o is a finished object, and wavec links only LLVM IR\nhint: compile it with -foffload-lto",
		"-shared f.ll finished.a":                   "finished.a(x.o) is a finished object",
		"-shared f.ll --wrap=f":                     "option --wrap=f, which could change",
		"-shared f.ll -z muldefs":                   "option -z muldefs",
		"-shared f.ll -plugin-opt=emit-llvm":        "option -plugin-opt=emit-llvm",
		"-shared f.ll -mllvm -denormal-fp-math=x":   "option -mllvm -denormal-fp-math=x",
		"-shared f.ll -mllvm -mattr=+tgsplit":       "+tgsplit",
		"-shared f.ll -o":                           "-o needs a value",
		"f.ll":                                      "give -shared",
		"-shared":                                   "there is no input",
		"-shared main.ll -lk":                       "cannot find the library -lk",
		"-shared first/libk.a":                      "--whole-archive",
		"-shared main.ll cut.a":                     "cut.a: the archive is damaged",
		"-shared f.ll @bad.rsp":                     "bad member.a(x.bc):1:1: error",
		"-shared main.ll bundle.bc":                 "the bundle is for gfx90a, gfx942:xnack+, gfx942:xnack-",
		"-shared main.ll --whole-archive f.ll f.ll": "defined twice",
		"@loop.rsp":                                 "includes itself",
	} {
		if _, err := run(line); err == nil || !strings.Contains(diag.Report(err), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestEveryCutOfAnArchiveIsReadOrRefused(t *testing.T) {
	writeFiles(t)
	for _, name := range []string{"first/libk.a", "second/libk.a", "second/thin.a"} {
		whole, _ := os.ReadFile(name)
		all, err := readArchive(name, whole, os.ReadFile)
		if err != nil {
			t.Fatal(err)
		}
		for size := len(archiveMagic); size < len(whole); size++ {
			members, _ := readArchive(name, whole[:size:size], os.ReadFile)
			for i, m := range members {
				if !bytes.Equal(m.Data, all[i].Data) {
					t.Errorf("%s cut to %d bytes gives a part of %s", name, size, m.Name)
				}
			}
		}
	}
}

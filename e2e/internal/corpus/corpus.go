// Package corpus turns real GPU programs that Debian ships into the bitcode
// that users bring: optimised by clang -O2, with the device libraries linked in.
package corpus

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// The sets of programs.
const (
	Science   = "science"   // silx and pyFAI
	Hashcat   = "hashcat"   // password hashes
	HIP       = "hip"       // rocPRIM and rocRAND; AMDGPU only
	Darktable = "darktable" // photo filters; they need images
)

// Imageless lists the sets that do without images.
var Imageless = []string{Science, Hashcat, HIP}

var recipes = map[string]func(target string) ([]*Module, error){
	Science:   science,
	Hashcat:   hashcat,
	HIP:       hip,
	Darktable: darktable,
}

// A Module is one program, ready for clang.
type Module struct {
	Name   string // such as "hashcat-m03200-pure"
	source []byte
	flags  []string
}

// Modules returns the modules of the sets for an AMDGPU processor or spirv64.
// It compiles none of them.
func Modules(target string, sets ...string) ([]*Module, error) {
	var all []*Module
	for _, set := range sets {
		recipe, ok := recipes[set]
		if !ok {
			return nil, fmt.Errorf("the corpus has no set %q", set)
		}
		modules, err := recipe(target)
		if err != nil {
			return nil, err
		}
		all = append(all, modules...)
	}
	return all, nil
}

// Sample returns the modules without images that the tests run on a target: all
// on the primary one or under tools.Full, and otherwise a few small ones.
func Sample(target string) ([]*Module, error) {
	if target == tools.Primary || tools.Full() {
		return Modules(target, Imageless...)
	}
	modules, err := Modules(target, Science)
	return tools.Sample(modules, 11), err
}

// Source returns the module's text, and the flags with which clang compiles it.
func (m *Module) Source() (text []byte, flags []string) { return m.source, m.flags }

// With returns the module as clang builds it with more flags.
func (m *Module) With(flags ...string) *Module {
	return &Module{m.Name, m.source, slices.Concat(m.flags, flags)}
}

// BitcodeFile returns the path of the module's bitcode in the cache.
func (m *Module) BitcodeFile() (string, error) {
	return tools.Bitcode(m.source, slices.Concat(m.flags, []string{"-O2", "-w"})...)
}

// From returns the path of the IR that another clang makes: bitcode if form is -c, text if -S.
func (m *Module) From(clang, form string) (string, error) {
	return tools.RunCached(m.source, clang, slices.Concat(m.flags, []string{"-O2", "-w", "-emit-llvm", form, "-", "-o", "-"})...)
}

// Bitcode returns the module's bitcode.
func (m *Module) Bitcode() ([]byte, error) {
	path, err := m.BitcodeFile()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func isSPIRV(target string) bool { return strings.HasPrefix(target, "spirv") }

func openCLFlags(target string, more ...string) ([]string, error) {
	machine, err := tools.ClangFlags(target)
	if isSPIRV(target) {
		machine = append(machine, "-Damd_bitalign(a,b,c)=((uint)(upsample((uint)(a),(uint)(b))>>((c)&31)))")
	} else {
		machine = append(machine, "-mllvm", "-amdgpu-internalize-symbols") // keep only what kernels reach
	}
	return slices.Concat([]string{"-xcl", "-cl-std=CL1.2"}, machine, more), err
}

func defines(words string) []string {
	var flags []string
	for word := range strings.FieldsSeq(words) {
		flags = append(flags, "-D"+word)
	}
	return flags
}

// concatenate assembles a program from its files, as its application does.
func concatenate(name string, flags []string, paths ...string) (*Module, error) {
	module := &Module{Name: name, flags: flags}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		module.source = append(append(module.source, text...), '\n')
	}
	return module, nil
}

// Package mlcorpus makes Triton kernels of the kinds that ML libraries ship into LLVM IR, without
// a GPU, and gives them input and known results. The recipe is the Python in the folder recipe.
// Triton and vLLM come from conda-forge, and their code is never committed.
package mlcorpus

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

// The sets of modules.
const (
	Own   = "own"   // GEMM tiles, fp8, microscaling, attention both ways, norms
	VLLM  = "vllm"  // flash, paged and MLA attention, MoE, AWQ, LoRA, Mamba, gated delta nets
	Heavy = "heavy" // the corners of autotuning spaces, on which LLVM takes up to a minute
)

var (
	// Sets lists them all.
	Sets = []string{Own, VLLM, Heavy}
	// Targets are the processors that the benchmarks take by default.
	Targets = []string{"gfx942", "gfx950", "gfx1100", "gfx1201"}
	// AllTargets are all that the recipe serves.
	AllTargets = append([]string{"gfx908", "gfx1250"}, Targets...)
)

//go:embed recipe/*.py
var recipe embed.FS

// A Module is one kernel, specialised for a target.
type Module struct {
	Name   string // such as "own-attn-fp16-d64"
	Target string
	stem   string
}

// Modules returns the modules of the sets for a processor.
func Modules(target string, sets ...string) (all []*Module, err error) {
	for _, set := range sets {
		if !slices.Contains(Sets, set) {
			return nil, fmt.Errorf("the ML corpus has no set %q for %s", set, target)
		}
		dir, err := tools.Derived("ml-"+set+"-"+target, recipe, func(dir string) error { return generate(dir, set, target) })
		if err != nil {
			return nil, err
		}
		launches, err := filepath.Glob(filepath.Join(dir, set+"-*.json"))
		if err != nil {
			return nil, err
		}
		for _, path := range launches {
			stem := strings.TrimSuffix(path, ".json")
			all = append(all, &Module{filepath.Base(stem), target, stem})
		}
	}
	return all, nil
}

// generate starts a process for each target, as Triton keeps its first target's conversions of 8-bit floats for all others.
func generate(dir, set, target string) error {
	triton, err := tools.Conda("triton=3.6.0")
	if err != nil {
		return err
	}
	args := []string{"-B", filepath.Join(dir, "recipe", "triton_ir.py"), set, target, dir}
	if set != Own {
		prefix, err := tools.CondaFiles("vllm=0.10.2")
		if err != nil {
			return err
		}
		packages, err := filepath.Glob(filepath.Join(prefix, "lib", "python3.*", "site-packages", "vllm"))
		if err != nil || len(packages) == 0 {
			return fmt.Errorf("there is no vllm under %s", prefix)
		}
		args = append(args, packages[0])
	}
	_, err = tools.Run(nil, filepath.Join(triton, "bin", "python"), args...)
	return err
}

// File returns the path of the IR that Triton hands to LLVM's back end.
func (m *Module) File() string { return m.stem + ".ll" }

// RawFile returns the path of the IR that Triton hands to opt -O3.
func (m *Module) RawFile() string { return m.stem + ".raw.ll" }

// MachineFlags returns the flags that Triton gives to both opt and llc, beyond the target.
func MachineFlags(target string) []string {
	if strings.HasPrefix(target, "gfx11") {
		return []string{"-O3", "-mattr=-real-true16"}
	}
	return []string{"-O3"}
}

// LLCFlags returns all that Triton gives to llc, beyond the target.
func LLCFlags(target string) []string { return append(MachineFlags(target), "-fp-contract=fast") }

// misplacedBanks are the modules of over 256 VGPRs that llc 22 gets wrong for CDNA 5, and whose yardstick
// is LLVM 23. In vllm-paged it lifts an s_set_vgpr_msb above an instruction that needs the earlier setting.
var misplacedBanks = []string{
	"own-attnbwd-d128", "vllm-mla-decode", "vllm-paged", "vllm-prefill", "vllm-unified3d", "heavy-gdn-o", "heavy-gdn-h", "heavy-attn-d256",
}

// LLVMCodeObject returns llc's code for [Module.File].
func (m *Module) LLVMCodeObject() ([]byte, error) {
	ir, err := os.ReadFile(m.File())
	if err != nil {
		return nil, err
	}
	flags := LLCFlags(m.Target)
	if strings.HasPrefix(m.Target, "gfx125") {
		if slices.Contains(misplacedBanks, m.Name) {
			return tools.NextLLVMCodeObject(ir, m.Target, "-O3", "-ffp-contract=fast", "-Xclang", "-target-feature", "-Xclang", "-real-true16")
		}
		flags = append(flags, "-mattr=-kernarg-preload") // llc 22 writes a count of 32 user SGPRs as 0
	}
	return tools.LLVMCodeObject(ir, m.Target, flags...)
}

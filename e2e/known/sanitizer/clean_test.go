package sanitizer_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
)

const target = "gfx1100"

// someModes are software LDS at -O0 and the sanitizer at -O2, or all in a full run.
func someModes() []compiler.Mode { return tools.Sample(allModes, 3) }

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("../cases/testdata/addrspace/*.ll")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		ir := read(t, path)
		plain := emulate(t, compiler.O0, ir, target)
		for _, mode := range someModes() {
			t.Run(filepath.Base(path)+"/"+mode.Name, func(t *testing.T) {
				launch := device.Linear("k", 1, 64, device.BufferOf(make([]int32, 64)...), device.ValueOf[int32](3))
				wantSame(t, emulate(t, mode, ir, target), plain, launch)
			})
		}
	}
}

func TestRandomKernels(t *testing.T) {
	seeds := uint64(6)
	if tools.Full() {
		seeds = 100
	}
	for seed := range seeds {
		kernel := &differential.Kernel{IR: randkernel.Generate(seed).IR()}
		for _, mode := range someModes() {
			object, err := mode.Compile(kernel.IR, target)
			if err == nil {
				err = kernel.Check(object)
			}
			if err != nil {
				t.Errorf("seed %d, %s: %v", seed, mode.Name, err)
			}
		}
	}
}

// leakless fails a run that leaves a block allocated.
type leakless struct {
	*device.Emulated
	t *testing.T
}

func (p leakless) Run(l *device.Launch) error {
	defer wantNoLeak(p.t, p.Emulated)
	return p.Emulated.Run(l)
}

// TestPiglit runs the files that mention local memory, and a sample of the rest.
func TestPiglit(t *testing.T) {
	tools.Need(t, tools.Clang)
	all, err := piglit.Load()
	tools.Check(t, err)
	failures, err := piglit.ReadList("../../piglit/testdata/llvm_failures.txt", all)
	tools.Check(t, err)
	var files, others []*piglit.File
	for _, file := range all {
		if bytes.Contains(file.Source, []byte("local ")) {
			files = append(files, file)
		} else {
			others = append(others, file)
		}
	}
	t.Logf("%d files mention local memory", len(files))
	files = append(files, tools.Sample(others, 40)...)
	overruns := map[string]string{"vload/vloada_half-float-constant": "vloada_half3 loads an eighth half from a buffer of seven"}
	for _, mode := range someModes() {
		t.Run(mode.Name, func(t *testing.T) {
			suite := piglit.Suite{Target: target, Omits: failures, Build: func(_ *piglit.File, bitcode []byte) (device.Program, error) {
				program, err := mode.Emulate(bitcode, target)
				return leakless{program, t}, err
			}}
			if mode.Options.SanitizeAddress {
				suite.Fails = overruns
			}
			t.Logf("%d pass", suite.Run(t, files))
		})
	}
}

func TestCorpus(t *testing.T) {
	tools.Need(t, tools.Clang)
	sets := []string{corpus.HIP}
	if tools.Full() {
		sets = corpus.Imageless
	}
	modules, err := corpus.Modules(target, sets...)
	tools.Check(t, err)
	for _, module := range modules {
		bitcode, err := module.Bitcode()
		tools.Check(t, err)
		plain := emulate(t, compiler.O2, bitcode, target)
		for _, mode := range someModes() {
			t.Run(module.Name+"/"+mode.Name, func(t *testing.T) {
				program := leakless{emulate(t, mode, bitcode, target), t}
				for _, w := range workload.Of(module.Name) {
					want, err := w.Run(plain)
					tools.Check(t, err)
					got, err := w.Run(program)
					if err == nil {
						err = w.Compare(got, want)
					}
					if err != nil {
						t.Errorf("%s: %v", w.Kernel, err)
					}
				}
			})
		}
	}
}

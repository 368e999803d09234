package main

import (
	"context"
	_ "embed"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/mlcorpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/toolchain"
)

// A job is a launch of one compiler's code.
type job struct {
	module string
	object []byte
	lds    uint32
	input  *device.Launch
	isML   bool
}

func (j *job) String() string { return j.module + " " + j.input.Kernel[:min(len(j.input.Kernel), 40)] }

// run returns the launch with its results.
func (j *job) run(races bool) (*device.Launch, error) {
	return j.runCode(context.Background(), j.object, races)
}

func (j *job) runCode(ctx context.Context, object []byte, races bool) (*device.Launch, error) {
	program, err := device.Emulate(object)
	if err != nil {
		return nil, err
	}
	program.DynamicLDS, program.Races = j.lds, races
	launch := j.input.Clone()
	return launch, program.RunContext(ctx, launch)
}

// A compiler makes a code object of IR.
type compiler func(ir []byte, target string, isML bool) ([]byte, error)

func llc(ir []byte, target string, isML bool) ([]byte, error) {
	if isML {
		return tools.LLVMCodeObject(ir, target, mlcorpus.LLCFlags(target)...)
	}
	return tools.LLVMCodeObject(ir, target)
}

func wavec(ir []byte, target string, isML bool) ([]byte, error) {
	return toolchain.Compile([]toolchain.Input{{Name: "module", Data: ir}}, toolchain.Options{Targets: []string{target}, FuseMultiplyAdd: isML})
}

// eachJob visits the workloads of the older corpus, the large kernels and the ML corpus.
func eachJob(target string, compile compiler, visit func(*job) error) error {
	return errors.Join(eachOpenCLJob(target, compile, visit), eachMLJob(target, compile, visit))
}

func eachOpenCLJob(target string, compile compiler, visit func(*job) error) error {
	return errors.Join(eachCorpusJob(target, compile, visit), eachLargeJob(target, compile, visit))
}

//go:embed large.cl
var largeSource []byte

const large = "large"

func eachLargeJob(target string, compile compiler, visit func(*job) error) error {
	flags, err := tools.ClangFlags(target)
	if err != nil {
		return err
	}
	path, err := tools.Bitcode(largeSource, append(flags, "-xcl", "-O2")...)
	if err != nil {
		return err
	}
	ir, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	object, err := compile(ir, target, false)
	const elements = 1 << 20
	r, numbers := rand.New(rand.NewPCG(1, 2)), make([]float32, elements)
	for i := range numbers {
		numbers[i] = r.Float32()
	}
	data := device.BufferOf(numbers...)
	for _, k := range []struct {
		name     string
		items, n int
	}{
		{"saxpy", elements, elements}, {"naive_product", 256 * 256, 256}, {"tiled_product", 256 * 256, 256}, {"stencil", elements, 1024},
		{"reduce", elements, 0}, {"histogram", 1 << 14, elements}, {"attraction", 2048, 2048}, {"softmax", elements / 16, elements / 16},
	} {
		if err == nil && wanted.MatchString(large+"-"+k.name) {
			err = visit(&job{module: large, object: object, input: device.Linear(k.name, k.items/256, 256, data, data, data, device.ValueOf(int32(k.n))).Clone()})
		}
	}
	return err
}

func eachCorpusJob(target string, compile compiler, visit func(*job) error) error {
	sets := corpus.Imageless
	if p := hsaco.ProcessorNamed(target); p != nil && isa.IMAGE_LOAD.On(p.Gen) {
		sets = append(slices.Clone(sets), corpus.Darktable)
	}
	modules, err := corpus.Modules(target, sets...)
	if err != nil {
		return err
	}
	for _, m := range modules {
		workloads := workload.Of(m.Name)
		if len(workloads) == 0 || !wanted.MatchString(m.Name) {
			continue
		}
		ir, err := m.Bitcode()
		if err != nil {
			return err
		}
		object, err := compile(ir, target, false)
		for i := 0; err == nil && i < len(workloads); i++ {
			err = visit(&job{module: m.Name, object: object, input: workloads[i].Input()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func eachMLJob(target string, compile compiler, visit func(*job) error) error {
	if !slices.Contains(mlcorpus.Targets, target) {
		return nil
	}
	modules, err := mlcorpus.Modules(target, mlcorpus.Own, mlcorpus.VLLM)
	for _, m := range modules {
		if err == nil && wanted.MatchString(m.Name) {
			err = visitML(m, compile, visit)
		}
	}
	return err
}

func visitML(m *mlcorpus.Module, compile compiler, visit func(*job) error) error {
	launch, err := m.Launch()
	if err != nil || !launch.Runnable() {
		return err
	}
	ir, err := os.ReadFile(m.File())
	if err != nil {
		return err
	}
	object, err := compile(ir, m.Target, true)
	if err != nil {
		return err
	}
	return visit(&job{module: m.Name, object: object, lds: launch.LDS, input: launch.Workload().Input(), isML: true})
}

// family returns the row of the summary that a job counts in, or "".
func (j *job) family() string {
	switch {
	case j.module == large:
		return "the large kernels"
	case !j.isML:
		return "the older corpus"
	case strings.HasPrefix(j.module, "own-gemm"):
		return "Triton's GEMMs"
	case strings.HasPrefix(j.module, "own-attn-"):
		return "Triton's attention"
	}
	return ""
}

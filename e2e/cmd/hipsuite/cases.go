package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/hip"
	"github.com/wavec-dev/wavec/e2e/internal/piglit"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
	"github.com/wavec-dev/wavec/toolchain"
)

type testCase struct {
	name string
	run  func() error
}

var listers = map[string]func(*hip.GPU) ([]testCase, error){"piglit": piglitCases, "random": randomCases, "corpus": corpusCases}

func work(from int, out *gob.Encoder) error {
	runtime.LockOSThread() // HIP keeps its state by thread
	gpu, err := hip.Open(*library)
	if err != nil {
		return err
	}
	p := plan{Device: fmt.Sprintf("%s: %s, %s; HIP %s", gpu.Target, gpu.Name, kindOfGPU(), gpu.Version)}
	var cases []testCase
	for suite := range strings.SplitSeq(*suites, ",") {
		if listers[suite] == nil {
			return fmt.Errorf("there is no suite %q", suite)
		}
		all, err := listers[suite](gpu)
		if err != nil {
			return err
		}
		for i := 0; i < len(all); i += max(*stride, 1) {
			cases, p.Cases = append(cases, all[i]), append(p.Cases, label{suite, all[i].name})
		}
	}
	err = out.Encode(p)
	for i := from; i < len(cases) && err == nil; i++ {
		var o outcome
		if failure := cases[i].run(); errors.Is(failure, hip.ErrInexpressible) {
			o.Skipped = failure.Error()
		} else if failure != nil {
			o.Failure = failure.Error()
		}
		err = out.Encode(o)
	}
	return err
}

func kindOfGPU() string {
	if name, _ := os.ReadFile("/sys/class/kfd/kfd/topology/nodes/1/name"); strings.HasPrefix(string(name), "wavec") {
		return "emulated"
	}
	return "hardware"
}

func compile(gpu *hip.GPU, ir []byte) (*hip.Program, error) {
	code, err := toolchain.Compile([]toolchain.Input{{Name: "input", Data: ir}}, toolchain.Options{Targets: []string{gpu.Target}})
	if err != nil {
		return nil, err
	}
	return gpu.Program(code)
}

// piglitCases leaves out the files that are at fault themselves.
func piglitCases(gpu *hip.GPU) (cases []testCase, err error) {
	files, err := piglit.Load()
	if err != nil {
		return nil, err
	}
	root, err := tools.Run(nil, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	faulty, err := piglit.ReadList(filepath.Join(strings.TrimSpace(string(root)), "e2e/piglit/testdata/llvm_failures.txt"), files)
	for _, file := range files {
		if file.Unfit(gpu.Target) == "" && faulty[file.Name] == "" {
			cases = append(cases, testCase{file.Name, func() error { return runPiglit(gpu, file) }})
		}
	}
	return cases, err
}

func runPiglit(gpu *hip.GPU, file *piglit.File) error {
	if file.Name == "get-work-dim" {
		return fmt.Errorf("%w: each of its grids has three dimensions", hip.ErrInexpressible)
	}
	path, err := file.Bitcode(gpu.Target)
	if err != nil {
		return err
	}
	bitcode, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	program, err := compile(gpu, bitcode)
	if err != nil {
		return err
	}
	return file.Run(program)
}

func randomCases(gpu *hip.GPU) (cases []testCase, err error) {
	for seed := range *seeds {
		cases = append(cases, testCase{strconv.Itoa(seed), func() error {
			kernel := differential.Kernel{IR: randkernel.Generate(uint64(seed)).IR()}
			program, err := compile(gpu, kernel.IR)
			if err != nil {
				return err
			}
			return kernel.CheckLoaded(program, program.Object)
		}})
	}
	return cases, nil
}

func corpusCases(gpu *hip.GPU) (cases []testCase, err error) {
	modules, err := corpus.Modules(gpu.Target, corpus.Imageless...)
	for _, module := range modules {
		for _, w := range workload.Of(module.Name) {
			cases = append(cases, testCase{module.Name + "/" + w.Kernel, func() error { return runWorkload(gpu, module, &w) }})
		}
	}
	return cases, err
}

// runWorkload compares wavec's code with llc's, on the same GPU.
func runWorkload(gpu *hip.GPU, module *corpus.Module, w *workload.Workload) error {
	bitcode, err := module.Bitcode()
	if err != nil {
		return err
	}
	code, err := tools.LLVMCodeObject(bitcode, gpu.Target)
	if err != nil {
		return err
	}
	ours, oursErr := compile(gpu, bitcode)
	theirs, theirsErr := gpu.Program(code)
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return err
	}
	want, err := w.Run(theirs)
	if err != nil {
		return fmt.Errorf("llc's code: %w", err)
	}
	got, err := w.Run(ours)
	if err != nil {
		return err
	}
	return w.Compare(got, want)
}

package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/differential"
	"github.com/wavec-dev/wavec/e2e/internal/opencl"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/toolchain"
)

// A mode is a compiler, the device that runs its output, and its score.
type mode struct {
	name, extension string
	dialect         randkernel.Dialect
	compile         func(ir []byte, target string, emit toolchain.Emit) ([]byte, error)
	run             func(*differential.Kernel, []byte) error
	// passing, if set, is a quicker way to find which of many kernels pass. It may miss some.
	passing func([]*differential.Kernel) []bool

	tried, passed int
}

func (m *mode) check(kernel *differential.Kernel, target string) (err error) {
	ir := kernel.IR
	if *passes != "" && m.dialect == randkernel.AMDGPU {
		if ir, err = tools.Run(ir, tools.Opt, append(tools.LLCFlags(target), "-S", "-passes="+*passes)...); err != nil {
			return err
		}
	}
	output, err := m.compile(ir, target, toolchain.EmitBinary)
	if err != nil {
		return err
	}
	return m.run(kernel, output)
}

func parseModes(list string) (modes []*mode) {
	known := []*mode{
		{name: "llc", extension: ".hsaco", compile: compileWithLLC, run: (*differential.Kernel).Check},
		spirvMode("spirv", compiler.O2), spirvMode("spirv-O0", compiler.O0),
	}
	for _, m := range compiler.Modes {
		known = append(known, amdgpuMode(m))
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(known, func(m *mode) bool { return m.name == name })
		if i < 0 {
			log.Fatalf("unknown mode %q", name)
		}
		modes = append(modes, known[i])
	}
	return modes
}

func amdgpuMode(wavec compiler.Mode) *mode {
	return &mode{
		name: wavec.Name, extension: ".hsaco", run: (*differential.Kernel).Check,
		compile: func(ir []byte, target string, emit toolchain.Emit) ([]byte, error) {
			wavec.Options.Emit = emit
			return wavec.Compile(ir, target)
		},
	}
}

func spirvMode(name string, wavec compiler.Mode) *mode {
	return &mode{
		name: name, extension: ".spv", dialect: randkernel.PoCL,
		compile: func(ir []byte, _ string, emit toolchain.Emit) ([]byte, error) {
			wavec.Options.Emit = emit
			return wavec.Compile(differential.ForSPIRV(ir, "k"), "spirv64")
		},
		run: func(kernel *differential.Kernel, module []byte) error {
			if err := validate(module); err != nil {
				return err
			}
			return kernel.CheckSPIRV(module, "k")
		},
		passing: func(kernels []*differential.Kernel) []bool { return passingOnPoCL(kernels, wavec.Options) },
	}
}

func validate(module []byte) error {
	_, err := tools.Run(module, "spirv-val", "-")
	return err
}

// passingOnPoCL links the kernels into one module, as half of PoCL's time goes to each module.
func passingOnPoCL(kernels []*differential.Kernel, opts toolchain.Options) []bool {
	inputs, passing := make([]toolchain.Input, len(kernels)), make([]bool, len(kernels))
	for i, kernel := range kernels {
		name := fmt.Sprint("k", i)
		inputs[i] = toolchain.Input{Name: name, Data: differential.ForSPIRV(kernel.IR, name)}
	}
	opts.Emit, opts.Check = toolchain.EmitBinary, true
	module, err := toolchain.Compile(inputs, opts)
	if err != nil || validate(module) != nil {
		return passing
	}
	program := &opencl.Program{Module: module}
	for i, kernel := range kernels {
		passing[i] = kernel.CheckOn(program, inputs[i].Name) == nil
	}
	return passing
}

func compileWithLLC(ir []byte, target string, emit toolchain.Emit) ([]byte, error) {
	if emit == toolchain.EmitAssembly {
		return tools.Run(ir, tools.LLC, tools.LLCFlags(target)...)
	}
	return tools.LLVMCodeObject(ir, target)
}

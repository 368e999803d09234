package main

import (
	"strings"

	"github.com/wavec-dev/wavec/toolchain"
)

type compileCommand struct {
	pipelineFlags
	Output       string   `short:"o" required:"" placeholder:"OUT" help:"The file to write; - is standard output."`
	Level        string   `name:"opt-level" short:"O" enum:"0,2" default:"2" placeholder:"0|2" help:"-O0 compiles fastest; -O2, the default, gives the best code."`
	Emit         string   `enum:"binary,asm,llvm,object" default:"binary" placeholder:"KIND" help:"binary (a code object, or a bundle for several targets), asm, llvm (the lowered IR), or object (for ld.lld)."`
	SPIRVVersion string   `name:"spirv-version" placeholder:"1.N" help:"1.0 to 1.6. By default the lowest that the module needs."`
	FailOnFlat   bool     `help:"Fail if any access stays generic (flat)."`
	Features     []string `placeholder:"+F" help:"Target features, as llc's -mattr: xnack, sramecc, wavefrontsize32, wavefrontsize64."`
	Contract     string   `name:"fp-contract" enum:"on,fast" default:"on" placeholder:"on|fast" help:"fast fuses multiplies and adds that the IR does not mark as contractible."`
	Triple       string   `hidden:""`
	Disable      []string `group:"Debugging" placeholder:"PASS" help:"Leave optional passes out."`
}

// pipelineFlags are those that compile and opt share.
type pipelineFlags struct {
	Inputs            []string `arg:"" name:"input" help:"LLVM IR as text or bitcode; - is standard input. @FILE stands for the arguments in FILE, one on each line."`
	Targets           []string `name:"target" placeholder:"T" help:"Target IDs, such as gfx1100 or gfx90a:xnack-; or spirv64 or spirv32. By default the input's own."`
	Jobs              int      `short:"j" placeholder:"N" help:"Functions to compile at a time. By default one for each CPU."`
	CodeObjectVersion int      `placeholder:"5|6" help:"By default the input's, and failing that 6."`
	MaxVGPRs          int      `name:"max-vgprs" placeholder:"N" help:"Use at most so many vector registers."`
	MaxSGPRs          int      `name:"max-sgprs" placeholder:"N" help:"Use at most so many scalar registers."`
	NoAssumedSpaces   bool     `help:"Do not take a kernel's generic arguments, or generic pointers read from constant memory, to be global."`
	LDS               string   `name:"lds" enum:"hardware,software" default:"hardware" placeholder:"KIND" help:"hardware, or software: each workgroup's LDS comes from the device heap."`
	Sanitize          string   `enum:"none,address" default:"none" placeholder:"KIND" help:"address: report accesses outside a variable or buffer. LDS is then software."`

	Libs            []string `group:"Libraries" name:"lib" sep:"none" placeholder:"FILE" help:"IR that supplies only the definitions that the inputs lack."`
	Internalize     bool     `group:"Libraries" help:"Keep only the kernels, the variables that a host can use, and what they reach."`
	DeviceLibs      string   `group:"Libraries" name:"rocm-device-libs" placeholder:"DIR" help:"The folder of ROCm's device libraries (ocml.bc and the rest)."`
	FiniteOnly      bool     `group:"Libraries" help:"Let the device libraries assume no NaN and no infinity."`
	UnsafeMath      bool     `group:"Libraries" help:"Let the device libraries trade accuracy for speed."`
	ApproximateSqrt bool     `group:"Libraries" help:"Let the device libraries' square root be not correctly rounded."`

	DumpAfter string `group:"Debugging" placeholder:"PASS" help:"Print each function to standard error after a pass."`
	Check     bool   `group:"Debugging" help:"Validate the program between passes."`
}

func (c *compileCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, append(c.Inputs, c.Libs...)); err != nil {
		return err
	}
	inputs, opts, err := c.load(std)
	if err != nil {
		return err
	}
	opts.Disable, opts.FailOnFlat, opts.SPIRVVersion = c.Disable, c.FailOnFlat, c.SPIRVVersion
	opts.Features, opts.FuseMultiplyAdd = c.Features, c.Contract == "fast"
	switch arch, _, _ := strings.Cut(c.Triple, "-"); {
	case arch == "spirv32" || arch == "spirv64":
		opts.Targets = append(opts.Targets, arch)
	case c.Triple != "" && c.Triple != "amdgcn" && (arch != "amdgcn" || !strings.Contains(c.Triple, "-amdhsa")):
		return usagef("wavec compiles for amdgcn-amd-amdhsa, spirv32 and spirv64, not for %s", c.Triple)
	}
	if c.Level == "0" {
		opts.Level = toolchain.O0
	}
	switch c.Emit {
	case "asm":
		opts.Emit = toolchain.EmitAssembly
	case "llvm":
		opts.Emit = toolchain.EmitLLVM
	case "object":
		opts.Emit = toolchain.EmitObject
	}
	out, err := toolchain.Compile(inputs, opts)
	if err != nil {
		return err
	}
	return writeOutput(c.Output, out, std.out)
}

// load reads the files that the flags name.
func (f *pipelineFlags) load(std *streams) (inputs []toolchain.Input, opts toolchain.Options, err error) {
	opts = toolchain.Options{
		Targets: f.Targets, Jobs: f.Jobs, CodeObjectVersion: f.CodeObjectVersion,
		MaxVGPRs: f.MaxVGPRs, MaxSGPRs: f.MaxSGPRs, NoAssumedSpaces: f.NoAssumedSpaces,
		DeviceLibs: f.DeviceLibs, FiniteOnly: f.FiniteOnly, UnsafeMath: f.UnsafeMath, ApproximateSqrt: f.ApproximateSqrt,
		Internalize: f.Internalize, DumpAfter: f.DumpAfter, Dump: std.err, Check: f.Check,
		SoftwareLDS: f.LDS == "software", SanitizeAddress: f.Sanitize == "address",
	}
	files, err := readInputs(append(f.Inputs, f.Libs...), std.in)
	if err != nil {
		return nil, opts, err
	}
	inputs, opts.Libs = files[:len(f.Inputs)], files[len(f.Inputs):]
	return inputs, opts, nil
}

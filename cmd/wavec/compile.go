package main

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/toolchain"
)

type compileCommand struct {
	pipelineFlags
	Output, Level, Emit, Contract, Triple, SPIRVTrap string
}

func (c *compileCommand) define(f *flagSet) {
	c.pipelineFlags.define(f)
	f.StringVar(&c.Output, "o", "", "Write to `OUT`; - is standard output.")
	f.require("o")
	f.choice(&c.Level, "O", "The `LEVEL`: -O0 compiles fastest; -O2, the default, gives the best code.", "2", "0")
	f.choice(&c.Emit, "emit", "The `KIND` of output: binary (a code object or a bundle), asm, llvm (the lowered IR) or object (for ld.lld).",
		"binary", "asm", "llvm", "object")
	f.choice(&c.Contract, "fp-contract", "With `MODE` fast, fuse multiplies and adds that the IR does not mark; by default on.", "on", "fast")
	f.StringVar(&c.Triple, "triple", "", "")
	f.StringVar(&c.SPIRVVersion, "spirv-version", "", "A `VERSION` from 1.0 to 1.6. By default the lowest that the module needs.")
	f.list(&c.SPIRVExtensions, "spirv-ext", "A `LIST` of the SPIR-V extensions that the driver has, as for llc: +NAME, -NAME, khr or all.")
	f.choice(&c.SPIRVTrap, "spirv-trap", "With `MODE` return, a trap in SPIR-V ends its work-item unnoticed; by default abort, which needs SPV_KHR_abort.", "abort", "return")
	f.BoolVar(&c.FailOnFlat, "fail-on-flat", false, "Fail if any access stays generic (flat).")
	f.list(&c.Features, "features", "A `LIST` as for llc's -mattr: xnack, sramecc, cumode, wavefrontsize32, wavefrontsize64, each after + or -.")
	f.list(&c.Disable, "disable", "Leave out a `LIST` of optional passes.")
}

// pipelineFlags are those that compile, opt and explain share.
type pipelineFlags struct {
	toolchain.Options
	Inputs, LibFiles []string
	LDS, Sanitize    string
}

func (p *pipelineFlags) define(f *flagSet) {
	f.inputs(&p.Inputs, "LLVM IR as text or bitcode; - is standard input. @FILE stands for the arguments in FILE, one on each line.")
	f.list(&p.Targets, "target", "A `LIST` of target IDs, such as gfx1100 or gfx90a:xnack-; or spirv64 or spirv32. By default the input's own.")
	f.IntVar(&p.Jobs, "j", 0, "Compile `N` functions at a time. By default up to one for each CPU.")
	f.IntVar(&p.CodeObjectVersion, "code-object-version", 0, "`N` is 5 or 6. By default the input's, and failing that 6.")
	f.IntVar(&p.MaxVGPRs, "max-vgprs", 0, "Use at most `N` vector registers.")
	f.IntVar(&p.MaxSGPRs, "max-sgprs", 0, "Use at most `N` scalar registers.")
	f.BoolVar(&p.NoAssumedSpaces, "no-assumed-spaces", false,
		"Do not take a kernel's generic arguments, or generic pointers read from constant memory, to be global.")
	f.choice(&p.LDS, "lds", "The `KIND` of LDS: hardware, or software, which comes from the device heap.", "hardware", "software")
	f.choice(&p.Sanitize, "sanitize", "With `KIND` address, report accesses outside a variable or buffer. LDS is then software.", "none", "address")

	f.repeated(&p.LibFiles, "lib", "A `FILE` of IR that supplies only the definitions that the inputs lack.")
	f.BoolVar(&p.Internalize, "internalize", false, "Keep only the kernels, the variables that a host can use, and what they reach.")
	f.StringVar(&p.DeviceLibs, "rocm-device-libs", "", "The `FOLDER` of ROCm's device libraries (ocml.bc and the rest).")
	f.BoolVar(&p.FiniteOnly, "finite-only", false, "Let the device libraries assume no NaN and no infinity.")
	f.BoolVar(&p.UnsafeMath, "unsafe-math", false, "Let the device libraries trade accuracy for speed.")
	f.BoolVar(&p.ApproximateSqrt, "approximate-sqrt", false, "Let the device libraries' square root be not correctly rounded.")

	f.StringVar(&p.DumpAfter, "dump-after", "", "Print each function to standard error after a `PASS`.")
	f.BoolVar(&p.Check, "check", false, "Validate the program between passes.")
	f.BoolVar(&p.TimePasses, "time-passes", false, "Print the time that each pass takes to standard error.")
	f.StringVar(&p.Function, "function", "", "Apply --check, --disable, --dump-after and --time-passes only to the function `NAME`.")
}

func (c *compileCommand) Run(std *streams) error {
	if err := checkNotAnInput(c.Output, append(c.Inputs, c.LibFiles...)); err != nil {
		return err
	}
	inputs, opts, err := c.load(std)
	if err != nil {
		return err
	}
	opts.FuseMultiplyAdd, opts.SPIRVTrapReturns = c.Contract == "fast", c.SPIRVTrap == "return"
	switch arch, _, _ := strings.Cut(c.Triple, "-"); {
	case arch == "spirv32" || arch == "spirv64":
		opts.Targets = append(opts.Targets, arch)
	case c.Triple != "" && (front.Family(arch) != front.AMDGPU || c.Triple != arch && !strings.Contains(c.Triple, "-amdhsa")):
		return diag.Usagef("wavec compiles for amdgcn-amd-amdhsa, spirv32 and spirv64, not for %s", c.Triple)
	case front.Processor(arch) != "" && len(opts.Targets) == 0:
		opts.Targets = []string{front.Processor(arch)}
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
func (p *pipelineFlags) load(std *streams) (inputs []toolchain.Input, opts toolchain.Options, err error) {
	opts = p.Options
	opts.Dump, opts.SoftwareLDS, opts.SanitizeAddress = std.err, p.LDS == "software", p.Sanitize == "address"
	files, err := std.readInputs(p.Inputs, p.LibFiles...)
	if err != nil {
		return nil, opts, err
	}
	inputs, opts.Libs = files[:len(p.Inputs)], files[len(p.Inputs):]
	return inputs, opts, nil
}

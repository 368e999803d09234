package toolchain

import (
	"cmp"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
)

// Level is how hard the compiler optimises.
type Level int

// The levels. O2 is the default.
const (
	O2 Level = iota
	O0
)

// Emit is a kind of output.
type Emit int

// The kinds of output.
const (
	EmitBinary   Emit = iota // a code object, a SPIR-V module, or for several targets an offload bundle
	EmitAssembly             // text that llvm-mc or spirv-as accepts
	EmitLLVM                 // the IR as the back end receives it
	EmitObject               // a relocatable object, for ld.lld to link with others
)

// Options controls a compilation. The zero value compiles at -O2 for the
// processor that the input names.
type Options struct {
	// Targets are target IDs, such as "gfx1100" or "gfx90a:xnack-", or one of
	// "spirv64" and "spirv32".
	Targets []string
	Level   Level
	Emit    Emit
	// Jobs bounds the goroutines at work; zero means GOMAXPROCS, or fewer for small input.
	Jobs int

	// Internalize keeps only the kernels, the variables that are protected or
	// externally initialised, the members of llvm.used, and what those reach.
	Internalize bool
	// Libs supply the definitions that the inputs lack, and nothing more. The
	// first that defines a symbol wins.
	Libs []Input
	// DeviceLibs is a folder of ROCm's device libraries (ocml.bc and the
	// rest), searched after Libs.
	DeviceLibs string
	// FiniteOnly, UnsafeMath and ApproximateSqrt relax the arithmetic of the
	// device libraries, and of nothing else.
	FiniteOnly, UnsafeMath, ApproximateSqrt bool

	// Features change every target, as llc's -mattr does: "+xnack", "-sramecc",
	// "+wavefrontsize64".
	Features []string
	// FuseMultiplyAdd lets any float multiply fuse with an add, whatever their flags.
	FuseMultiplyAdd bool

	// MaxVGPRs and MaxSGPRs lower every function's register budget, unless zero.
	MaxVGPRs, MaxSGPRs int
	// CodeObjectVersion is 5 or 6. Zero means the input's, and failing that 6.
	CodeObjectVersion int
	// SPIRVVersion is "1.0" to "1.6". Empty means the lowest that the module needs.
	SPIRVVersion string
	// SPIRVExtensions turns extensions on and off as llc's --spirv-ext does: each is "+NAME", "-NAME" or "all".
	SPIRVExtensions []string
	// SPIRVTrapReturns makes a trap end its work-item, which the host cannot tell from success.
	SPIRVTrapReturns bool

	// NoAssumedSpaces stops wavec from taking a generic pointer to be global
	// because it is a kernel's argument or was read from constant memory.
	NoAssumedSpaces bool
	// AssumeSpace, if set, is asked about each generic pointer that is an
	// argument, is loaded, or is returned by a call. A space other than "" or
	// GenericSpace is a promise that the pointer is in it or null; a false one
	// gives wrong code. It is called from one goroutine at a time.
	AssumeSpace func(Pointer) AddressSpace
	// FailOnFlat makes any access that stays generic an error.
	FailOnFlat bool

	// SoftwareLDS keeps each workgroup's LDS in memory from the device heap.
	SoftwareLDS bool
	// SanitizeAddress checks the accesses of every function, and not only of
	// those marked sanitize_address. Either implies SoftwareLDS.
	SanitizeAddress bool

	// Disable names optional passes to leave out; see Passes.
	Disable []string
	// DumpAfter names a pass after which each function is written to Dump.
	DumpAfter string
	Dump      io.Writer
	// Check validates the program between passes, which is slower.
	Check bool
	// TimePasses writes the time that each pass took to Dump.
	TimePasses bool
	// Function, if set, limits Disable, DumpAfter, Check and TimePasses to the function of that name.
	Function string

	jobsChosen bool // by wavec, not by the caller
}

// maxJobs bounds the state that is kept for each goroutine.
const maxJobs = 1024

// validate checks the options, fills in defaults, and returns the targets. If
// there are none it returns an empty one, which the input must settle.
func (o *Options) validate(inputs []Input) ([]string, error) {
	switch {
	case len(inputs) == 0:
		return nil, diag.Usagef("there is no input")
	case o.Level != O0 && o.Level != O2:
		return nil, diag.Usagef("unknown optimisation level %d", o.Level)
	case o.Emit < EmitBinary || o.Emit > EmitObject:
		return nil, diag.Usagef("unknown kind of output %d", o.Emit)
	case o.Jobs < 0 || o.MaxVGPRs < 0 || o.MaxSGPRs < 0:
		return nil, diag.Usagef("a number of jobs or registers cannot be negative")
	case !slices.Contains([]int{0, 5, 6}, o.CodeObjectVersion):
		return nil, diag.Usagef("the code object version is 5 or 6, not %d", o.CodeObjectVersion)
	case (o.DumpAfter != "" || o.TimePasses) && o.Dump == nil:
		return nil, diag.Usagef("DumpAfter or TimePasses is set, but Dump is not")
	}
	if o.Jobs == 0 {
		o.Jobs, o.jobsChosen = runtime.GOMAXPROCS(0), true
	}
	o.Jobs = min(o.Jobs, maxJobs)
	err := cmp.Or(
		checkPassNames(strings.Fields(o.DumpAfter), func(Pass) bool { return true }, ""),
		checkPassNames(o.Disable, func(p Pass) bool { return p.Optional }, "cannot be left out"),
		checkTargets(o.Targets))
	if len(o.Targets) == 0 {
		return []string{""}, err
	}
	return o.Targets, err
}

// readingJobs leaves out the goroutines that would cost more to start than they save.
func (o *Options) readingJobs(inputs []Input) int {
	const bytesPerJob = 256 << 10
	if !o.jobsChosen {
		return o.Jobs
	}
	return min(o.Jobs, 1+sizeOf(inputs)/bytesPerJob)
}

// targetsAtOnce returns how many targets to compile side by side, which is how a module of one kernel can use more than
// one core. Each takes memory of its own. What the caller sees of a compilation, it sees of one target after another.
func (o *Options) targetsAtOnce(inputs []Input) int {
	const most, leastBytes, mostBytes = 4, 16 << 10, 4 << 20
	if size := sizeOf(inputs); size < leastBytes || size > mostBytes || o.AssumeSpace != nil || o.DumpAfter != "" || o.TimePasses {
		return 1
	}
	return min(o.Jobs, most)
}

func sizeOf(inputs []Input) (size int) {
	for _, input := range inputs {
		size += len(input.Data)
	}
	return size
}

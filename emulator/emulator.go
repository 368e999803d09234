// Package emulator runs AMDGPU code objects on the CPU.
//
// It is strict, so that code which only works by luck fails here. A wave starts
// with what its descriptor and metadata ask for and garbage in all else.
// Registers, LDS, scratch and buffers end where they are declared to, and a
// register is out of bounds until the load that writes it has been waited for.
// Runs are deterministic.
package emulator

import (
	"io"

	"github.com/wavec-dev/wavec/emulator/internal/engine"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
)

// A Launch describes one dispatch of a kernel.
type Launch struct {
	// Kernel is the symbol, or a C++ name such as fill<float> that fits one kernel.
	Kernel string
	// Grid is the size of the dispatch in work-items, and Block that of a
	// workgroup. Trailing zeros leave dimensions out. Where Block does not
	// divide Grid, the last workgroup is partial.
	Grid, Block [3]uint32
	// Offset is OpenCL's global work offset.
	Offset [3]uint64
	// Args holds the kernel's explicit arguments.
	Args []Arg
	// DynamicLDS is the number of bytes of LDS that follow the kernel's own.
	DynamicLDS uint32
	// DynamicStack is HIP's hipLimitStackSize. Each work-item of a kernel with recursion, indirect
	// calls or dynamic allocas gets the larger of this and its fixed frame. Zero means 1 KiB.
	DynamicStack uint32
	// MaxSteps bounds the instructions executed, summed over waves. Zero means
	// no bound on the sum, but 100 million without any workgroup finishing.
	MaxSteps uint64
	// MaxMemory bounds the bytes of registers, scratch and LDS of the waves
	// that are resident at once, and also those of the device heap. Zero means 128 MiB.
	MaxMemory uint64
	// Races makes a Fault of a data race, a barrier that only part of a workgroup
	// reaches, and a use of uninitialised LDS or private memory.
	Races bool
	// BankConflicts has Stats.BankConflicts counted, which takes time.
	BankConflicts bool
	// Workers is how many goroutines run workgroups. Zero means one for each CPU.
	// No result or fault depends on it, but the Stats that come with a race do.
	Workers int
	// Progress, unless nil, is called from Run about every 65,536 instructions.
	Progress func(Progress)
	// Stdout and Stderr receive what the kernel prints, unless they are nil.
	Stdout, Stderr io.Writer
}

// Progress says how far a dispatch has come: Finished of its Workgroups, in
// Steps, which are what Launch.MaxSteps bounds.
type Progress = engine.Progress

// An Arg is a kernel argument.
type Arg struct {
	value   []byte
	buffer  *Buffer
	local   uint32
	isLocal bool
}

// Value returns an argument that is passed as these little-endian bytes.
func Value(bytes []byte) Arg { return Arg{value: bytes} }

// Pointer returns an argument that points at the buffer, or is null if b is nil.
func Pointer(b *Buffer) Arg {
	if b == nil {
		return Value(null[:])
	}
	return Arg{buffer: b}
}

var null [8]byte

// Local returns an argument that points at size bytes of each workgroup's LDS.
func Local(size uint32) Arg { return Arg{local: size, isLocal: true} }

// Stats counts what a dispatch did, summed over its waves: Waves, Instructions
// (in all and ByKind), BlockingWaits, RoundTrips, BankConflicts, and the device
// heap's Allocations and Frees.
type Stats = engine.Stats

// A Fault is an error that a running kernel made. It has the Kernel, Workgroup
// and WorkItem; the PC, Function, Instruction and Source; and the cause, Err. For
// a race or uninitialised memory, Earlier is the other access.
type Fault = fault.Fault

// Causes of a Fault that callers may want to tell apart, with errors.Is.
var (
	ErrStepLimit     = fault.ErrStepLimit
	ErrMemoryLimit   = fault.ErrMemoryLimit
	ErrStackOverflow = fault.ErrStackOverflow
	ErrDeadlock      = fault.ErrDeadlock
	ErrTrap          = fault.ErrTrap
	ErrSanitizer     = fault.ErrSanitizer
	// These three are found only with Launch.Races.
	ErrRace             = fault.ErrRace
	ErrDivergentBarrier = fault.ErrDivergentBarrier
	ErrUninitialised    = fault.ErrUninitialised

	ErrUnsupported = fault.ErrUnsupported
)

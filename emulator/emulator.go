// Package emulator runs AMDGPU code objects on the CPU.
//
// It is strict, so that code which only works by luck fails here. A wave starts
// with what its descriptor and metadata ask for and garbage in all else.
// Registers, LDS, scratch and buffers end where they are declared to, and a
// register is out of bounds until the load that writes it has been waited for.
// Runs are deterministic.
package emulator

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// A Launch describes one dispatch of a kernel.
type Launch struct {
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
	// DynamicStack is the number of bytes of scratch added for each work-item
	// of a kernel with recursion or dynamic allocas. Zero means 16 KiB.
	DynamicStack uint32
	// MaxSteps bounds the instructions executed, summed over waves. Zero means
	// no bound on the sum, but 100 million without any workgroup finishing.
	MaxSteps uint64
	// MaxMemory bounds the bytes of registers, scratch and LDS of the waves
	// that are resident at once, and also those of the device heap. Zero means 128 MiB.
	MaxMemory uint64
	// Progress, unless nil, is called from Run about every 65,536 instructions.
	Progress func(Progress)
	// Stdout and Stderr receive what the kernel prints, unless they are nil.
	Stdout, Stderr io.Writer
}

// Progress says how far a dispatch has come.
type Progress struct {
	Finished, Workgroups uint64
	Steps                uint64 // what Launch.MaxSteps bounds
}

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
		return Value(make([]byte, 8))
	}
	return Arg{buffer: b}
}

// Local returns an argument that points at size bytes of each workgroup's LDS.
func Local(size uint32) Arg { return Arg{local: size, isLocal: true} }

// Stats counts what a dispatch did, summed over its waves.
type Stats struct {
	Waves uint64
	// Instructions leaves out the hints s_delay_alu and s_clause.
	Instructions uint64
	// BlockingWaits counts the waits that found a load outstanding.
	BlockingWaits uint64
	// RoundTrips counts only those for a load issued since the last trip to the
	// same memory, so that a batch of loads is one however it is waited for.
	RoundTrips uint64
	// Allocations and Frees count blocks of the device heap, such as software LDS.
	Allocations, Frees uint64
}

// Causes of a Fault that callers may want to tell apart, with errors.Is.
var (
	ErrStepLimit   = errors.New("the step limit is reached")
	ErrMemoryLimit = errors.New("the memory limit is reached")
	ErrDeadlock    = errors.New("barrier deadlock")
	ErrTrap        = errors.New("the kernel trapped")
	ErrSanitizer   = errors.New("address sanitizer")
	ErrUnsupported = errors.New("the emulator does not implement this")
)

// A Fault is an error that a running kernel made.
type Fault struct {
	Kernel    string
	Workgroup [3]uint32
	// WorkItem is within the workgroup. For a fault of a whole wave, it is the
	// wave's first active work-item.
	WorkItem    [3]uint32
	PC          uint64 // as a disassembler shows it
	Function    string // the symbol that PC lies in, if any
	Instruction string
	// Source is "file:line:column", if the code object has a line table.
	Source string
	Err    error
}

func (f *Fault) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "kernel %s: %v\n  workgroup %s, work-item %s, pc %#x", f.Kernel, f.Err, triple(f.Workgroup), triple(f.WorkItem), f.PC)
	if f.Function != "" && f.Function != f.Kernel {
		fmt.Fprintf(&b, " in %s", f.Function)
	}
	if f.Instruction != "" {
		fmt.Fprintf(&b, ": %s", f.Instruction)
	}
	if f.Source != "" {
		fmt.Fprintf(&b, "\n  at %s", f.Source)
	}
	return b.String()
}

func (f *Fault) Unwrap() error { return f.Err }

func triple(v [3]uint32) string { return fmt.Sprintf("(%d,%d,%d)", v[0], v[1], v[2]) }

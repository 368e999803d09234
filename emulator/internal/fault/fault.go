// Package fault describes the errors of a running kernel, and carries them from
// the instruction that makes one up to the scheduler.
package fault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Causes of a Fault that callers may want to tell apart, with errors.Is.
var (
	ErrStepLimit        = errors.New("the step limit is reached")
	ErrMemoryLimit      = errors.New("the memory limit is reached")
	ErrStackOverflow    = errors.New("stack overflow")
	ErrDeadlock         = errors.New("barrier deadlock")
	ErrTrap             = errors.New("the kernel trapped")
	ErrSanitizer        = errors.New("address sanitizer")
	ErrRace             = errors.New("data race")
	ErrDivergentBarrier = errors.New("divergent barrier")
	ErrUninitialised    = errors.New("uninitialised memory")
	ErrUnsupported      = errors.New("the emulator does not implement this")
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
	// Earlier is the other access of a race, or the load of uninitialised memory.
	// Its Err says what it is.
	Earlier *Fault
}

func (f *Fault) Error() string {
	text := fmt.Sprintf("kernel %s: %v%s", demangle.Filter(f.Kernel), f.Err, f.place())
	if f.Earlier != nil {
		text += fmt.Sprintf("\n%v:%s", f.Earlier.Err, f.Earlier.place())
	}
	return text
}

func (f *Fault) place() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n  workgroup %s, work-item %s, pc %#x", Triple(f.Workgroup), Triple(f.WorkItem), f.PC)
	if f.Function != "" && f.Function != f.Kernel {
		fmt.Fprintf(&b, " in %s", demangle.Filter(f.Function))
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

// Triple formats a size or a position in three dimensions.
func Triple(v [3]uint32) string { return fmt.Sprintf("(%d,%d,%d)", v[0], v[1], v[2]) }

// raised is the value of a panic that Catch recovers from.
type raised struct{ error }

// Raise abandons the running instruction.
func Raise(err error) { panic(raised{err}) }

// Raisef raises a formatted error.
func Raisef(format string, args ...any) { Raise(fmt.Errorf(format, args...)) }

// Catch, when deferred, passes a raised error to handle.
func Catch(handle func(error)) {
	switch cause := recover().(type) {
	case nil:
	case raised:
		handle(cause.error)
	default:
		panic(cause)
	}
}

// Quote quotes a symbol's name, and what it stands for if it is mangled.
func Quote(name string) string {
	if plain := demangle.Filter(name); plain != name {
		return fmt.Sprintf("%q (%s)", plain, name)
	}
	return fmt.Sprintf("%q", name)
}

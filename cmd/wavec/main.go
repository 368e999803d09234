// Wavec compiles LLVM IR into GPU code objects, and inspects and runs them.
//
// This package only turns flags into calls and errors into an exit status.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/toolchain"
)

// Exit statuses.
const (
	exitDone     = 0
	exitBadInput = 1  // the input or the kernel is at fault
	exitUsage    = 2  // the command line is
	exitBug      = 70 // wavec is (EX_SOFTWARE)
)

// commands is the command line. Each has a method Run(*streams) error.
type commands struct {
	Compile compileCommand `cmd:"" help:"Compile LLVM IR into a code object."`
	Opt     optCommand     `cmd:"" help:"Run chosen passes on LLVM IR and print it."`
	Explain explainCommand `cmd:"" help:"Say which accesses stay generic and which offsets do not fold, and why."`
	Inspect inspectCommand `cmd:"" help:"Show the arguments and resources of a code object's kernels."`
	Run     runCommand     `cmd:"" help:"Run a kernel on the emulator."`
	Test    testCommand    `cmd:"" help:"Run a kernel on the emulator and check its buffers."`
	Bundle  bundleCommand  `cmd:"" help:"Put code objects into an offload bundle."`
	Embed   embedCommand   `cmd:"" help:"Turn a file into an array for C and C++."`
	Targets targetsCommand `cmd:"" help:"List the processors, with their wave size and target-ID features."`
	Passes  passesCommand  `cmd:"" help:"List the passes, with the flags that take their names."`
	Version versionCommand `cmd:"" help:"Print wavec's version."`
}

// streams are the standard files of the process.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// A usageError is a fault in the command line that only a command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func main() {
	prepareHeap()
	parallel.GrowStack()
	os.Exit(run(os.Args[1:], &streams{os.Stdin, os.Stdout, os.Stderr}))
}

func run(args []string, std *streams) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(std.err, "wavec: internal error: %v\nhint: %s\n\n%s", cause, diag.HowToReport, debug.Stack())
			status = exitBug
		}
	}()
	err := dispatch(args, std)
	if err == nil {
		return exitDone
	}
	if report, ok := errors.AsType[*toolchain.Error](err); ok {
		return explain(report, std.err)
	}
	fmt.Fprintln(std.err, "wavec: error:", diag.Printable(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitBadInput
}

// explain prints a report of the compiler and returns the exit status for it.
func explain(report *toolchain.Error, w io.Writer) int {
	if report.File == "" {
		fmt.Fprint(w, "wavec: ")
	}
	fmt.Fprintln(w, report)
	switch report.Kind {
	case toolchain.BadInput:
		return exitBadInput
	case toolchain.BadUsage:
		return exitUsage
	}
	return exitBug
}

func dispatch(args []string, std *streams) (err error) {
	if len(args) > 0 && args[0] != "run" && args[0] != "test" { // where @FILE is a buffer
		if args, err = expandResponseFiles(args); err != nil {
			return err
		}
	}
	parser := kong.Must(grammarFor(args),
		kong.Name("wavec"),
		kong.Description("Compile LLVM IR into GPU code objects."),
		kong.Writers(std.out, std.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(respell(args))
	if err != nil {
		return usagef("%w (see wavec --help)", err)
	}
	return command.Run(std)
}

// grammarFor returns only the command that args name, if they name one. To
// reflect on all the others would take longer than to compile a small kernel.
func grammarFor(args []string) any {
	for command := range reflect.TypeFor[commands]().Fields() {
		if len(args) > 0 && args[0] == strings.ToLower(command.Name) {
			return reflect.New(reflect.StructOf([]reflect.StructField{command})).Interface()
		}
	}
	return &commands{}
}

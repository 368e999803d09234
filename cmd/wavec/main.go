// Wavec compiles LLVM IR into GPU code objects, and inspects and runs them.
//
// This package only turns flags into calls and errors into an exit status.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// Exit statuses.
const (
	exitDone     = 0
	exitBadInput = 1  // the input or the kernel is at fault
	exitUsage    = 2  // the command line is
	exitBug      = 70 // wavec is (EX_SOFTWARE)
)

// commands is the command line. Each command lives in a file of its name and
// has a method Run(*streams) error.
type commands struct {
	Inspect inspectCommand `cmd:"" help:"Show the arguments and resources of a code object's kernels."`
	Run     runCommand     `cmd:"" help:"Run a kernel on the emulator."`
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
	os.Exit(run(os.Args[1:], &streams{os.Stdin, os.Stdout, os.Stderr}))
}

func run(args []string, std *streams) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(std.err, "wavec: internal error: %v\n%s", cause, debug.Stack())
			status = exitBug
		}
	}()
	err := dispatch(args, std)
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(std.err, "wavec: error:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitBadInput
}

func dispatch(args []string, std *streams) error {
	parser := kong.Must(&commands{},
		kong.Name("wavec"),
		kong.Description("Compile LLVM IR into GPU code objects."),
		kong.Writers(std.out, std.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(args)
	if err != nil {
		return usagef("%w (see wavec --help)", err)
	}
	return command.Run(std)
}

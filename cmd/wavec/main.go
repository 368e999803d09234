// A process is too short, or a worker too idle, to follow changes of its CPU limit.
//go:debug updatemaxprocs=0

// Wavec compiles LLVM IR into GPU code objects, and inspects and runs them.
//
// This package only turns flags into calls and errors into an exit status.
package main

// default.pgo is generated. A stale one only costs speed.
//go:generate go run -trimpath ../../e2e/cmd/bench -profile default.pgo -runs 20 -sets science,hashcat,hip,darktable,own,vllm

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/mapping"
	"github.com/wavec-dev/wavec/internal/parallel"
	"github.com/wavec-dev/wavec/toolchain"
	"github.com/wavec-dev/wavec/toolchain/lld"
)

// Exit statuses.
const (
	exitDone     = 0
	exitBadInput = 1  // the input or the kernel is at fault
	exitUsage    = 2  // the command line is
	exitBug      = 70 // wavec is (EX_SOFTWARE)
)

// streams are the standard files of a command, and the libraries that it has mapped.
type streams struct {
	in       io.Reader
	out, err io.Writer
	mapped   mapping.Files
}

func main() {
	paceCollector()
	parallel.GrowStack()
	program := dispatch
	if lld.IsName(os.Args[0]) {
		program = linkAsLLD
	}
	os.Exit(run(program, os.Args[1:], &streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

// run returns the exit status of a program, whose error it prints.
func run(program func([]string, *streams) error, args []string, std *streams) int {
	err := diag.Guard("", "", func() error { return program(args, std) })
	if err == nil {
		return exitDone
	}
	if report, ok := errors.AsType[*toolchain.Error](err); ok {
		return printReport(report, std.err)
	}
	if diag.IsBug(err) {
		fmt.Fprintln(std.err, "wavec:", diag.BugReport(err))
		return exitBug
	}
	fmt.Fprintln(std.err, "wavec: error:", diag.Report(err))
	if diag.IsUsage(err) {
		return exitUsage
	}
	return exitBadInput
}

// printReport prints a report of the compiler and returns the exit status for it.
func printReport(report *toolchain.Error, w io.Writer) int {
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

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/wavec-dev/wavec/internal/diag"
)

type command struct {
	name, help string
	start      func() action
}

// An action is a command's flags, and what it does with them.
type action interface {
	define(*flagSet)
	Run(*streams) error
}

func fresh[T any, P interface {
	*T
	action
}]() action {
	return P(new(T))
}

var commands = [...]command{
	{"compile", "Compile LLVM IR into a code object.", fresh[compileCommand]},
	{"opt", "Run chosen passes on LLVM IR and print it.", fresh[optCommand]},
	{"explain", "Say which accesses stay generic and which offsets do not fold, and why.", fresh[explainCommand]},
	{"inspect", "Show the arguments and resources of a code object's kernels.", fresh[inspectCommand]},
	{"run", "Run a kernel on the emulator.", fresh[runCommand]},
	{"test", "Run a kernel on the emulator and check its buffers.", fresh[testCommand]},
	{"exec", "Run a HIP program on AMD's runtime, with the emulator as its GPU.", fresh[execCommand]},
	{"bundle", "Put code objects into an offload bundle.", fresh[bundleCommand]},
	{"embed", "Turn a file into an array for C and C++.", fresh[embedCommand]},
	{"fatbin", "Make the host object that joins HIP's host code to its device code.", fresh[fatbinCommand]},
	{"links", "Make a folder in which clang finds wavec as its lld, and print clang's flags.", fresh[linksCommand]},
	{"targets", "List the processors, with their wave size and target-ID features.", fresh[targetsCommand]},
	{"passes", "List the passes, with the flags that take their names.", fresh[passesCommand]},
	{"version", "Print wavec's version.", fresh[versionCommand]},
}

func dispatch(args []string, std *streams) (err error) {
	if len(args) > 0 && args[0] != "run" && args[0] != "test" && args[0] != "exec" { // where @FILE is a buffer, or the program's
		if args, err = expandResponseFiles(args); err != nil {
			return err
		}
	}
	if len(args) == 0 {
		return diag.Usagef("missing command (see wavec --help)")
	}
	switch args[0] {
	case workerFlag:
		return serve(std)
	case "--version":
		args = append([]string{"version"}, args[1:]...)
	case "help", "--help", "-h":
		if len(args) == 1 {
			return listCommands(std.out)
		}
		args = []string{args[1], "--help"}
	}
	i := slices.IndexFunc(commands[:], func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return diag.Usagef("unknown command %s (see wavec --help)", args[0])
	}
	todo := commands[i].start()
	flags := newFlagSet(todo)
	switch err := flags.parse(respell(args[1:], args[0], flags)); {
	case errors.Is(err, flag.ErrHelp):
		return flags.printHelp(std.out, &commands[i])
	case err != nil:
		return diag.Usagef("%w (see wavec %s --help)", err, args[0])
	}
	return todo.Run(std)
}

func listCommands(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Usage: wavec COMMAND [--help]\n\nCompile LLVM IR into GPU code objects.\n\n")
	for _, c := range commands {
		fmt.Fprintf(table, "  %s\t%s\n", c.name, c.help)
	}
	return table.Flush()
}

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A flagSet is the command line of one command. Package flag reads it, because
// a library that reflects takes longer to start than a small kernel to compile.
//
// A word in back quotes in a flag's help names its value.
type flagSet struct {
	*flag.FlagSet
	required []string

	operands     string // how the help names them, or empty if there are none
	operandsHelp string
	setOperands  func([]string) error
	takesCommand bool // the first operand ends the flags
}

func newFlagSet(c action) *flagSet {
	f := &flagSet{FlagSet: flag.NewFlagSet("", flag.ContinueOnError)}
	f.SetOutput(io.Discard)
	f.Usage = func() {}
	c.define(f)
	return f
}

func (f *flagSet) require(names ...string) { f.required = append(f.required, names...) }

// inputs takes one operand or more.
func (f *flagSet) inputs(paths *[]string, help string) {
	f.operands, f.operandsHelp = "INPUT...", help
	f.setOperands = func(args []string) error { *paths = args; return nil }
}

// command takes a program and its arguments, which stay as they are.
func (f *flagSet) command(words *[]string, help string) {
	f.inputs(words, help)
	f.operands, f.takesCommand = "PROGRAM...", true
}

// file takes one operand.
func (f *flagSet) file(path *string, help string) {
	f.operands, f.operandsHelp = "FILE", help
	f.setOperands = func(args []string) error { *path = args[0]; return noOperands(args[1:]) }
}

func noOperands(args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %s", args[0])
	}
	return nil
}

// repeated collects a flag's values.
func (f *flagSet) repeated(values *[]string, name, help string) {
	f.Func(name, help, func(value string) error { *values = append(*values, value); return nil })
}

// list is repeated, and also splits each value at commas.
func (f *flagSet) list(values *[]string, name, help string) {
	f.Func(name, help, func(value string) error {
		*values = append(*values, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
		return nil
	})
}

// choice takes one of the choices, by default the first.
func (f *flagSet) choice(chosen *string, name, help string, choices ...string) {
	*chosen = choices[0]
	f.Func(name, help, func(value string) error {
		if *chosen = value; !slices.Contains(choices, value) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return nil
	})
}

// sizes takes 32-bit numbers with commas between. If it is repeated, the last one counts.
func (f *flagSet) sizes(sizes *[]uint32, name, help string) {
	f.Func(name, help, func(value string) error {
		*sizes = nil
		for text := range strings.SplitSeq(value, ",") {
			size, err := parseSize(text)
			if err != nil {
				return err
			}
			*sizes = append(*sizes, size)
		}
		return nil
	})
}

func parseSize(text string) (uint32, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	return uint32(n), errors.Unwrap(err)
}

// takesValue reports whether there is such a flag, and the next argument belongs to it.
func (f *flagSet) takesValue(name string) bool {
	known := f.Lookup(name)
	if known == nil {
		return false
	}
	_, isSwitch := known.Value.(interface{ IsBoolFlag() bool })
	return !isSwitch
}

// parse lets flags follow operands. It returns flag.ErrHelp for --help.
func (f *flagSet) parse(args []string) error {
	var operands, afterDashes []string
	if i := slices.Index(args, "--"); i >= 0 && !f.takesCommand {
		args, afterDashes = args[:i], args[i+1:]
	}
	for len(args) > 0 {
		if err := f.Parse(args); err != nil {
			return err
		}
		if args = f.Args(); f.takesCommand {
			operands, args = args, nil
		} else if len(args) > 0 {
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	missing := slices.Clone(f.required)
	f.Visit(func(given *flag.Flag) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == given.Name })
	})
	switch operands = append(operands, afterDashes...); {
	case f.operands == "":
		return noOperands(operands)
	case len(operands) == 0:
		return fmt.Errorf("missing %s", strings.TrimSuffix(f.operands, "..."))
	case len(missing) > 0:
		return fmt.Errorf("missing flag %s", dashed(missing[0]))
	}
	return f.setOperands(operands)
}

func dashed(name string) string { return "--"[:min(len(name), 2)] + name }

// printHelp leaves out the flags that have no help.
func (f *flagSet) printHelp(w io.Writer, c *command) error {
	usage := []string{"Usage: wavec", c.name, "[FLAG]...", f.operands}
	for _, name := range f.required {
		value, _ := flag.UnquoteUsage(f.Lookup(name))
		usage = append(usage, dashed(name), value)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\n%s\n\n", strings.TrimSpace(strings.Join(usage, " ")), c.help)
	if f.operands != "" {
		fmt.Fprintf(table, "  %s\t%s\n", f.operands, f.operandsHelp)
	}
	f.VisitAll(func(one *flag.Flag) {
		if value, help := flag.UnquoteUsage(one); help != "" {
			fmt.Fprintf(table, "  %s %s\t%s\n", dashed(one.Name), value, help)
		}
	})
	return table.Flush()
}

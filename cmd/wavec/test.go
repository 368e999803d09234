package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"
	"github.com/wavec-dev/wavec/internal/argspec"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

type testCommand struct {
	runCommand
	Expect                       []string
	Tolerance, RelativeTolerance float64
}

func (c *testCommand) define(f *flagSet) {
	c.runCommand.define(f)
	f.repeated(&c.Expect, "expect", "What a buffer holds afterwards, as `ARG=SPEC`. ARG is its index or name, and SPEC is as for --arg.")
	f.require("expect")
	f.Float64Var(&c.Tolerance, "tolerance", 0, "The `DISTANCE` that an element may be from the expected value.")
	f.Float64Var(&c.RelativeTolerance, "relative-tolerance", 0, "How much further, as a `SHARE` of the expected value.")
}

// An expectation is the content that the buffer with that index or name should end with.
type expectation struct {
	name string
	want argspec.Arg
}

// shownDifferences bounds the elements that a report lists for one buffer.
const shownDifferences = 10

func (c *testCommand) Run(std *streams) error {
	objects, err := c.pickObjects(std)
	if err != nil {
		return err
	}
	if err := c.checkSizes(len(objects)); err != nil {
		return err
	}
	expectations, err := c.readExpectations()
	if err != nil {
		return err
	}
	launch, initial, err := c.prepare(std)
	if err != nil {
		return err
	}
	args := initial
	if len(objects) > 1 {
		args = make([]argspec.Arg, len(initial))
	}
	var failures []error
	for _, object := range objects {
		if len(objects) > 1 {
			copyArgs(args, initial)
		}
		if err = c.execute(object, launch, args); err == nil {
			err = c.check(object.Kernel(c.Kernel).ExplicitArgs(), args, expectations)
		}
		if diag.IsUsage(err) {
			return err
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s on %v: %s", c.Kernel, object.Target, diag.Report(err)))
		} else {
			fmt.Fprintf(std.out, "%s on %v: ok\n", c.Kernel, object.Target)
		}
	}
	return errors.Join(failures...)
}

func (c *testCommand) checkSizes(targets int) error {
	args := sum(c.Arg, bufferSize)
	expected := sum(c.Expect, func(text string) int64 {
		_, spec, _ := strings.Cut(text, "=")
		return bufferSize(spec)
	})
	if err := checkBuffers(args + expected); err != nil || targets == 1 {
		return err
	}
	if err := checkBuffers(2*args + expected); err != nil {
		return hintdetail.WithHint(err, "several targets need a copy of the arguments; test one at a time, with --target")
	}
	return nil
}

// copyArgs reuses the memory that to has.
func copyArgs(to, from []argspec.Arg) {
	for i, a := range from {
		a.Data = append(to[i].Data[:0], a.Data...)
		to[i] = a
	}
}

func (c *testCommand) readExpectations() ([]expectation, error) {
	for _, tolerance := range []float64{c.Tolerance, c.RelativeTolerance} {
		if tolerance < 0 || math.IsNaN(tolerance) || math.IsInf(tolerance, 0) {
			return nil, diag.Usagef("a tolerance is a finite number from 0 up, not %v", tolerance)
		}
	}
	var expectations []expectation
	for _, text := range c.Expect {
		name, spec, _ := strings.Cut(text, "=")
		want, err := readArg("--expect "+name, spec)
		if err != nil {
			return nil, err
		}
		expectations = append(expectations, expectation{name, want})
	}
	return expectations, nil
}

func (c *testCommand) check(params []hsaco.Arg, args []argspec.Arg, expectations []expectation) error {
	var wrong []error
	for _, e := range expectations {
		i := indexOfParam(params, e.name)
		switch {
		case i < 0:
			return diag.Usagef("kernel %s has no argument %q: give an index below %d, or a name that wavec inspect shows", c.Kernel, e.name, len(params))
		case !args[i].Buffer:
			return diag.Usagef("arg%d is not a global buffer, so there is nothing to expect of it", i)
		case args[i].Type != e.want.Type || args[i].Len() != e.want.Len():
			return diag.Usagef("arg%d is %v[%d], but is expected to be %v[%d]", i, args[i].Type, args[i].Len(), e.want.Type, e.want.Len())
		}
		wrong = append(wrong, c.compare(i, args[i], e.want))
	}
	return errors.Join(wrong...)
}

// indexOfParam finds a parameter by its name, or its index as in "3" or "arg3". It returns -1 if there is none.
func indexOfParam(params []hsaco.Arg, name string) int {
	if i := slices.IndexFunc(params, func(p hsaco.Arg) bool { return p.Name == name }); i >= 0 && name != "" {
		return i
	}
	if i, err := strconv.Atoi(strings.TrimPrefix(name, "arg")); err == nil && i >= 0 && i < len(params) {
		return i
	}
	return -1
}

// compare returns an error that shows the first elements that differ, if any do.
func (c *testCommand) compare(arg int, got, want argspec.Arg) error {
	var shown []byte
	count := 0
	for i := range argspec.Differences(got, want, argspec.Tolerance{Absolute: c.Tolerance, Relative: c.RelativeTolerance}) {
		if count++; count <= shownDifferences {
			shown = got.Type.AppendElement(fmt.Appendf(shown, "\n  [%d] is ", i), got.Element(i))
			shown = want.Type.AppendElement(append(shown, ", want "...), want.Element(i))
		}
	}
	if count == 0 {
		return nil
	}
	if count > shownDifferences {
		shown = append(shown, "\n  ..."...)
	}
	return fmt.Errorf("arg%d differs in %d of %d elements:%s", arg, count, got.Len(), shown)
}

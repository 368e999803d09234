package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/emulator/kernelarg"
	"github.com/wavec-dev/wavec/internal/diag"
)

type testCommand struct {
	runCommand
	Expect    []string
	Tolerance kernelarg.Tolerance
}

func (c *testCommand) define(f *flagSet) {
	c.defineWith(f, "report", "ignore")
	f.repeated(&c.Expect, "expect", "What a buffer or a variable holds afterwards, as `ARG=SPEC`. ARG is its index or name, and SPEC is as for --arg.")
	f.require("expect")
	f.Float64Var(&c.Tolerance.Absolute, "tolerance", 0, "The `DISTANCE` that an element may be from the expected value.")
	f.Float64Var(&c.Tolerance.Relative, "relative-tolerance", 0, "How much further, as a `SHARE` of the expected value.")
}

func (c *testCommand) Run(std *streams) error {
	objects, err := c.pickObjects(std)
	if err != nil {
		return err
	}
	if err := c.checkLimits(len(objects)); err != nil {
		return err
	}
	expected, err := readNamed("--expect", c.Expect)
	if err != nil {
		return err
	}
	initial, err := c.prepare(std)
	if err != nil {
		return err
	}
	var failures []error
	var spare runInput
	for _, object := range objects {
		in, suffix := initial, ""
		if len(objects) > 1 {
			in, suffix = spare.copyFrom(initial), "."+strings.ReplaceAll(object.Target.String(), ":", "_")
		}
		if err := c.test(object, in, expected, std, suffix); diag.IsUsage(err) {
			return err
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s on %v: %s", c.Kernel, object.Target, diag.Report(err)))
		} else {
			fmt.Fprintf(c.textOutput(std), "%s on %v: ok\n", c.Kernel, object.Target)
		}
	}
	return errors.Join(failures...)
}

// test puts suffix before the extension of the files that it saves.
func (c *testCommand) test(object codeObject, in runInput, expected []namedArg, std *streams, suffix string) error {
	results, err := c.execute(object, in)
	if err != nil {
		return err
	}
	if _, err := c.save(results, std, func(path string) string {
		if kept := os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"); kept != "" && path != standard && filepath.IsLocal(path) { // Bazel drops all else
			path = filepath.Join(kept, path)
		}
		return strings.TrimSuffix(path, filepath.Ext(path)) + suffix + filepath.Ext(path)
	}); err != nil {
		return err
	}
	var wrong []error
	for _, e := range expected {
		err := results.Check(e.name, e.Arg, c.Tolerance)
		if wrong = append(wrong, err); diag.IsUsage(err) {
			return err
		}
	}
	return errors.Join(wrong...)
}

func (c *testCommand) checkLimits(targets int) error {
	for _, tolerance := range []float64{c.Tolerance.Absolute, c.Tolerance.Relative} {
		if tolerance < 0 || math.IsNaN(tolerance) || math.IsInf(tolerance, 0) {
			return diag.Usagef("a tolerance is a finite number from 0 up, not %v", tolerance)
		}
	}
	if targets > 1 && c.savesToOutput() > 0 {
		return diag.Usagef("standard output takes the file of one target: choose it with --target")
	}
	inputs, expected := c.inputSize(), sum(c.Expect, namedSize)
	if err := checkBuffers(inputs + expected); err != nil || targets == 1 {
		return err
	}
	if err := checkBuffers(2*inputs + expected); err != nil {
		return hintdetail.WithHint(err, "several targets need a copy of the arguments; test one at a time, with --target")
	}
	return nil
}

// copyFrom makes in a copy of other, in the memory that its last copy took.
func (in *runInput) copyFrom(other runInput) runInput {
	if in.args == nil {
		*in = runInput{other.launch, make([]kernelarg.Arg, len(other.args)), make([]namedArg, len(other.variables))}
	}
	for i, a := range other.args {
		in.args[i].CopyFrom(a)
	}
	for i, v := range other.variables {
		in.variables[i].name = v.name
		in.variables[i].CopyFrom(v.Arg)
	}
	return *in
}

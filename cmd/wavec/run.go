package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/errors/hintdetail"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/emulator/kernelarg"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

type runCommand struct {
	File, Kernel, Target, Races string
	Grid, Block                 []uint32
	DynamicLDS, DynamicStack    uint32
	Arg, Set, Save              []string
	MaxSteps                    uint64
	Stats                       bool
}

const (
	// maxBuffers leaves half of a cap of 1 GiB to the code object and the waves.
	maxBuffers = 512 << 20
	// shownOnTerminal bounds the elements of a buffer there.
	shownOnTerminal = 64
)

func (c *runCommand) define(f *flagSet) { c.defineWith(f, "ignore", "report") }

// defineWith takes the choices of --races, the default first.
func (c *runCommand) defineWith(f *flagSet, races ...string) {
	bytes := func(size *uint32, name, help string) {
		f.Func(name, help, func(value string) (err error) {
			*size, err = parseSize(value)
			return err
		})
	}
	f.file(&c.File, "A code object or an offload bundle, or - for standard input.")
	f.StringVar(&c.Kernel, "kernel", "", "The `NAME` of the kernel to run, mangled or not.")
	f.sizes(&c.Grid, "grid", "The number of workgroups, as `X[,Y,Z]`.")
	f.sizes(&c.Block, "block", "The size of a workgroup, as `X[,Y,Z]`.")
	f.require("kernel", "grid", "block")
	bytes(&c.DynamicLDS, "dynamic-lds", "The `BYTES` of LDS to add after the kernel's own.")
	bytes(&c.DynamicStack, "dynamic-stack", "The `BYTES` of stack for a kernel that recurses, as HIP's hipLimitStackSize. By default 1024.")
	f.repeated(&c.Arg, "arg", "The `SPEC` of the next argument: i32=3 (a value), i32[64] (a zeroed buffer), f32[]=1,2,3, @data.npy or {f32[8]; i32=8}.")
	f.repeated(&c.Set, "set", "What a variable holds beforehand, as `VARIABLE=SPEC`.")
	f.repeated(&c.Save, "save", "Write a buffer or a variable to a NumPy file afterwards, as `ARG=FILE`.")
	f.choice(&c.Races, "races", "Whether races, divergent barriers and uninitialised memory are faults: `MODE` is "+races[0]+" (the default) or "+races[1]+".", races...)
	f.BoolVar(&c.Stats, "stats", false, "Count the executed instructions, round trips and LDS bank conflicts.")
	f.StringVar(&c.Target, "target", "", "The `TARGET` to run from a bundle. By default run takes the first, and test each in turn.")
	f.Uint64Var(&c.MaxSteps, "max-steps", 0, "Stop after `N` instructions. By default, after 100 million in which no workgroup finishes.")
}

func (c *runCommand) Run(std *streams) error {
	if err := checkBuffers(c.inputSize()); err != nil {
		return err
	}
	in, err := c.prepare(std)
	if err != nil {
		return err
	}
	objects, err := c.pickObjects(std)
	if err != nil {
		return err
	}
	results, err := c.execute(objects[0], in)
	if err != nil {
		return err
	}
	saved, err := c.save(results, std, func(path string) string { return path })
	if err != nil {
		return err
	}
	text := c.textOutput(std)
	if isTerminal(text) {
		return results.Print(text, shownOnTerminal, saved...)
	}
	return results.Print(text, 0, saved...)
}

// textOutput is standard output, unless a saved file goes there.
func (c *runCommand) textOutput(std *streams) io.Writer {
	if c.savesToOutput() > 0 {
		return std.err
	}
	return std.out
}

func (c *runCommand) savesToOutput() (n int) {
	for _, text := range c.Save {
		if _, path, _ := strings.Cut(text, "="); path == standard {
			n++
		}
	}
	return n
}

// runInput is a launch, and the arguments and variables that it is yet to be given.
type runInput struct {
	launch    emulator.Launch
	args      []kernelarg.Arg
	variables []namedArg
}

type namedArg struct {
	name string
	kernelarg.Arg
}

func (c *runCommand) prepare(std *streams) (in runInput, err error) {
	in.launch = emulator.Launch{
		Kernel: c.Kernel, DynamicLDS: c.DynamicLDS, DynamicStack: c.DynamicStack, MaxSteps: c.MaxSteps,
		Races: c.Races == "report", BankConflicts: c.Stats, Stdout: c.textOutput(std), Stderr: std.err,
	}
	if err := errors.Join(c.shape(&in.launch), c.checkSaves()); err != nil {
		return in, diag.Usagef("%w", err)
	}
	in.args = make([]kernelarg.Arg, len(c.Arg))
	for i, spec := range c.Arg {
		if in.args[i], err = readArg(fmt.Sprint("arg", i), spec); err != nil {
			return in, err
		}
	}
	in.variables, err = readNamed("--set", c.Set)
	return in, err
}

// runHints say what to do about some faults.
func runHints() map[error]string {
	const ignore = "to test the results alone, pass --races=ignore"
	return map[error]string{
		emulator.ErrStepLimit:        "the kernel may never end; if it is only slow, allow more with --max-steps",
		emulator.ErrStackOverflow:    "raise the limit with --dynamic-stack, and on a GPU with hipDeviceSetLimit",
		emulator.ErrRace:             ignore,
		emulator.ErrDivergentBarrier: ignore,
		emulator.ErrUninitialised:    ignore,
	}
}

// execute runs the kernel, which changes the buffers among the arguments.
func (c *runCommand) execute(object codeObject, in runInput) (*kernelarg.Binding, error) {
	module, err := emulator.Load(object.bytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	b, err := kernelarg.Bind(module, c.Kernel, in.args)
	for i := 0; i < len(in.variables) && err == nil; i++ {
		err = b.Set(in.variables[i].name, in.variables[i].Arg)
	}
	if err != nil {
		return nil, err
	}
	launch := in.launch
	if launch.Args = b.Args; isTerminal(launch.Stderr) {
		defer showProgress(&launch, launch.Stderr, time.Now().Add(progressDelay)).erase()
	}
	stats, err := module.Run(context.Background(), launch)
	for cause, hint := range runHints() {
		if errors.Is(err, cause) {
			err = hintdetail.WithHint(err, hint)
		}
	}
	if err == nil && c.Stats {
		_, err = fmt.Fprint(launch.Stderr, stats)
	}
	return b, err
}

func (c *runCommand) checkSaves() error {
	if c.savesToOutput() > 1 {
		return errors.New("only one --save can go to standard output")
	}
	for _, text := range c.Save {
		_, path, _ := strings.Cut(text, "=")
		if path == "" {
			return fmt.Errorf("--save %s names no file: write it like 0=out.npy", text)
		}
		if err := checkNotAnInput(path, []string{c.File}); err != nil {
			return err
		}
	}
	return nil
}

// save writes the files of --save where place puts them, and returns the names of what it saved.
func (c *runCommand) save(results *kernelarg.Binding, std *streams, place func(path string) string) (names []string, err error) {
	for _, text := range c.Save {
		name, path, _ := strings.Cut(text, "=")
		a, err := results.Result(name)
		if err == nil {
			err = writeOutput(place(path), a.NPY(), std.out)
		}
		if names = append(names, name); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (c *runCommand) shape(l *emulator.Launch) error {
	if len(c.Grid) > 3 || len(c.Block) > 3 || slices.Contains(c.Grid, 0) || slices.Contains(c.Block, 0) {
		return diag.Usagef("--grid and --block each take one to three positive numbers")
	}
	groups, block := [3]uint32{1, 1, 1}, [3]uint32{1, 1, 1}
	for i := range max(copy(groups[:], c.Grid), copy(block[:], c.Block)) {
		if uint64(groups[i])*uint64(block[i]) > math.MaxUint32 {
			return diag.Usagef("a grid has at most %d work-items in each dimension", uint32(math.MaxUint32))
		}
		l.Grid[i], l.Block[i] = groups[i]*block[i], block[i]
	}
	return nil
}

// inputSize returns what the zeroed buffers and the files will take, before they do.
func (c *runCommand) inputSize() int64 { return sum(c.Arg, specSize) + sum(c.Set, namedSize) }

func specSize(spec string) int64 { return kernelarg.Size(spec, fileSize) }

func namedSize(text string) int64 {
	_, spec, _ := strings.Cut(text, "=")
	return specSize(spec)
}

func checkBuffers(total int64) error {
	if total > maxBuffers {
		return diag.Usagef("together the buffers are larger than the limit of %d MiB", maxBuffers>>20)
	}
	return nil
}

func readArg(name, spec string) (kernelarg.Arg, error) {
	arg, err := kernelarg.Parse(spec, func(path string) ([]byte, error) {
		file, err := readFile(path)
		if err != nil {
			err = fileError("read", path, err)
		}
		return file, err
	})
	if _, ok := errors.AsType[kernelarg.SyntaxError](err); ok {
		err = diag.Usagef("%s: %w", name, err)
	}
	return arg, err
}

// readNamed reads a flag's values of the form NAME=SPEC.
func readNamed(flag string, values []string) (all []namedArg, err error) {
	for _, text := range values {
		name, spec, _ := strings.Cut(text, "=")
		arg, err := readArg(flag+" "+name, spec)
		if all = append(all, namedArg{name, arg}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// pickObjects returns the file's code objects, or those that --target names.
func (c *runCommand) pickObjects(std *streams) (picked []codeObject, err error) {
	objects, err := readCodeObjects(c.File, std, hsaco.Read)
	if err != nil {
		return nil, err
	}
	var targets []string
	for _, o := range objects {
		if c.Target == "" || c.Target == o.Target.Name || c.Target == o.Target.String() {
			picked = append(picked, o)
		}
		targets = append(targets, o.Target.String())
	}
	if picked == nil {
		return nil, fmt.Errorf("%s has no code for %s, only for %s", c.File, c.Target, strings.Join(targets, ", "))
	}
	return picked, nil
}

package main

import (
	"bufio"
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
	"github.com/wavec-dev/wavec/internal/argspec"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

type runCommand struct {
	File, Kernel, Target string
	Grid, Block          []uint32
	DynamicLDS           uint32
	Arg                  []string
	MaxSteps             uint64
}

// maxBuffers leaves half of a cap of 1 GiB to the code object and the waves.
const maxBuffers = 512 << 20

func (c *runCommand) define(f *flagSet) {
	f.file(&c.File, "A code object or an offload bundle, or - for standard input.")
	f.StringVar(&c.Kernel, "kernel", "", "The `NAME` of the kernel to run.")
	f.sizes(&c.Grid, "grid", "The number of workgroups, as `X[,Y,Z]`.")
	f.sizes(&c.Block, "block", "The size of a workgroup, as `X[,Y,Z]`.")
	f.require("kernel", "grid", "block")
	f.Func("dynamic-lds", "The `BYTES` of LDS to add after the kernel's own.", func(value string) (err error) {
		c.DynamicLDS, err = parseSize(value)
		return err
	})
	f.repeated(&c.Arg, "arg", "The `SPEC` of the next argument: i32=3 (a value), i32[64] (a zeroed buffer), f32[]=1,2,3 or @data.npy.")
	f.StringVar(&c.Target, "target", "", "The `TARGET` to run from a bundle. By default run takes the first, and test each in turn.")
	f.Uint64Var(&c.MaxSteps, "max-steps", 0, "Stop after `N` instructions. By default, after 100 million in which no workgroup finishes.")
}

func (c *runCommand) Run(std *streams) error {
	if err := checkBuffers(sum(c.Arg, bufferSize)); err != nil {
		return err
	}
	launch, args, err := c.prepare(std)
	if err != nil {
		return err
	}
	objects, err := c.pickObjects(std)
	if err != nil {
		return err
	}
	if err := c.execute(objects[0], launch, args); err != nil {
		return err
	}
	return printBuffers(std.out, args)
}

// prepare reads the flags into a launch and the arguments that it is yet to be given.
func (c *runCommand) prepare(std *streams) (emulator.Launch, []argspec.Arg, error) {
	launch := emulator.Launch{Kernel: c.Kernel, DynamicLDS: c.DynamicLDS, MaxSteps: c.MaxSteps, Stdout: std.out, Stderr: std.err}
	if err := c.shape(&launch); err != nil {
		return launch, nil, err
	}
	args, err := c.readArgs()
	return launch, args, err
}

// execute runs the kernel, which changes the buffers among args.
func (c *runCommand) execute(object codeObject, launch emulator.Launch, args []argspec.Arg) error {
	module, err := emulator.Load(object.bytes)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if kernel := object.Kernel(c.Kernel); kernel != nil { // or else Run lists the kernels
		if launch.Args, err = c.bind(module, kernel.ExplicitArgs(), args); err != nil {
			return err
		}
	}
	if isTerminal(launch.Stderr) {
		defer showProgress(&launch, launch.Stderr, time.Now().Add(progressDelay)).erase()
	}
	if _, err = module.Run(context.Background(), launch); errors.Is(err, emulator.ErrStepLimit) {
		return hintdetail.WithHint(err, "the kernel may never end; if it is only slow, allow more with --max-steps")
	}
	return err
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

func (c *runCommand) readArgs() (args []argspec.Arg, err error) {
	args = make([]argspec.Arg, len(c.Arg))
	for i, spec := range c.Arg {
		if args[i], err = readArg(fmt.Sprint("arg", i), spec); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// bufferSize returns what a zeroed buffer or a file will take, before it does.
func bufferSize(spec string) int64 {
	if path, isFile := strings.CutPrefix(spec, "@"); isFile {
		return fileSize(path)
	}
	return int64(argspec.ZeroedSize(spec))
}

func checkBuffers(total int64) error {
	if total > maxBuffers {
		return diag.Usagef("together the buffers are larger than the limit of %d MiB", maxBuffers>>20)
	}
	return nil
}

func readArg(name, spec string) (arg argspec.Arg, err error) {
	path, isFile := strings.CutPrefix(spec, "@")
	if !isFile {
		if arg, err = argspec.Parse(spec); err != nil {
			return arg, diag.Usagef("%s: %w", name, err)
		}
		return arg, nil
	}
	file, err := readFile(path)
	if err != nil {
		return arg, fileError("read", path, err)
	}
	if arg, err = argspec.ParseNPY(file); err != nil {
		return arg, fmt.Errorf("%s: %w", path, err)
	}
	return arg, nil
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

// bind gives each parameter its argument. A buffer for a pointer to LDS only
// gives the size, and stops being a buffer.
func (c *runCommand) bind(m *emulator.Module, params []hsaco.Arg, args []argspec.Arg) ([]emulator.Arg, error) {
	if len(args) != len(params) {
		return nil, diag.Usagef("kernel %s takes %d arguments, not %d (see wavec inspect)", c.Kernel, len(params), len(args))
	}
	bound := make([]emulator.Arg, len(args))
	for i, p := range params {
		switch a := &args[i]; {
		case p.ValueKind == hsaco.DynamicSharedPointer:
			if !a.Buffer || slices.ContainsFunc(a.Data, func(b byte) bool { return b != 0 }) {
				return nil, diag.Usagef("arg%d points at LDS, which has a size and no content: write it like f32[256]", i)
			}
			bound[i], a.Buffer = emulator.Local(uint32(min(uint64(len(a.Data)), math.MaxUint32))), false
		case a.Buffer && p.ValueKind != hsaco.ByValue:
			bound[i] = emulator.Pointer(m.NewBuffer(a.Data))
		case !a.Buffer && len(a.Data) == p.Size:
			bound[i] = emulator.Value(a.Data)
		case p.ValueKind == hsaco.ByValue:
			return nil, diag.Usagef("arg%d is a value of %d bytes, which %s is not", i, p.Size, c.Arg[i])
		default:
			return nil, diag.Usagef("arg%d is a buffer, which %s is not", i, c.Arg[i])
		}
	}
	return bound, nil
}

func printBuffers(to io.Writer, args []argspec.Arg) error {
	out := bufio.NewWriter(to) // which keeps its first error for Flush
	for i, a := range args {
		if !a.Buffer {
			continue
		}
		_, _ = fmt.Fprintf(out, "arg%d:", i)
		for element := range slices.Chunk(a.Data, a.Type.Size) {
			_, _ = out.Write(a.Type.AppendElement(append(out.AvailableBuffer(), ' '), element))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

package device

import (
	"bytes"
	"context"
	"fmt"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// maxSteps ends a kernel that a miscompilation has made endless.
const maxSteps = 200_000_000

// callStack is what a kernel that recurses gets on top of its fixed frame.
const callStack = 16 << 10

// Emulated is an AMDGPU code object on the emulator.
type Emulated struct {
	Object   *hsaco.Object
	Stats    emulator.Stats // of the last run
	MaxSteps uint64         // of one run
	// DynamicLDS is given to every run.
	DynamicLDS uint32
	// Races has every run checked for races.
	Races bool
	// Output is what the last run printed, on either stream.
	Output bytes.Buffer

	code []byte
}

// Emulate prepares a code object. Each run gets a fresh copy of its memory.
func Emulate(codeObject []byte) (*Emulated, error) {
	object, err := hsaco.Read(codeObject)
	return &Emulated{Object: object, MaxSteps: maxSteps, code: codeObject}, err
}

// Run implements [Program].
func (e *Emulated) Run(l *Launch) error { return e.RunContext(context.Background(), l) }

// RunContext is Run under a context.
func (e *Emulated) RunContext(ctx context.Context, l *Launch) error {
	kernel := e.Object.Kernel(l.Kernel)
	if kernel == nil {
		return fmt.Errorf("no kernel is named %q", l.Kernel)
	}
	params := kernel.ExplicitArgs()
	if len(params) != len(l.Args) {
		return fmt.Errorf("the kernel takes %d arguments and gets %d", len(params), len(l.Args))
	}
	module, err := emulator.Load(e.code)
	if err != nil {
		return err
	}
	e.Output.Reset()
	launch := emulator.Launch{Kernel: l.Kernel, MaxSteps: e.MaxSteps, DynamicLDS: e.DynamicLDS, Races: e.Races, Stdout: &e.Output, Stderr: &e.Output}
	launch.DynamicStack = uint32(kernel.PrivateSegmentSize) + callStack
	local := GroupSize(l, kernel)
	for d := range l.Dims {
		launch.Grid[d], launch.Block[d], launch.Offset[d] = uint32(l.Global[d]), uint32(local[d]), uint64(l.Offset[d])
	}
	for i, arg := range l.Args {
		bound, err := bind(module, arg, params[i])
		if err != nil {
			return err
		}
		launch.Args = append(launch.Args, bound)
	}
	e.Stats, err = module.Run(ctx, launch)
	return err
}

func bind(module *emulator.Module, arg Arg, param hsaco.Arg) (emulator.Arg, error) {
	switch {
	case arg.Kind == Value:
		return emulator.Value(arg.Data), nil
	case arg.Kind == Buffer:
		return emulator.Pointer(module.NewBuffer(arg.Data)), nil
	case arg.Kind == Texels:
		image, err := module.NewImage(arg.Image, arg.Data)
		return emulator.Pointer(image), err
	case arg.Kind == Sampling:
		return emulator.Pointer(module.NewSampler(arg.Sampler)), nil
	case param.ValueKind == hsaco.DynamicSharedPointer:
		return emulator.Local(uint32(len(arg.Data))), nil
	}
	return emulator.Pointer(nil), nil
}

// GroupSize returns the launch's own size, or else the one that the kernel
// requires, or else the largest that divides the grid.
func GroupSize(l *Launch, kernel *hsaco.Kernel) (local [3]int) {
	if l.Local[0] != 0 {
		return l.Local
	}
	if len(kernel.ReqdWorkgroupSize) == 3 {
		return [3]int(kernel.ReqdWorkgroupSize)
	}
	room := kernel.MaxFlatWorkgroupSize
	for d := range l.Dims {
		size := min(room, l.Global[d])
		for l.Global[d]%size != 0 {
			size--
		}
		local[d], room = size, room/size
	}
	return local
}

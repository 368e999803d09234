// Package differential holds compilers to the interpreter's result for a random
// kernel.
package differential

import (
	"fmt"

	"github.com/wavec-dev/wavec/e2e/internal/device"
	"github.com/wavec-dev/wavec/e2e/internal/interp"
	"github.com/wavec-dev/wavec/e2e/internal/randkernel"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// maxSteps is many times what any random kernel takes.
const maxSteps = 10_000_000

// A Kernel is IR in the form that package randkernel prints.
type Kernel struct {
	IR []byte

	result   *device.Launch
	waveSize int // for which it was computed
}

// Check runs a code object of the kernel and compares every buffer.
func (k *Kernel) Check(codeObject []byte) error {
	program, err := device.Emulate(codeObject)
	if err != nil {
		return err
	}
	program.MaxSteps, program.Races = maxSteps, true
	return k.CheckLoaded(program, program.Object)
}

// CheckLoaded is Check for a code object that is loaded on any device.
func (k *Kernel) CheckLoaded(program device.Program, object *hsaco.Object) error {
	got, err := k.run(program)
	if err != nil {
		return err
	}
	return k.compare(got, object.Kernel(got.Kernel).WavefrontSize)
}

func (k *Kernel) compare(got *device.Launch, waveSize int) error {
	want, err := k.interpret(waveSize)
	if err != nil {
		return err
	}
	for i := range want.Args {
		if err := device.SameBytes(got.Args[i].Data, want.Args[i].Data); err != nil {
			perItem := len(want.Args[i].Data) / want.Global[0]
			return fmt.Errorf("wrong result: argument %d (%d bytes a work-item): %w", i, perItem, err)
		}
	}
	return nil
}

// interpret returns the launch as the interpreter leaves it.
func (k *Kernel) interpret(waveSize int) (*device.Launch, error) {
	if k.waveSize == waveSize {
		return k.result, nil
	}
	module, err := interp.Parse(k.IR, waveSize)
	if err != nil {
		return nil, err
	}
	result, err := k.run(module)
	if err == nil {
		k.result, k.waveSize = result, waveSize
	}
	return result, err
}

func (k *Kernel) run(program device.Program) (*device.Launch, error) {
	launch, err := randkernel.LaunchOf(k.IR)
	if err != nil {
		return nil, err
	}
	return launch, program.Run(launch)
}

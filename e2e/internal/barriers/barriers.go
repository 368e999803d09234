// Package barriers judges the race checker by deleting a kernel's barriers, one at a time.
package barriers

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/trace"
)

// A Deletion is a code object without one s_barrier.
type Deletion struct {
	PC     uint64
	Object []byte
	// Guards comes from a trace of the whole kernel, and owes nothing to the checker.
	Guards bool
	Err    error // of a run that is checked for races
}

// Reported reports whether the checker has found a race.
func (d *Deletion) Reported() bool { return errors.Is(d.Err, emulator.ErrRace) }

// DeleteEach deletes each of a kernel's barriers. run launches the kernel of a
// code object with race checking, which must find nothing in the whole one.
func DeleteEach(code []byte, kernel string, run func(ctx context.Context, code []byte) error) ([]Deletion, error) {
	all, err := deletions(code, kernel)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	o := &oracle{guards: map[uint64]bool{}}
	if err := run(trace.With(context.Background(), o), code); err != nil {
		return nil, fmt.Errorf("with all its barriers: %w", err)
	}
	for i := range all {
		d := &all[i]
		d.Guards, d.Err = o.guards[d.PC], run(context.Background(), d.Object)
	}
	return all, nil
}

func deletions(code []byte, kernel string) (all []Deletion, err error) {
	object, err := hsaco.Read(code)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, err
	}
	arch := isa.Arch{Gen: object.Target.Gen, Wave64: !object.Kernel(kernel).Descriptor.Wave32}
	nop, err := isa.Encode(arch, nil, &isa.Inst{Op: isa.S_NOP})
	function, text := object.Symbol(kernel), file.Section(".text")
	for pc := function.Addr; pc < function.Addr+function.Size; {
		var in isa.Inst
		at := pc - text.Addr + text.Offset
		size, err := isa.Decode(arch, code[at:], &in)
		if in.Op == isa.S_BARRIER && err == nil {
			broken := bytes.Clone(code)
			copy(broken[at:], nop)
			all = append(all, Deletion{PC: pc, Object: broken})
		}
		pc += uint64(max(size, 4))
	}
	return all, err
}

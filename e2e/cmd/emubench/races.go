package main

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/wavec-dev/wavec/emulator"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

func races(target string) error {
	for _, c := range []struct {
		name    string
		compile compiler
	}{{"llc", llc}, {"wavec", wavec}} {
		jobs, reports := 0, 0
		err := eachJob(target, c.compile, func(j *job) error {
			jobs++
			if _, err := j.run(true); err != nil {
				reports++
				fmt.Printf("%s, %s, %s: %v\n", target, c.name, j.module, err)
			}
			return nil
		})
		if fmt.Printf("%s, %s's code: %d reports in %d workloads\n", target, c.name, reports, jobs); err != nil {
			return err
		}
	}
	return nil
}

// barriers deletes each s_barrier of each kernel that has no report, in turn. As a
// witness that owes nothing to the checker, it notes whether the result changes.
func barriers(target string) error {
	var kernels, all, reported, changing, missed int
	err := eachJob(target, llc, func(j *job) error {
		want, err := j.run(true)
		offsets, nop := barriersOf(j)
		if err != nil || len(offsets) == 0 {
			return nil
		}
		kernels++
		for _, at := range offsets {
			broken := *j
			broken.object = bytes.Clone(j.object)
			copy(broken.object[at:], nop)
			got, plainErr := broken.run(false)
			_, err := broken.run(true)
			changes, found := plainErr != nil || !sameArgs(got.Args, want.Args), errors.Is(err, emulator.ErrRace)
			all, reported, changing, missed = all+1, reported+count(found), changing+count(changes), missed+count(changes && !found)
			if !found {
				fmt.Printf("%v: no race without the barrier at byte %#x; the result changes: %t; %.80v\n", j, at, changes, err)
			}
		}
		return nil
	})
	fmt.Printf("%s: of %d barriers in %d kernels, %d are reported. %d change the result, of which %d are not\n", target, all, kernels, reported, changing, missed)
	return err
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// barriersOf returns where the kernel's barriers are in the file, and an s_nop.
func barriersOf(j *job) (offsets []int, nop []byte) {
	object, err := hsaco.Read(j.object)
	file, elfErr := elf.NewFile(bytes.NewReader(j.object))
	if err != nil || elfErr != nil {
		return nil, nil
	}
	arch := isa.Arch{Gen: object.Target.Gen, Wave64: !object.Kernel(j.input.Kernel).Descriptor.Wave32}
	function, text := object.Symbol(j.input.Kernel), file.Section(".text")
	start := int(function.Addr - text.Addr + text.Offset)
	for at := start; at < start+int(function.Size); {
		var in isa.Inst
		size, err := isa.Decode(arch, j.object[at:], &in)
		if in.Op == isa.S_BARRIER && err == nil {
			offsets = append(offsets, at)
		}
		at += max(size, 4)
	}
	nop, _ = isa.Encode(arch, nil, &isa.Inst{Op: isa.S_NOP})
	return offsets, nop
}

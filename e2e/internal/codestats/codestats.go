// Package codestats counts the instructions of an AMDGPU code object and
// measures its hot matrix loops, in the same way whichever compiler made it.
package codestats

import (
	"debug/elf"
	"fmt"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Counts are static counts over all the functions.
type Counts struct {
	Instructions int // without hints and padding; a dual-issue pair is one
	Hints        int // s_delay_alu and s_clause
	Generic      int // flat_ accesses
}

// loopAlign is the boundary that a compiler may pad up to with s_nop.
const loopAlign = 64

// Count decodes every function of the object.
func Count(object *hsaco.Object) (counts Counts, err error) {
	arch := archOf(object)
	for _, symbol := range object.Symbols {
		if symbol.Type != elf.STT_FUNC {
			continue
		}
		if err := counts.add(arch, symbol.Addr, object.Bytes(symbol.Addr, symbol.Size)); err != nil {
			return counts, fmt.Errorf("%s: %w", symbol.Name, err)
		}
	}
	return counts, nil
}

func archOf(object *hsaco.Object) isa.Arch {
	return isa.Arch{Gen: object.Target.Gen, Wave64: len(object.Kernels) > 0 && !object.Kernels[0].Descriptor.Wave32}
}

func (c *Counts) add(arch isa.Arch, address uint64, code []byte) error {
	nops := 0 // in a row, up to here
	for len(code) > 0 {
		var in isa.Inst
		size, err := isa.Decode(arch, code, &in)
		if err != nil {
			return fmt.Errorf("at %#x: %w", address, err)
		}
		code, address = code[size:], address+uint64(size)
		if nops++; in.Op != isa.S_NOP {
			nops = 0
		}
		switch {
		case in.Op == isa.S_DELAY_ALU || in.Op == isa.S_CLAUSE:
			c.Hints++
		case in.Op == isa.S_CODE_END:
		case nops > 0 && address%loopAlign == 0:
			c.Instructions -= nops - 1
			nops = 0
		case in.Op.Format() == isa.FLAT:
			c.Generic++
			fallthrough
		default:
			c.Instructions++
		}
	}
	return nil
}

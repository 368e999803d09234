// Package spec holds the part of SPIR-V's grammar that OpenCL kernels use: its
// instructions, their operands, and the OpenCL.std extended instructions.
package spec

//go:generate go run ./gen /usr/include/spirv/unified1

import (
	"fmt"
	"slices"
)

// Magic is a module's first word.
const Magic = 0x07230203

// MaxWords is the length of the longest instruction.
const MaxWords = 0xffff

// Version is the minor number of a version 1.x of SPIR-V.
type Version uint8

// Newest is the last version that wavec writes.
const Newest Version = 6

func (v Version) String() string { return fmt.Sprintf("1.%d", v) }

// Op is an opcode.
type Op uint16

// Instruction describes a core or an extended instruction.
type Instruction struct {
	Name     string // of a core instruction, without its "Op"
	Operands []Operand
	// Capability is the one that enables it, or zero.
	Capability uint8
	Since      Version
}

// HasResult reports whether the instruction starts with a type and a result.
func (in *Instruction) HasResult() bool {
	return len(in.Operands) > 0 && in.Operands[0].Kind == KindIdResultType
}

// Operand describes one operand, or with Repeats all the remaining ones.
type Operand struct {
	Kind              Kind
	Optional, Repeats bool
}

// Kind is a kind of operand, and indexes Enums.
type Kind uint8

// IsID reports whether operands of the kind name other instructions.
func (k Kind) IsID() bool {
	return k == KindIdRef || k == KindIdScope || k == KindIdMemorySemantics || k == KindIdResultType || k == KindIdResult
}

// Enum lists the values of a kind of operand.
type Enum struct {
	IsMask bool
	Values []Enumerant
}

// Enumerant is one value or bit, with the operands that follow it.
type Enumerant struct {
	Name   string
	Value  uint32
	Params []Kind
}

// Find returns the enumerant of a value, or nil.
func (k Kind) Find(value uint32) *Enumerant {
	for i := range Enums[k].Values {
		if e := &Enums[k].Values[i]; e.Value == value {
			return e
		}
	}
	return nil
}

// Named returns the value that has a name.
func (k Kind) Named(name string) (uint32, bool) {
	for _, e := range Enums[k].Values {
		if e.Name == name {
			return e.Value, true
		}
	}
	return 0, false
}

// OpNamed returns the opcode of a name without its "Op".
func OpNamed(name string) (Op, bool) {
	i := slices.IndexFunc(Instructions[:], func(in Instruction) bool { return in.Name == name })
	return Op(i), i >= 0 && name != ""
}

// Std is the number of an OpenCL.std instruction.
type Std uint8

// StdNamed returns the OpenCL.std instruction of a name.
func StdNamed(name string) (Std, bool) {
	i := slices.IndexFunc(StdInstructions[:], func(in Instruction) bool { return in.Name == name })
	return Std(i), i >= 0 && name != ""
}

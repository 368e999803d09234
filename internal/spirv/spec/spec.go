// Package spec holds the part of SPIR-V's grammar that OpenCL kernels use: its
// instructions, their operands, and the OpenCL.std extended instructions.
package spec

// SPIRV_HEADERS is where conda-forge's spirv-headers 1.4.350 are installed.
//go:generate go run ./gen $SPIRV_HEADERS/include/spirv/unified1

import (
	"fmt"
	"math"
	"slices"
	"strings"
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

// Info describes an instruction that the tables have.
func (op Op) Info() *Instruction {
	if int(op) < len(coreInstructions) {
		return &coreInstructions[op]
	}
	return &extensionInstructions[slices.IndexFunc(extensionInstructions[:], func(in Instruction) bool { return in.Op == op })]
}

// Instructions yields all that Info describes.
func Instructions(yield func(*Instruction) bool) {
	for _, table := range [...][]Instruction{coreInstructions[:], extensionInstructions[:]} {
		for i := range table {
			if table[i].Name != "" && !yield(&table[i]) {
				return
			}
		}
	}
}

// Capability is the number of a capability.
type Capability uint16

// An Origin is the extension that brings a capability.
type Origin struct {
	capability Capability
	Extension  string
	since      Version // zero if it has not become core
}

// Origin returns nil for a capability that needs no extension in any version.
func (c Capability) Origin() *Origin {
	for i := 0; c > math.MaxUint8 && i < len(extensionCapabilities); i++ {
		if extensionCapabilities[i].capability == c {
			return &extensionCapabilities[i]
		}
	}
	return nil
}

// IsCoreIn reports whether a version has the capability without its extension.
func (o *Origin) IsCoreIn(v Version) bool { return o.since != 0 && o.since <= v }

// IsExtension reports whether Khronos's grammar names an extension.
func IsExtension(name string) bool {
	_, found := slices.BinarySearch(registeredExtensions[:], name)
	return found
}

// Instruction describes a core or an extended instruction.
type Instruction struct {
	Op       Op     // or its Std
	Name     string // of a core instruction, without its "Op"
	Operands []Operand
	// Capability is the one that enables it, or zero if there is none or its operands decide.
	Capability Capability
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

// OpNamed returns the opcode of a name without its "Op". A final KHR is optional, as
// the grammar drops it from what becomes core.
func OpNamed(name string) (Op, bool) {
	name = strings.TrimSuffix(name, "KHR")
	for in := range Instructions {
		if strings.TrimSuffix(in.Name, "KHR") == name {
			return in.Op, true
		}
	}
	return 0, false
}

// Std is the number of an OpenCL.std instruction.
type Std uint8

// StdNamed returns the OpenCL.std instruction of a name.
func StdNamed(name string) (Std, bool) {
	i := slices.IndexFunc(StdInstructions[:], func(in Instruction) bool { return in.Name == name })
	return Std(i), i >= 0 && name != ""
}

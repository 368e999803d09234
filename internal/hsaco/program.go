package hsaco

import (
	"debug/elf"
	"encoding/binary"
)

// A Program is the content of a code object, before it has addresses.
type Program struct {
	Version  int
	Target   Target
	Metadata Metadata
	Defs     []Def
	Files    []string // that the Lines of its functions name
}

// A Section is a part of a code object's memory.
type Section uint8

// The sections, in the order of their addresses.
const (
	ReadOnly Section = iota
	Text
	Data
	Zeroed
	NumSections
)

var sectionNames = [NumSections]string{".rodata", ".text", ".data", ".bss"}

func (s Section) String() string { return sectionNames[s] }

// A Def is a function, a variable, a kernel descriptor or an alias.
type Def struct {
	Name       string
	Bind       elf.SymBind
	Visibility elf.SymVis
	Section    Section

	Size, Align uint64
	Bytes       []byte // nil in Zeroed and in an alias
	Refs        []Ref  // in ascending order of At
	Lines       []Line // likewise
	// Undefined is set for what another object must define.
	Undefined bool
	// Alias, if set, says where the name points, in a Def that is no alias.
	Alias *Ref
	// Kernel is set if Bytes is a descriptor, whose one Ref leads to the entry.
	Kernel *KernelMetadata
}

// Exported reports whether a runtime can look d up.
func (d *Def) Exported() bool { return d.Bind != elf.STB_LOCAL && d.Visibility != elf.STV_HIDDEN }

// A Ref is a place in a Def that depends on the address of Defs[To] plus Addend.
type Ref struct {
	At     uint64
	Kind   RefKind
	To     int
	Addend int64
	// IsOwn keeps it to this object's definition, even if a linker gives the name to another.
	IsOwn bool
}

// RefKind says what a Ref's place holds.
type RefKind uint8

// The kinds of reference. A distance is measured from the place itself.
const (
	Address64 RefKind = iota // filled in by the loader, so only in Data
	Distance64
	DistanceLow
	DistanceHigh
)

func (k RefKind) put(place []byte, distance uint64) {
	switch k {
	case Distance64:
		binary.LittleEndian.PutUint64(place, distance)
	case DistanceLow:
		binary.LittleEndian.PutUint32(place, uint32(distance))
	case DistanceHigh:
		binary.LittleEndian.PutUint32(place, uint32(distance>>32))
	}
}

// Padding is what follows the last function, so that prefetching stays in
// mapped memory: Word, up to a multiple of Align and then for Size more bytes.
type Padding struct {
	Word        uint32
	Align, Size uint64
}

// The instructions that fill gaps in Text.
const (
	nopWord     = 0xbf800000
	codeEndWord = 0xbf9f0000
)

// CodePadding returns the processor's padding.
func (p *Processor) CodePadding() Padding { return p.unit().padding }

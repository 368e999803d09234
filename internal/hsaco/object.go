package hsaco

import "debug/elf"

// osABI is ELFOSABI_AMDGPU_HSA.
const osABI = 64

// abiVersion returns e_ident[EI_ABIVERSION] for a code-object version.
func abiVersion(version int) byte { return byte(version - 2) }

// An Object is a loadable code object.
type Object struct {
	Version  int // 4, 5 or 6
	Target   Target
	Metadata Metadata
	Kernels  []Kernel
	Segments []Segment
	Symbols  []Symbol // the defined functions and variables, by address
	Relocs   []Reloc

	raw      []byte // the file
	unlinked bool
}

// A Kernel joins a kernel's metadata with its descriptor.
type Kernel struct {
	*KernelMetadata
	Descriptor Descriptor
	Entry      uint64 // the address of its first instruction

	// These are set until it is complete.
	encoded string // its part of the note
	file    *reader
}

// A Segment is a run of memory that the loader maps.
type Segment struct {
	Addr, Size uint64
	Data       []byte // shorter than Size where the rest is zero
	Flags      elf.ProgFlag
}

// A Symbol names a function or a variable.
type Symbol struct {
	Name       string
	Addr, Size uint64
	Type       elf.SymType
}

// RelocType is an R_AMDGPU_ relocation type.
type RelocType uint32

// The relocation types that a loader applies.
const (
	RelocNone       RelocType = 0
	RelocAbs32Lo    RelocType = 1
	RelocAbs32Hi    RelocType = 2
	RelocAbs64      RelocType = 3
	RelocAbs32      RelocType = 6
	RelocRelative64 RelocType = 13
)

// A Reloc asks the loader to store the load address plus Value at Addr.
type Reloc struct {
	Addr  uint64
	Type  RelocType
	Value uint64 // the symbol's address plus the addend
	// Undefined names the symbol if another code object must define it. Value
	// is then the addend alone.
	Undefined string
	Weak      bool
}

// Kernel returns the kernel of that name, or nil.
func (o *Object) Kernel(name string) *Kernel {
	for i := range o.Kernels {
		if o.Kernels[i].Name == name {
			return &o.Kernels[i]
		}
	}
	return nil
}

// Symbol returns the symbol of that name, or nil.
func (o *Object) Symbol(name string) *Symbol {
	for i := range o.Symbols {
		if o.Symbols[i].Name == name {
			return &o.Symbols[i]
		}
	}
	return nil
}

// Bytes returns the file's bytes for an address range, or nil if it has none.
func (o *Object) Bytes(addr, size uint64) []byte {
	for _, s := range o.Segments {
		if at, n := addr-s.Addr, uint64(len(s.Data)); at <= n && size <= n-at {
			return s.Data[at : at+size]
		}
	}
	return nil
}

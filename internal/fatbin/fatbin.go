// Package fatbin joins HIP's host objects to their device code.
//
// Compiled for the host alone, a HIP source leaves __hip_fatbin_HASH undefined, and with
// -fgpu-rdc also __hip_gpubin_handle_HASH. The first is the offload bundle that its
// constructor registers with the runtime. The second holds the runtime's handle, and
// sources that were linked into one bundle share it. This package writes the host object
// that defines them, which clang's driver makes by way of assembly text.
package fatbin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The sections of the object. There is one table of strings, for sections and symbols.
const (
	bundleSection = iota + 1
	handleSection
	stackSection
	symbolSection
	stringSection
)

// An Object gathers what host objects need.
type Object struct {
	machine elf.Machine
	flags   uint32
	needed  map[string]elf.SectionIndex
}

// Serve notes the symbols that a host object needs.
func (o *Object) Serve(host []byte) error {
	file, err := elf.NewFile(bytes.NewReader(host))
	if err != nil || file.Type != elf.ET_REL || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB || file.Machine == elf.EM_AMDGPU {
		return errors.New("it is not a relocatable ELF object for a 64-bit, little-endian host")
	}
	if o.needed == nil {
		var header elf.Header64
		if _, err := binary.Decode(host, binary.LittleEndian, &header); err != nil {
			return err
		}
		o.machine, o.flags, o.needed = file.Machine, header.Flags, map[string]elf.SectionIndex{}
	}
	if file.Machine != o.machine {
		return fmt.Errorf("it is for %v, and the one before it for %v", file.Machine, o.machine)
	}
	symbols, err := file.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	}
	for _, s := range symbols {
		switch {
		case s.Section != elf.SHN_UNDEF:
		case strings.HasPrefix(s.Name, "__hip_fatbin"):
			o.needed[s.Name] = bundleSection
		case strings.HasPrefix(s.Name, "__hip_gpubin_handle"):
			o.needed[s.Name] = handleSection
		}
	}
	return err
}

// Write returns a relocatable object that holds the bundle.
func (o *Object) Write(bundle []byte) []byte {
	const pageSize, pointerSize = 4096, 8
	if len(o.needed) == 0 { // the sources have no kernel and no variable
		bundle = nil
	}
	names := []byte{0}
	name := func(text string) uint32 {
		names = append(append(names, text...), 0)
		return uint32(len(names) - len(text) - 1)
	}
	sections := [...]elf.Section64{
		bundleSection: {Name: name(".hip_fatbin"), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC), Addralign: pageSize},
		handleSection: {Name: name(".bss"), Type: uint32(elf.SHT_NOBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_WRITE), Addralign: pointerSize, Size: pointerSize},
		stackSection:  {Name: name(".note.GNU-stack"), Type: uint32(elf.SHT_PROGBITS), Addralign: 1},
		symbolSection: {Name: name(".symtab"), Type: uint32(elf.SHT_SYMTAB), Addralign: pointerSize, Link: stringSection, Info: 1, Entsize: elf.Sym64Size},
		stringSection: {Name: name(".strtab"), Type: uint32(elf.SHT_STRTAB), Addralign: 1},
	}
	symbols := []elf.Sym64{{}}
	for _, text := range slices.Sorted(maps.Keys(o.needed)) {
		symbols = append(symbols, elf.Sym64{
			Name: name(text), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_OBJECT), Other: byte(elf.STV_HIDDEN), Shndx: uint16(o.needed[text]),
		})
	}

	header := elf.Header64{
		Ident: [...]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT), 15: 0},
		Type:  uint16(elf.ET_REL), Machine: uint16(o.machine), Version: uint32(elf.EV_CURRENT), Flags: o.flags,
		Shentsize: uint16(binary.Size(sections[0])), Shnum: uint16(len(sections)), Shstrndx: stringSection,
	}
	header.Ehsize = uint16(binary.Size(header))
	header.Shoff = uint64(header.Ehsize)
	out := make([]byte, binary.Size(header)+binary.Size(sections))
	place := func(section int, content []byte) {
		s := &sections[section]
		out = append(out, make([]byte, -len(out)&int(s.Addralign-1))...)
		s.Off, s.Size, out = uint64(len(out)), uint64(len(content)), append(out, content...)
	}
	place(symbolSection, encode(symbols))
	place(stringSection, names)
	place(bundleSection, bundle)
	copy(out, append(encode(header), encode(sections)...))
	return out
}

func encode(fixedSize any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, fixedSize) // fails only for a type of no fixed size
	return data
}

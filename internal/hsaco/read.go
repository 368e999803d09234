package hsaco

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/wavec-dev/wavec/internal/filekind"
)

// Read parses a code object that can be loaded. The result refers to data.
func Read(data []byte) (*Object, error) {
	o, err := Inspect(data)
	switch {
	case err != nil:
		return nil, err
	case o.unlinked:
		return nil, errors.New("the code object is not linked: it is ET_REL, not ET_DYN")
	case o.Target.foreign != nil:
		return nil, fmt.Errorf("unsupported processor %s", o.Target.Name)
	}
	return o, nil
}

// Inspect is Read for any code object. One that is not linked has only its
// target, metadata and kernels, and those have no Entry.
func Inspect(data []byte) (*Object, error) {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, notAnObject(data)
	}
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	r := reader{data: data, file: f}
	steps := []func() error{r.header, r.segments, r.symbols, r.relocs, r.kernels}
	if r.unlinked = f.Type == elf.ET_REL; r.unlinked {
		steps = []func() error{r.header, r.noteSections, r.unlinkedKernels}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if r.Metadata.Version == nil {
		return nil, errors.New("the code object has no metadata note")
	}
	r.raw = data
	return &r.Object, nil
}

// notAnObject says what a file is instead, and what to do.
func notAnObject(data []byte) error {
	const refusal = "not an AMDGPU code object: "
	switch kind := filekind.Guess("", data); kind {
	case filekind.Unknown:
		return errors.New(refusal + "it is no ELF file")
	case filekind.Bundle:
		return fmt.Errorf(refusal+"it is %s; give the code object for one target", kind)
	case filekind.Gzip:
		return fmt.Errorf(refusal+"it is %s; decompress it first", kind)
	default:
		return fmt.Errorf(refusal+"it is %s; wavec compile makes one from LLVM IR, given a target such as gfx1100", kind)
	}
}

type reader struct {
	Object
	data    []byte
	file    *elf.File
	dynamic []elf.Symbol
}

func (r *reader) header() (err error) {
	f := r.file
	r.Version = int(f.ABIVersion) + 2
	switch {
	case f.Machine != elf.EM_AMDGPU || f.Class != elf.ELFCLASS64 || f.Data != elf.ELFDATA2LSB:
		return fmt.Errorf("not an AMDGPU code object: it is an ELF file for %v", f.Machine)
	case f.OSABI != osABI:
		return fmt.Errorf("the code object is for OS ABI %d, not for amdhsa", f.OSABI)
	case f.Type != elf.ET_DYN && f.Type != elf.ET_REL:
		return fmt.Errorf("not a code object: it is %v, not ET_DYN or ET_REL", f.Type)
	case r.Version < 4 || r.Version > 6:
		return fmt.Errorf("code object version %d is not supported, only 4 to 6", r.Version)
	}
	const flagsAt = 48 // debug/elf does not expose e_flags
	r.Target, err = TargetOf(binary.LittleEndian.Uint32(r.data[flagsAt:]))
	return err
}

func (r *reader) slice(offset, size uint64) ([]byte, error) {
	if n := uint64(len(r.data)); offset > n || size > n-offset {
		return nil, errors.New("damaged ELF file: it is cut short")
	}
	return r.data[offset : offset+size], nil
}

func (r *reader) segments() error {
	for _, p := range r.file.Progs {
		data, err := r.slice(p.Off, p.Filesz)
		if err != nil {
			return err
		}
		switch p.Type {
		case elf.PT_LOAD:
			if p.Filesz > p.Memsz || p.Vaddr+p.Memsz < p.Vaddr {
				return errors.New("damaged ELF file: a segment has an impossible size")
			}
			r.Segments = append(r.Segments, Segment{p.Vaddr, p.Memsz, data, p.Flags})
		case elf.PT_NOTE:
			if err := r.notes(data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) noteSections() error {
	for _, s := range r.file.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		data, err := r.slice(s.Offset, s.FileSize)
		if err == nil {
			err = r.notes(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// notes gathers the metadata. A linker leaves one note for each of its inputs.
func (r *reader) notes(b []byte) error {
	const headerSize = 12
	word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(b[4*i:])) }
	for len(b) >= headerSize {
		descAt := headerSize + (word(0)+3)&^3
		end := descAt + word(1)
		if end > uint64(len(b)) {
			return errors.New("damaged ELF file: a note is cut short")
		}
		if word(2) == noteTypeMetadata && string(b[headerSize:headerSize+word(0)]) == noteOwner+"\x00" {
			m, err := decodeMetadata(b[descAt:end])
			if err != nil {
				return fmt.Errorf("damaged metadata note: %w", err)
			}
			m.Kernels = append(r.Metadata.Kernels, m.Kernels...)
			m.Printf = append(r.Metadata.Printf, m.Printf...)
			r.Metadata = m
		}
		b = b[min((end+3)&^3, uint64(len(b))):]
	}
	return nil
}

func decodeMetadata(note []byte) (m Metadata, err error) {
	const maxDepth = 16
	if err := skipValue(msgpack.NewDecoder(bytes.NewReader(note)), maxDepth); err != nil {
		return m, err
	}
	err = msgpack.Unmarshal(note, &m)
	return m, err
}

// skipValue checks that a value is all there and not too deep. The library
// would allocate whatever an array's header claims, and recurse without limit.
func skipValue(d *msgpack.Decoder, depth int) error {
	var items int
	code, err := d.PeekCode()
	switch {
	case err != nil:
	case depth == 0:
		err = errors.New("it is nested too deeply")
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		items, err = d.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		items, err = d.DecodeMapLen()
		items *= 2
	default:
		err = d.Skip()
	}
	for ; items > 0 && err == nil; items-- {
		err = skipValue(d, depth-1)
	}
	return err
}

func (r *reader) symbols() error {
	static, err := r.file.Symbols()
	if err == nil || errors.Is(err, elf.ErrNoSymbols) {
		r.dynamic, err = r.file.DynamicSymbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return fmt.Errorf("damaged symbol table: %w", err)
	}
	for _, s := range slices.Concat(static, r.dynamic) {
		t := elf.ST_TYPE(s.Info)
		if s.Section != elf.SHN_UNDEF && s.Section < elf.SHN_LORESERVE && (t == elf.STT_FUNC || t == elf.STT_OBJECT) {
			r.Symbols = append(r.Symbols, Symbol{s.Name, s.Value, s.Size, t})
		}
	}
	slices.SortFunc(r.Symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Addr, b.Addr), cmp.Compare(a.Name, b.Name))
	})
	r.Symbols = slices.Compact(r.Symbols)
	return nil
}

func (r *reader) relocs() error {
	for _, s := range r.file.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		data, err := r.slice(s.Offset, s.FileSize)
		if err != nil {
			return err
		}
		entries := make([]elf.Rela64, len(data)/binary.Size(elf.Rela64{}))
		if _, err := binary.Decode(data, binary.LittleEndian, entries); err != nil {
			return fmt.Errorf("damaged relocations: %w", err)
		}
		for _, e := range entries {
			if err := r.reloc(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) reloc(e elf.Rela64) error {
	rel := Reloc{Addr: e.Off, Type: RelocType(elf.R_TYPE64(e.Info)), Value: uint64(e.Addend)}
	if i := int(elf.R_SYM64(e.Info)); i > len(r.dynamic) {
		return fmt.Errorf("damaged relocations: there is no symbol %d", i)
	} else if i > 0 {
		s := r.dynamic[i-1] // debug/elf drops the null symbol
		rel.Value += s.Value
		if s.Section == elf.SHN_UNDEF {
			rel.Undefined, rel.Weak = s.Name, elf.ST_BIND(s.Info) == elf.STB_WEAK
		}
	}
	r.Relocs = append(r.Relocs, rel)
	return nil
}

// kernels finds descriptors as a runtime does, through the dynamic symbols.
func (r *reader) kernels() error {
	exported := make(map[string]uint64, len(r.dynamic))
	for _, s := range r.dynamic {
		if s.Section != elf.SHN_UNDEF {
			exported[s.Name] = s.Value
		}
	}
	for i := range r.Metadata.Kernels {
		m := &r.Metadata.Kernels[i]
		addr, ok := exported[m.Symbol]
		b := r.Bytes(addr, DescriptorSize)
		if !ok || b == nil || addr%DescriptorSize != 0 {
			return fmt.Errorf("kernel %q: %q is not an exported, aligned descriptor", m.Name, m.Symbol)
		}
		d := UnpackDescriptor([DescriptorSize]byte(b), r.Target.Gen)
		r.Kernels = append(r.Kernels, Kernel{m, d, addr + uint64(d.EntryOffset)})
	}
	return nil
}

// unlinkedKernels finds each descriptor in the section that its symbol names.
func (r *reader) unlinkedKernels() error {
	symbols, err := r.file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return fmt.Errorf("damaged symbol table: %w", err)
	}
	defined := make(map[string]elf.Symbol, len(symbols))
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && int(s.Section) < len(r.file.Sections) {
			defined[s.Name] = s
		}
	}
	for i := range r.Metadata.Kernels {
		m := &r.Metadata.Kernels[i]
		s, ok := defined[m.Symbol]
		if !ok {
			return fmt.Errorf("kernel %q: its descriptor %q is not defined", m.Name, m.Symbol)
		}
		b, err := r.slice(r.file.Sections[s.Section].Offset+s.Value, DescriptorSize)
		if err != nil {
			return err
		}
		r.Kernels = append(r.Kernels, Kernel{KernelMetadata: m, Descriptor: UnpackDescriptor([DescriptorSize]byte(b), r.Target.Gen)})
	}
	return nil
}

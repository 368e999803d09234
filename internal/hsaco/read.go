package hsaco

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/wavec-dev/wavec/internal/filekind"
)

// Read parses a code object that can be loaded. The result's segments refer to data.
func Read(data []byte) (*Object, error) { return completed(loadable(outline(data, false))) }

// Open is Read for a loader, which has use for few of the kernels. Of each it gives only
// Name and Kind, until [Kernel.Complete] is called. It takes data over, for its strings too.
func Open(data []byte) (*Object, error) { return loadable(outline(data, true)) }

func loadable(o *Object, err error) (*Object, error) {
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
func Inspect(data []byte) (*Object, error) { return completed(outline(data, false)) }

func completed(o *Object, err error) (*Object, error) {
	if err == nil && len(o.Kernels) > 1 {
		o.Kernels[0].file.descriptors.index()
	}
	for i := 0; err == nil && i < len(o.Kernels); i++ {
		err = o.Kernels[i].Complete()
	}
	if err != nil {
		return nil, err
	}
	return o, nil
}

// Complete reads the kernel's descriptor and the rest of its metadata, if that has not been done.
func (k *Kernel) Complete() error {
	if k.file == nil {
		return nil
	}
	u := unpacker{rest: k.encoded}
	if u.fields(reflect.ValueOf(k.KernelMetadata).Elem(), keys().kernel); u.err != nil {
		return fmt.Errorf("damaged metadata note: %w", u.err)
	}
	if err := k.file.describe(k); err != nil {
		return err
	}
	k.file, k.encoded = nil, ""
	return nil
}

func outline(data []byte, owned bool) (*Object, error) {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, notAnObject(data)
	}
	r := &reader{elfFile: elfFile{data: data, owned: owned}}
	if err := r.header(); err != nil {
		return nil, err
	}
	steps := []func() error{r.readSections, r.segments, r.symbols, r.relocs, r.kernels}
	if r.unlinked {
		steps = []func() error{r.readSections, r.noteSections, r.kernels}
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
	elfFile
	dynamic symbolReader
	// descriptors is the dynamic symbols, through which a runtime finds them, or before linking the others.
	descriptors symbolReader
}

func (r *reader) header() (err error) {
	if len(r.data) < fileHeaderBytes {
		return errCutShort
	}
	h := record(r.data)
	kind, machine := elf.Type(h.half(16)), elf.Machine(h.half(18))
	if elf.Data(h[elf.EI_DATA]) == elf.ELFDATA2MSB {
		machine = elf.Machine(binary.BigEndian.Uint16(h[18:]))
	}
	r.Version, r.unlinked = int(h[elf.EI_ABIVERSION])+2, kind == elf.ET_REL
	switch {
	case elf.Version(h[elf.EI_VERSION]) != elf.EV_CURRENT:
		return fmt.Errorf("damaged ELF file: its version is %d", h[elf.EI_VERSION])
	case machine != elf.EM_AMDGPU || elf.Class(h[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return fmt.Errorf("not an AMDGPU code object: it is an ELF file for %v", machine)
	case h[elf.EI_OSABI] != osABI:
		return fmt.Errorf("the code object is for OS ABI %d, not for amdhsa", h[elf.EI_OSABI])
	case kind != elf.ET_DYN && kind != elf.ET_REL:
		return fmt.Errorf("not a code object: it is %v, not ET_DYN or ET_REL", kind)
	case r.Version < 4 || r.Version > 6:
		return fmt.Errorf("code object version %d is not supported, only 4 to 6", r.Version)
	}
	r.Target, err = TargetOf(h.word(48))
	return err
}

func (r *reader) segments() error {
	h := record(r.data)
	table, size, err := r.headers(h.xword(32), uint64(h.half(56)), h.half(54), programHeaderBytes)
	if err != nil {
		return err
	}
	r.Segments = make([]Segment, 0, 3) // the usual number
	for p := range records(table, size) {
		data, err := r.slice(p.xword(8), p.xword(32))
		if err != nil {
			return err
		}
		switch elf.ProgType(p.word(0)) {
		case elf.PT_LOAD:
			s := Segment{p.xword(16), p.xword(40), data, elf.ProgFlag(p.word(4))}
			if uint64(len(data)) > s.Size || s.Addr+s.Size < s.Addr {
				return errors.New("damaged ELF file: a segment has an impossible size")
			}
			r.Segments = append(r.Segments, s)
		case elf.PT_NOTE:
			if err := r.notes(data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) noteSections() error {
	for _, s := range r.sections {
		if s.Type != uint32(elf.SHT_NOTE) {
			continue
		}
		data, err := r.slice(s.Off, s.Size)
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
			if err := r.note(r.text(b[descAt:end])); err != nil {
				return fmt.Errorf("damaged metadata note: %w", err)
			}
		}
		b = b[min((end+3)&^3, uint64(len(b))):]
	}
	return nil
}

func (r *reader) note(encoded string) error {
	m, earlier := &r.Metadata, r.Metadata
	*m = Metadata{}
	u := unpacker{rest: encoded, kernels: r.Kernels}
	if u.fields(reflect.ValueOf(m).Elem(), keys().note); len(u.kernels) != len(r.Kernels)+len(m.Kernels) {
		u.fail("it lists its kernels twice")
	}
	if len(earlier.Kernels)+len(earlier.Printf) > 0 {
		m.Kernels, m.Printf = append(earlier.Kernels, m.Kernels...), append(earlier.Printf, m.Printf...)
	}
	r.Kernels = u.kernels
	return u.err
}

func (r *reader) symbols() error {
	static, err := r.symbolsOf(elf.SHT_SYMTAB)
	if err == nil {
		r.dynamic, err = r.symbolsOf(elf.SHT_DYNSYM)
	}
	r.Symbols = make([]Symbol, 0, max(static.len(), r.dynamic.len()))
	for _, table := range [...]*symbolReader{&static, &r.dynamic} { // the second mostly repeats the first
		known := r.Symbols
		for i := range table.len() {
			s := table.at(i)
			t, section := elf.ST_TYPE(s.Info), elf.SectionIndex(s.Shndx)
			if section == elf.SHN_UNDEF || section >= elf.SHN_LORESERVE || t != elf.STT_FUNC && t != elf.STT_OBJECT {
				continue
			}
			symbol := Symbol{table.name(s), s.Value, s.Size, t}
			if _, found := slices.BinarySearchFunc(known, symbol, compareSymbols); !found {
				r.Symbols = append(r.Symbols, symbol)
			}
		}
		if len(r.Symbols) > len(known) {
			slices.SortFunc(r.Symbols, compareSymbols)
		}
	}
	return err
}

func compareSymbols(a, b Symbol) int {
	if a.Addr == b.Addr {
		return cmp.Compare(a.Name, b.Name)
	}
	return cmp.Compare(a.Addr, b.Addr)
}

func (r *reader) relocs() error {
	for _, s := range r.sections {
		if s.Type != uint32(elf.SHT_RELA) || s.Flags&uint64(elf.SHF_ALLOC) == 0 {
			continue
		}
		table, err := r.slice(s.Off, s.Size)
		for entry := range records(table, relocationBytes) {
			err = cmp.Or(err, r.reloc(entry))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) reloc(e record) error {
	rel := Reloc{Addr: e.xword(0), Type: RelocType(elf.R_TYPE64(e.xword(8))), Value: e.xword(16)}
	if i := elf.R_SYM64(e.xword(8)); i > 0 && int64(i) >= int64(r.dynamic.len()) {
		return fmt.Errorf("damaged relocations: there is no symbol %d", i)
	} else if i > 0 {
		s := r.dynamic.at(int(i))
		rel.Value += s.Value
		if s.Shndx == uint16(elf.SHN_UNDEF) {
			rel.Undefined, rel.Weak = r.dynamic.name(s), elf.ST_BIND(s.Info) == elf.STB_WEAK
		}
	}
	r.Relocs = append(r.Relocs, rel)
	return nil
}

func (r *reader) kernels() (err error) {
	if r.descriptors = r.dynamic; r.unlinked {
		r.descriptors, err = r.symbolsOf(elf.SHT_SYMTAB)
	}
	for i := range r.Kernels {
		r.Kernels[i].KernelMetadata, r.Kernels[i].file = &r.Metadata.Kernels[i], r
	}
	return err
}

// describe reads a kernel's descriptor. Before linking, that is in the section that its symbol names.
func (r *reader) describe(k *Kernel) (err error) {
	s, ok := r.descriptors.defined(k.Symbol)
	b := r.Bytes(s.Value, DescriptorSize)
	switch {
	case !r.unlinked && (!ok || b == nil || s.Value%DescriptorSize != 0):
		return fmt.Errorf("kernel %q: %q is not an exported, aligned descriptor", k.Name, k.Symbol)
	case r.unlinked && (!ok || int(s.Shndx) >= len(r.sections)):
		return fmt.Errorf("kernel %q: its descriptor %q is not defined", k.Name, k.Symbol)
	case r.unlinked:
		if b, err = r.slice(r.sections[s.Shndx].Off+s.Value, DescriptorSize); err != nil {
			return err
		}
	}
	if k.Descriptor = UnpackDescriptor([DescriptorSize]byte(b), r.Target.Gen); !r.unlinked {
		k.Entry = s.Value + uint64(k.Descriptor.EntryOffset)
	}
	return nil
}

package hsaco

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// Sizes of ELF64 records, and of a page.
const (
	headerSize  = 64
	programSize = 56
	sectionSize = 64
	symbolSize  = 24
	relaSize    = 24
	dynamicSize = 16
	pageSize    = 0x1000
)

// The sections of a file, in its order. Each is there even if empty, so its
// number is fixed.
const (
	noteSection = iota + 1
	dynsymSection
	gnuHashSection
	hashSection
	dynstrSection
	relaSection
	rodataSection
	textSection
	dynamicSection
	dataSection
	bssSection
	symtabSection
	shstrtabSection
	strtabSection
	abbrevSection // these three only if there are lines
	infoSection
	lineSection
	numFileSections
)

var fileSectionOf = [NumSections]int{rodataSection, textSection, dataSection, bssSection}

const (
	mapped   = elf.SHF_ALLOC
	writable = elf.SHF_ALLOC | elf.SHF_WRITE
)

type sectionKind struct {
	name             string
	kind             elf.SectionType
	flags            elf.SectionFlag
	link             uint32
	align, entrySize uint64
}

var fileSections = [numFileSections]sectionKind{
	noteSection:     {".note", elf.SHT_NOTE, mapped, 0, 4, 0},
	dynsymSection:   {".dynsym", elf.SHT_DYNSYM, mapped, dynstrSection, 8, symbolSize},
	gnuHashSection:  {".gnu.hash", elf.SHT_GNU_HASH, mapped, dynsymSection, 8, 0},
	hashSection:     {".hash", elf.SHT_HASH, mapped, dynsymSection, 4, 4},
	dynstrSection:   {".dynstr", elf.SHT_STRTAB, mapped, 0, 1, 0},
	relaSection:     {".rela.dyn", elf.SHT_RELA, mapped, dynsymSection, 8, relaSize},
	rodataSection:   {".rodata", elf.SHT_PROGBITS, mapped, 0, 1, 0},
	textSection:     {".text", elf.SHT_PROGBITS, mapped | elf.SHF_EXECINSTR, 0, EntryAlign, 0},
	dynamicSection:  {".dynamic", elf.SHT_DYNAMIC, writable, dynstrSection, 8, dynamicSize},
	dataSection:     {".data", elf.SHT_PROGBITS, writable, 0, 1, 0},
	bssSection:      {".bss", elf.SHT_NOBITS, writable, 0, 1, 0},
	symtabSection:   {".symtab", elf.SHT_SYMTAB, 0, strtabSection, 8, symbolSize},
	shstrtabSection: {".shstrtab", elf.SHT_STRTAB, 0, 0, 1, 0},
	strtabSection:   {".strtab", elf.SHT_STRTAB, 0, 0, 1, 0},
	abbrevSection:   {".debug_abbrev", elf.SHT_PROGBITS, 0, 0, 1, 0},
	infoSection:     {".debug_info", elf.SHT_PROGBITS, 0, 0, 1, 0},
	lineSection:     {".debug_line", elf.SHT_PROGBITS, 0, 0, 1, 0},
}

// segments lists the program headers that cover sections.
var segments = [...]struct {
	kind        elf.ProgType
	flags       elf.ProgFlag
	first, last int
}{
	{elf.PT_LOAD, elf.PF_R, 0, rodataSection},
	{elf.PT_LOAD, elf.PF_R | elf.PF_X, textSection, textSection},
	{elf.PT_LOAD, elf.PF_R | elf.PF_W, dynamicSection, bssSection},
	{elf.PT_DYNAMIC, elf.PF_R | elf.PF_W, dynamicSection, dynamicSection},
	{elf.PT_NOTE, elf.PF_R, noteSection, noteSection},
}

const numPrograms = len(segments) + 2 // with PT_PHDR and PT_GNU_STACK

type writer struct {
	layout
	sections []elf.Section64
	contents [numFileSections][]byte
	dynamic  symbolTable
	static   symbolTable
	file     []byte
}

// Write returns p as a loadable ELF file.
func Write(p *Program) ([]byte, error) {
	w := writer{layout: layOut(p), sections: make([]elf.Section64, numFileSections)}
	if !p.hasLines() {
		w.sections = w.sections[:abbrevSection]
	}
	note, err := p.Metadata.note()
	if err != nil {
		return nil, err
	}
	w.contents[noteSection] = note
	w.describeSections()
	w.listSymbols()
	// Only the sizes of these tables are right before the sections are placed.
	w.makeTables()
	tableAt := w.placeSections()
	w.makeTables()

	w.file = make([]byte, tableAt, tableAt+numFileSections*sectionSize)
	for i := range w.sections {
		copy(w.file[w.sections[i].Off:], w.contents[i])
	}
	if err := w.copyDefs(); err != nil {
		return nil, err
	}
	copy(w.file, w.headers(tableAt))
	return appendRecord(w.file, w.sections), nil
}

// appendRecord appends a value of a fixed size, which cannot fail.
func appendRecord(b []byte, record any) []byte {
	b, _ = binary.Append(b, binary.LittleEndian, record)
	return b
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// Pack returns the metadata as MessagePack.
func (m *Metadata) Pack() ([]byte, error) {
	const bytesPerArg, bytesPerKernel = 96, 512
	var packed bytes.Buffer
	size := 0
	for i := range m.Kernels {
		size += bytesPerKernel + bytesPerArg*len(m.Kernels[i].Args)
	}
	packed.Grow(size)
	encoder := msgpack.NewEncoder(&packed)
	encoder.UseCompactInts(true)
	err := encoder.Encode(m)
	return packed.Bytes(), err
}

func (m *Metadata) note() ([]byte, error) {
	packed, err := m.Pack()
	note := appendRecord(nil, []uint32{uint32(len(noteOwner)) + 1, uint32(len(packed)), noteTypeMetadata})
	note = append(append(note, noteOwner+"\x00\x00"...), packed...)
	return append(note, make([]byte, -len(note)&3)...), err
}

func (w *writer) describeSections() {
	names := []byte{0}
	for i := 1; i < len(w.sections); i++ {
		s := &fileSections[i]
		w.sections[i] = elf.Section64{
			Name: uint32(len(names)), Type: uint32(s.kind), Flags: uint64(s.flags), Link: s.link, Addralign: s.align, Entsize: s.entrySize,
		}
		names = append(append(names, s.name...), 0)
	}
	w.contents[shstrtabSection] = names

	for s, i := range fileSectionOf {
		w.sections[i].Size, w.sections[i].Addralign = w.sizes[s], w.aligns[s]
	}
}

// placeSections returns where the sections end in the file. A segment starts on
// a page of its own, at an address congruent to its offset.
func (w *writer) placeSections() uint64 {
	offset, bias := uint64(headerSize+numPrograms*programSize), uint64(0)
	align := w.segmentAlign()
	for i := 1; i < len(w.sections); i++ {
		s := &w.sections[i]
		if w.contents[i] != nil {
			s.Size = uint64(len(w.contents[i]))
		}
		if i == textSection || i == dynamicSection {
			bias += align
		}
		s.Off = alignUp(offset, s.Addralign)
		if s.Flags != 0 {
			s.Addr = s.Off + bias
		}
		if offset = s.Off; i != bssSection {
			offset += s.Size
		}
	}
	return alignUp(offset, 8)
}

func (w *writer) segmentAlign() uint64 {
	align := uint64(pageSize)
	for _, s := range w.sections {
		align = max(align, s.Addralign)
	}
	return align
}

func (w *writer) address(def int) uint64 {
	return w.sections[fileSectionOf[w.Defs[def].Section]].Addr + w.offsets[def]
}

func (w *writer) makeTables() {
	w.contents[dynsymSection], w.contents[symtabSection] = w.symbols(&w.dynamic), w.symbols(&w.static)
	if w.hasLines() {
		d := w.debugInfo(w.sections[textSection].Addr)
		w.contents[abbrevSection], w.contents[infoSection], w.contents[lineSection] = d.abbrev, d.info, d.line
	}
	relocs, named := []elf.Rela64{}, []elf.Rela64{}
	for i := range w.Defs {
		for _, ref := range w.Defs[i].Refs {
			if ref.Kind == Address64 && w.Defs[ref.To].Undefined {
				symbol := 1 + uint32(slices.Index(w.dynamic.defs, ref.To))
				named = append(named, elf.Rela64{Off: w.address(i) + ref.At, Info: elf.R_INFO(symbol, uint32(RelocAbs64)), Addend: ref.Addend})
			} else if ref.Kind == Address64 {
				relocs = append(relocs, elf.Rela64{
					Off: w.address(i) + ref.At, Info: elf.R_INFO(0, uint32(RelocRelative64)), Addend: int64(w.address(ref.To)) + ref.Addend,
				})
			}
		}
	}
	relative := len(relocs) // which come first
	relocs = append(relocs, named...)
	w.contents[relaSection] = appendRecord(nil, relocs)

	var tags []elf.Dyn64
	add := func(tag elf.DynTag, value uint64) { tags = append(tags, elf.Dyn64{Tag: int64(tag), Val: value}) }
	if len(relocs) > 0 {
		add(elf.DT_RELA, w.sections[relaSection].Addr)
		add(elf.DT_RELASZ, w.sections[relaSection].Size)
		add(elf.DT_RELAENT, relaSize)
		add(elf.DT_RELACOUNT, uint64(relative))
	}
	add(elf.DT_SYMTAB, w.sections[dynsymSection].Addr)
	add(elf.DT_SYMENT, symbolSize)
	add(elf.DT_STRTAB, w.sections[dynstrSection].Addr)
	add(elf.DT_STRSZ, w.sections[dynstrSection].Size)
	add(elf.DT_GNU_HASH, w.sections[gnuHashSection].Addr)
	add(elf.DT_HASH, w.sections[hashSection].Addr)
	add(elf.DT_NULL, 0)
	w.contents[dynamicSection] = appendRecord(nil, tags)
}

func (w *writer) copyDefs() error {
	for s := range Zeroed {
		w.fill(s, w.file[w.sections[fileSectionOf[s]].Off:])
	}
	for i := range w.Defs {
		d := &w.Defs[i]
		for _, ref := range d.Refs {
			if ref.Kind == Address64 && d.Section != Data {
				return fmt.Errorf("%s holds an address but is in %v", d.Name, d.Section)
			}
			place := w.file[w.sections[fileSectionOf[d.Section]].Off+w.offsets[i]+ref.At:]
			ref.Kind.put(place, w.address(ref.To)+uint64(ref.Addend)-w.address(i)-ref.At)
		}
	}
	return nil
}

func (w *writer) headers(tableAt uint64) []byte {
	header := w.header(elf.ET_DYN, tableAt, len(w.sections), shstrtabSection)
	header.Phoff, header.Phentsize, header.Phnum = headerSize, programSize, uint16(numPrograms)

	const size = uint64(numPrograms * programSize)
	programs := []elf.Prog64{{
		Type: uint32(elf.PT_PHDR), Flags: uint32(elf.PF_R), Off: headerSize, Vaddr: headerSize, Paddr: headerSize, Filesz: size, Memsz: size, Align: 8,
	}}
	for _, s := range segments {
		first, last := &w.sections[s.first], &w.sections[s.last]
		p := elf.Prog64{Type: uint32(s.kind), Flags: uint32(s.flags), Off: first.Off, Vaddr: first.Addr, Paddr: first.Addr, Align: first.Addralign}
		p.Memsz = last.Addr + last.Size - first.Addr
		if p.Filesz = p.Memsz; s.last == bssSection {
			p.Filesz -= last.Size
		}
		if s.kind == elf.PT_LOAD {
			p.Align = w.segmentAlign()
		}
		programs = append(programs, p)
	}
	programs = append(programs, elf.Prog64{Type: uint32(elf.PT_GNU_STACK), Flags: uint32(elf.PF_R | elf.PF_W)})
	return appendRecord(appendRecord(nil, header), programs)
}

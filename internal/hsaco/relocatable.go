package hsaco

import "debug/elf"

// The relocation types that only a linker applies.
const (
	relocRel64   RelocType = 5
	relocRel32Lo RelocType = 10
	relocRel32Hi RelocType = 11
)

var relocationTypes = [...]RelocType{Address64: RelocAbs64, Distance64: relocRel64, DistanceLow: relocRel32Lo, DistanceHigh: relocRel32Hi}

// A relocatable is an object for a linker, being written. Each section with
// contents has a symbol of the same number.
type relocatable struct {
	layout
	file         []byte
	names        []byte // of sections and symbols alike
	sections     []elf.Section64
	sectionNames []string
	relocs       [][]elf.Rela64 // by section
	symbols      []elf.Sym64
	symbolOf     []uint32 // by Def
}

// WriteRelocatable returns p as an ELF file that ld.lld can link.
func WriteRelocatable(p *Program) ([]byte, error) {
	note, err := p.Metadata.note()
	if err != nil {
		return nil, err
	}
	r := relocatable{layout: layOut(p), file: make([]byte, headerSize), names: []byte{0}}
	r.add(sectionKind{}, nil)
	for s := range NumSections {
		var content []byte
		if s != Zeroed {
			content = make([]byte, r.sizes[s])
			r.fill(s, content)
		}
		kind := fileSections[fileSectionOf[s]]
		kind.align = r.aligns[s]
		i := r.add(kind, content)
		r.sections[i].Size = r.sizes[s]
	}
	r.add(fileSections[noteSection], note)
	if p.hasLines() {
		r.addLines()
	}
	locals := r.listSymbols()
	r.relocateDefs()
	return r.finish(locals), nil
}

func sectionIndex(s Section) uint32 { return uint32(s) + 1 }

func (r *relocatable) name(s string) uint32 {
	r.names = append(append(r.names, s...), 0)
	return uint32(len(r.names) - len(s) - 1)
}

func (r *relocatable) add(kind sectionKind, content []byte) uint32 {
	section := elf.Section64{Type: uint32(kind.kind), Flags: uint64(kind.flags), Addralign: kind.align, Entsize: kind.entrySize}
	if kind.name != "" {
		r.file = append(r.file, make([]byte, -len(r.file)&7)...)
		section.Name, section.Off, section.Size = r.name(kind.name), uint64(len(r.file)), uint64(len(content))
	}
	r.file, r.sections, r.relocs = append(r.file, content...), append(r.sections, section), append(r.relocs, nil)
	r.sectionNames = append(r.sectionNames, kind.name)
	return uint32(len(r.sections) - 1)
}

func (r *relocatable) relocate(section uint32, at uint64, kind RelocType, symbol uint32, addend int64) {
	r.relocs[section] = append(r.relocs[section], elf.Rela64{Off: at, Info: elf.R_INFO(symbol, uint32(kind)), Addend: addend})
}

func (r *relocatable) addLines() {
	d := r.debugInfo(0)
	abbrev, info := r.add(fileSections[abbrevSection], d.abbrev), r.add(fileSections[infoSection], d.info)
	line := r.add(fileSections[lineSection], d.line)
	r.relocate(info, uint64(d.abbrevAt), RelocAbs32, abbrev, 0)
	r.relocate(info, uint64(d.lineAt), RelocAbs32, line, 0)
	r.relocate(info, uint64(d.textAt), RelocAbs64, sectionIndex(Text), 0)
	r.relocate(line, uint64(d.sequenceAt), RelocAbs64, sectionIndex(Text), 0)
}

// listSymbols returns how many symbols are local; they come first.
func (r *relocatable) listSymbols() (locals uint32) {
	r.symbols, r.symbolOf = []elf.Sym64{{}}, make([]uint32, len(r.Defs))
	for i := 1; i < len(r.sections); i++ {
		r.symbols = append(r.symbols, elf.Sym64{Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_SECTION), Shndx: uint16(i)})
	}
	for _, local := range [...]bool{true, false} {
		locals = uint32(len(r.symbols))
		for i := range r.Defs {
			if d := &r.Defs[i]; (d.Bind == elf.STB_LOCAL) == local {
				r.symbolOf[i], r.symbols = uint32(len(r.symbols)), append(r.symbols, r.symbol(i))
			}
		}
	}
	return locals
}

// symbol makes visible symbols protected. Code reaches them by distance and
// not through a table, so no other shared object may stand in for them.
func (r *relocatable) symbol(def int) elf.Sym64 {
	d := &r.Defs[def]
	symbol := elf.Sym64{Name: r.name(d.Name), Info: elf.ST_INFO(d.Bind, d.symbolType()), Other: byte(d.Visibility)}
	if d.Exported() {
		symbol.Other = byte(elf.STV_PROTECTED)
	}
	if !d.Undefined {
		symbol.Shndx, symbol.Value, symbol.Size = uint16(sectionIndex(d.Section)), r.offsets[def], d.Size
	}
	return symbol
}

func (r *relocatable) relocateDefs() {
	for i := range r.Defs {
		for _, ref := range r.Defs[i].Refs {
			symbol, addend := r.symbolOf[ref.To], ref.Addend
			if ref.IsOwn {
				symbol, addend = sectionIndex(r.Defs[ref.To].Section), addend+int64(r.offsets[ref.To])
			}
			r.relocate(sectionIndex(r.Defs[i].Section), r.offsets[i]+ref.At, relocationTypes[ref.Kind], symbol, addend)
		}
	}
}

func (r *relocatable) finish(locals uint32) []byte {
	symtab := r.add(fileSections[symtabSection], appendRecord(nil, r.symbols))
	for i, relocs := range r.relocs {
		if len(relocs) == 0 {
			continue
		}
		kind := fileSections[relaSection]
		kind.name, kind.flags = ".rela"+r.sectionNames[i], elf.SHF_INFO_LINK
		table := r.add(kind, appendRecord(nil, relocs))
		r.sections[table].Link, r.sections[table].Info = symtab, uint32(i)
	}
	strtab := r.add(fileSections[strtabSection], nil)
	r.sections[symtab].Link, r.sections[symtab].Info = strtab, locals
	r.sections[strtab].Size = uint64(len(r.names))
	r.file = append(r.file, r.names...)
	r.file = append(r.file, make([]byte, -len(r.file)&7)...)
	copy(r.file, appendRecord(nil, r.header(elf.ET_REL, uint64(len(r.file)), len(r.sections), int(strtab))))
	return appendRecord(r.file, r.sections)
}

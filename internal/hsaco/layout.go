package hsaco

import (
	"debug/elf"
	"encoding/binary"
)

// A layout places each Def of a program in its section.
type layout struct {
	*Program
	offsets       []uint64
	sizes, aligns [NumSections]uint64
}

func layOut(p *Program) layout {
	l := layout{Program: p, offsets: make([]uint64, len(p.Defs)), aligns: [NumSections]uint64{1, EntryAlign, 1, 1}}
	for i := range p.Defs {
		if d := &p.Defs[i]; d.Alias == nil && !d.Undefined {
			l.offsets[i] = alignUp(l.sizes[d.Section], d.Align)
			l.sizes[d.Section], l.aligns[d.Section] = l.offsets[i]+d.Size, max(l.aligns[d.Section], d.Align)
		}
	}
	for i := range p.Defs {
		if alias := p.Defs[i].Alias; alias != nil {
			l.offsets[i] = l.offsets[alias.To] + uint64(alias.Addend)
		}
	}
	padding := p.Target.CodePadding()
	l.sizes[Text] = alignUp(l.sizes[Text], padding.Align) + padding.Size
	return l
}

// fill writes the bytes of a section, with its references still blank.
func (l *layout) fill(s Section, content []byte) {
	end := uint64(0)
	pad := func(to uint64, word uint32) {
		for ; s == Text && end < to; end += 4 {
			binary.LittleEndian.PutUint32(content[end:], word)
		}
	}
	for i := range l.Defs {
		if d := &l.Defs[i]; d.Section == s && d.Bytes != nil {
			pad(l.offsets[i], nopWord)
			end += uint64(copy(content[l.offsets[i]:], d.Bytes))
		}
	}
	pad(l.sizes[Text], l.Target.CodePadding().Word)
}

func (p *Program) header(kind elf.Type, sectionsAt uint64, numSections, namesSection int) elf.Header64 {
	header := elf.Header64{
		Type: uint16(kind), Machine: uint16(elf.EM_AMDGPU), Version: uint32(elf.EV_CURRENT), Flags: p.Target.Flags(),
		Ehsize: headerSize, Shoff: sectionsAt, Shentsize: sectionSize, Shnum: uint16(numSections), Shstrndx: uint16(namesSection),
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG),
		byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT), osABI, abiVersion(p.Version)))
	return header
}

func (d *Def) symbolType() elf.SymType {
	switch {
	case d.Undefined:
		return elf.STT_NOTYPE
	case d.Section == Text:
		return elf.STT_FUNC
	}
	return elf.STT_OBJECT
}

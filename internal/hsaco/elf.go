package hsaco

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"strings"
	"unsafe"
)

// An elfFile is a little-endian ELF64 file, read in place. Package debug/elf copies
// each table and each name, which is most of what loading a code object would cost.
type elfFile struct {
	data     []byte
	owned    bool // nothing else will change data
	sections []section
}

// A section is what the reader needs of a section header.
type section struct {
	Type, Link       uint32
	Flags, Off, Size uint64
}

func (f *elfFile) text(b []byte) string {
	if f.owned {
		return unsafe.String(unsafe.SliceData(b), len(b))
	}
	return string(b)
}

var (
	errCutShort    = errors.New("damaged ELF file: it is cut short")
	errSymbolTable = errors.New("damaged symbol table: its size or its strings are wrong")
)

// A record is a header or an entry of a table.
type record []byte

func (r record) half(at int) uint16  { return binary.LittleEndian.Uint16(r[at:]) }
func (r record) word(at int) uint32  { return binary.LittleEndian.Uint32(r[at:]) }
func (r record) xword(at int) uint64 { return binary.LittleEndian.Uint64(r[at:]) }

// The sizes of records.
const (
	fileHeaderBytes    = 64
	programHeaderBytes = 56
	sectionHeaderBytes = 64
	relocationBytes    = 24
)

func (f *elfFile) slice(offset, size uint64) ([]byte, error) {
	if n := uint64(len(f.data)); offset > n || size > n-offset {
		return nil, errCutShort
	}
	return f.data[offset : offset+size : offset+size], nil
}

// records yields the whole entries of a table.
func records(table []byte, size int) iter.Seq[record] {
	return func(yield func(record) bool) {
		for len(table) >= size && yield(table[:size]) {
			table = table[size:]
		}
	}
}

// headers returns a table that the file header locates, and the size of an entry.
func (f *elfFile) headers(offset, count uint64, size uint16, least int) ([]byte, int, error) {
	if count > 0 && int(size) < least || count > uint64(len(f.data)) {
		return nil, 0, errors.New("damaged ELF file: a table of headers has an impossible size")
	}
	table, err := f.slice(offset, count*uint64(size))
	return table, max(int(size), least), err
}

func (f *elfFile) readSections() error {
	h := record(f.data)
	offset, count := h.xword(40), uint64(h.half(60))
	if first, err := f.slice(offset, sectionHeaderBytes); err == nil && offset != 0 && count == 0 {
		count = record(first).xword(32) // too many for the file header
	}
	table, size, err := f.headers(offset, count, h.half(58), sectionHeaderBytes)
	f.sections = slices.Grow(f.sections, len(table)/max(size, 1))
	for s := range records(table, max(size, 1)) {
		f.sections = append(f.sections, section{Type: s.word(4), Flags: s.xword(8), Off: s.xword(24), Size: s.xword(32), Link: s.word(40)})
	}
	return err
}

// A symbolReader has the null symbol too.
type symbolReader struct {
	entries []byte
	names   string
	byName  map[string]int // or nil
}

// symbolsOf returns the first of a type, or an empty one.
func (f *elfFile) symbolsOf(kind elf.SectionType) (symbolReader, error) {
	i := slices.IndexFunc(f.sections, func(s section) bool { return s.Type == uint32(kind) })
	if i < 0 {
		return symbolReader{}, nil
	}
	s := &f.sections[i]
	if s.Size%elf.Sym64Size != 0 || s.Link == 0 || int64(s.Link) >= int64(len(f.sections)) {
		return symbolReader{}, errSymbolTable
	}
	entries, err := f.slice(s.Off, s.Size)
	names, namesErr := f.slice(f.sections[s.Link].Off, f.sections[s.Link].Size)
	if err != nil || namesErr != nil {
		return symbolReader{}, errSymbolTable
	}
	return symbolReader{entries: entries, names: f.text(names)}, nil
}

func (t *symbolReader) len() int { return len(t.entries) / elf.Sym64Size }

func (t *symbolReader) at(i int) elf.Sym64 {
	s := record(t.entries[i*elf.Sym64Size:][:elf.Sym64Size])
	return elf.Sym64{Name: s.word(0), Info: s[4], Shndx: s.half(6), Value: s.xword(8), Size: s.xword(16)}
}

func (t *symbolReader) name(s elf.Sym64) string {
	name := t.names[min(uint64(s.Name), uint64(len(t.names))):]
	return name[:max(strings.IndexByte(name, 0), 0)]
}

// index makes defined quick, for those who ask it often.
func (t *symbolReader) index() {
	t.byName = make(map[string]int, t.len())
	for i := range t.len() {
		if s := t.at(i); s.Shndx != uint16(elf.SHN_UNDEF) {
			t.byName[t.name(s)] = i
		}
	}
}

// defined returns the last symbol of that name that lies in a section.
func (t *symbolReader) defined(name string) (elf.Sym64, bool) {
	i := t.len() - 1
	if t.byName != nil {
		i = min(i, t.byName[name])
	}
	for ; i >= 0; i-- {
		if s := t.at(i); s.Shndx != uint16(elf.SHN_UNDEF) && t.name(s) == name {
			return s, true
		}
	}
	return elf.Sym64{}, false
}

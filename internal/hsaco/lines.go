package hsaco

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// A Line says where the code from offset At on came from. File is an index
// into Program.Files, and Line is zero for code that has no source.
type Line struct{ At, File, Line, Column uint32 }

// debugInfo is the least DWARF 4 that maps addresses to lines: one unit that
// covers the text section, and its line program.
type debugInfo struct {
	abbrev, info, line []byte
	// In info: where the offsets of the other two, and the text's address, are.
	abbrevAt, lineAt, textAt int
	// sequenceAt is where the line program has the text's address.
	sequenceAt int
}

// The opcodes of a line program.
const (
	lineExtended    = 0
	lineCopy        = 1
	lineAdvancePC   = 2
	lineAdvanceLine = 3
	lineSetFile     = 4
	lineSetColumn   = 5

	lineEndSequence = 1 // extended
	lineSetAddress  = 2
)

const dwarfVersion = 4

func (p *Program) hasLines() bool { return len(p.Files) > 0 }

func (l *layout) debugInfo(textAddress uint64) (d debugInfo) {
	const formAddr, formData8, formString, formSecOffset = 0x01, 0x07, 0x08, 0x17
	le := binary.LittleEndian
	d.abbrev = []byte{
		1, byte(dwarf.TagCompileUnit), 0, byte(dwarf.AttrName), formString, byte(dwarf.AttrStmtList), formSecOffset,
		byte(dwarf.AttrLowpc), formAddr, byte(dwarf.AttrHighpc), formData8, 0, 0, 0,
	}
	info := le.AppendUint16(make([]byte, 4), dwarfVersion)
	d.abbrevAt = len(info)
	info = append(append(append(info, 0, 0, 0, 0, 8, 1), l.Files[0]...), 0)
	d.lineAt, d.textAt = len(info), len(info)+4
	d.info = withLength(le.AppendUint64(le.AppendUint64(le.AppendUint32(info, 0), textAddress), l.sizes[Text]))

	header := lineHeader(l.Files)
	line := le.AppendUint32(le.AppendUint16(make([]byte, 4), dwarfVersion), uint32(len(header)))
	line = append(append(line, header...), lineExtended, 9, lineSetAddress)
	d.sequenceAt = len(line)
	d.line = withLength(l.appendRows(le.AppendUint64(line, textAddress)))
	return d
}

func withLength(unit []byte) []byte {
	binary.LittleEndian.PutUint32(unit, uint32(len(unit)-4))
	return unit
}

// lineHeader declares a program that uses only standard opcodes, and counts in words.
func lineHeader(files []string) []byte {
	header := []byte{4, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0}
	for _, name := range files {
		header = append(append(header, name...), 0, 0, 0, 0) // no folder, time or size
	}
	return append(header, 0)
}

func (l *layout) appendRows(b []byte) []byte {
	state := Line{Line: 1}
	advance := func(to uint64) {
		b = binary.AppendUvarint(append(b, lineAdvancePC), (to-uint64(state.At))/4)
	}
	for i := range l.Defs {
		d := &l.Defs[i]
		if d.Section != Text || d.Alias != nil || d.Undefined {
			continue
		}
		rows := d.Lines
		if len(rows) == 0 || rows[0].At > 0 {
			rows = slices.Concat([]Line{{}}, rows)
		}
		for _, row := range rows {
			row.At += uint32(l.offsets[i])
			advance(uint64(row.At))
			if row.File != state.File {
				b = binary.AppendUvarint(append(b, lineSetFile), uint64(row.File)+1)
			}
			b = binary.AppendUvarint(append(b, lineSetColumn), uint64(row.Column))
			b = append(appendSigned(append(b, lineAdvanceLine), int64(row.Line)-int64(state.Line)), lineCopy)
			state = row
		}
	}
	advance(l.sizes[Text])
	return append(b, lineExtended, 1, lineEndSequence)
}

// appendSigned appends a signed LEB128 number.
func appendSigned(b []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

// SourceOf returns the file, line and column of the instruction at address pc,
// or a line of zero if the object does not say.
func (o *Object) SourceOf(pc uint64) (file string, line, column int) {
	f, err := elf.NewFile(bytes.NewReader(o.raw))
	if err != nil {
		return "", 0, 0
	}
	data, err := f.DWARF()
	if err != nil {
		return "", 0, 0
	}
	unit, err := data.Reader().SeekPC(pc)
	if err != nil {
		return "", 0, 0
	}
	var entry dwarf.LineEntry
	rows, err := data.LineReader(unit)
	if err != nil || rows == nil || rows.SeekPC(pc, &entry) != nil || entry.File == nil {
		return "", 0, 0
	}
	folder, _ := unit.Val(dwarf.AttrCompDir).(string)
	return unjoined(entry.File.Name, folder, f.Section(".debug_line_str")), entry.Line, entry.Column
}

// unjoined undoes a fault of debug/dwarf, which in DWARF 5 puts the compilation's folder
// even before an absolute name. Such a name is among the line table's strings.
func unjoined(name, folder string, table *elf.Section) string {
	rest, joined := strings.CutPrefix(name, strings.TrimSuffix(folder, "/"))
	if !joined || table == nil || !path.IsAbs(rest) {
		return name
	}
	if names, err := table.Data(); err != nil || !slices.Contains(strings.Split(string(names), "\x00"), rest) {
		return name
	}
	return rest
}

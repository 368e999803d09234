package object

import (
	"cmp"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// lines numbers files by first use: the module's own numbers depend on the
// order in which functions were read.
func (b *builder) lines(code *emit.Code) []hsaco.Line {
	rows, file := make([]hsaco.Line, len(code.Lines)), uint32(0)
	for i, line := range code.Lines {
		if i == 0 || line.File != code.Lines[i-1].File {
			file = b.fileNumber(cmp.Or(strings.ReplaceAll(b.m.Sources[line.File].Name, "\x00", ""), "<unknown>"))
		}
		rows[i] = hsaco.Line{At: uint32(line.At), File: file, Line: line.Line, Column: line.Column}
	}
	return rows
}

func (b *builder) fileNumber(name string) uint32 {
	if _, ok := b.files[name]; !ok {
		b.files[name], b.Files = uint32(len(b.Files)), append(b.Files, name)
	}
	return b.files[name]
}

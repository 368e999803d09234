package object

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/internal/hsaco"
)

// lines numbers files by first use: the module's own numbers depend on the
// order in which functions were read.
func (b *builder) lines(code *emit.Code) (rows []hsaco.Line) {
	for _, line := range code.Lines {
		name := strings.ReplaceAll(b.m.Sources[line.File].Name, "\x00", "")
		if name == "" {
			name = "<unknown>"
		}
		file, ok := b.files[name]
		if !ok {
			file, b.Files = uint32(len(b.Files)), append(b.Files, name)
			b.files[name] = file
		}
		rows = append(rows, hsaco.Line{At: uint32(line.At), File: file, Line: line.Line, Column: line.Column})
	}
	return rows
}

package text

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Describe locates a fault for the user. In IR text it shows the line; for
// bitcode it names the function and prints the instruction.
func Describe(m *ir.Module, fault *ir.Error) *diag.Error {
	g := fault.Global
	if g == nil {
		return diag.Errorf("", "%s", fault.Message)
	}
	at := ir.Position{Source: g.Source, Offset: g.Offset}
	f := g.Func
	hasValue := f != nil && fault.Value != ir.None
	located := hasValue && f.Inst(fault.Value).Pos != 0
	if located {
		at = f.Positions[f.Inst(fault.Value).Pos-1]
	}
	source := sourceAt(m, at.Source)
	if at.Offset != 0 && int(at.Offset) <= len(source.Text) {
		e := diag.At(source.Name, source.Text, int(at.Offset), fault.Message)
		if hasValue && !located {
			e.Notes = append(e.Notes, "in: "+firstLine(InstString(f, fault.Value)))
		}
		if at.Line != 0 {
			e.Notes = append(e.Notes, fmt.Sprintf("compiled from %s:%d:%d", sourceAt(m, at.File).Name, at.Line, at.Column))
		}
		return e
	}
	file := sourceAt(m, g.Source).Name
	e := diag.Errorf(file, "in %s: %s", GlobalString(m, g), fault.Message)
	if hasValue {
		e.Excerpt, e.Caret = "  "+firstLine(InstString(f, fault.Value)), -1
	}
	if at.Line != 0 {
		e.File, e.Line, e.Column = sourceAt(m, at.File).Name, int(at.Line), int(at.Column)
		e.Notes = append(e.Notes, "read from "+file)
	}
	return e
}

func sourceAt(m *ir.Module, i uint32) ir.Source {
	if int(i) < len(m.Sources) {
		return m.Sources[i]
	}
	return ir.Source{}
}

// firstLine shortens an instruction to what a message has room for.
func firstLine(s string) string {
	const room = 300
	s, _, more := strings.Cut(s, "\n")
	if more || len(s) > room {
		return s[:min(len(s), room)] + " ..."
	}
	return s
}

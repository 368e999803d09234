package bitcode

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// readWhole asks a library for each global by name, in the file's order, and loads all that it has then declared.
func readWhole(data []byte) (m *ir.Module, declaredAtFirst int, err error) {
	m = &ir.Module{Layout: front.LayoutOf(front.AMDGPU)}
	library, err := ReadLibrary(m, "in.bc", data)
	if err != nil {
		return nil, 0, err
	}
	declaredAtFirst = len(m.Globals)
	for _, s := range library.r.symbols {
		library.r.seek(library.r.module, uint(s.record))
		if _, err := library.Lookup(string(library.r.takeName())); err != nil {
			return nil, 0, err
		}
	}
	for i := 0; i < len(m.Globals); i++ { //nolint:intrange // a body may declare more
		if f := m.Globals[i].Func; f != nil {
			if err := f.Materialize(); err != nil {
				return nil, 0, err
			}
		}
	}
	return m, declaredAtFirst, nil
}

// sortedLines prints a module without regard to the order of its globals.
func sortedLines(m *ir.Module) string {
	return strings.Join(slices.Sorted(strings.Lines(string(text.Print(m)))), "")
}

func TestLibraryDeclaresGlobalsOnDemand(t *testing.T) {
	for _, name := range []string{"debug.bc", "retired.bc", "llvm23.bc"} {
		m, declaredAtFirst, err := readWhole(read(t, name))
		if err != nil {
			t.Fatal(err)
		}
		if declaredAtFirst >= len(m.Globals) {
			t.Errorf("%s: all %d globals are declared at once", name, declaredAtFirst)
		}
		if got, want := sortedLines(m), sortedLines(parse(t, read(t, name))); got != want {
			t.Errorf("%s as a library is\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestLibraryWithFlippedBits(t *testing.T) {
	data := read(t, "syntax.bc")
	for bit := 0; bit < 8*len(data); bit += 29 {
		data[bit/8] ^= 1 << (bit % 8)
		if _, _, err := readWhole(data); err != nil && !errors.As(err, new(*diag.Error)) {
			t.Fatalf("bit %d: the error is not for the user: %v", bit, err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}

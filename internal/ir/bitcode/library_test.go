package bitcode

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
	"github.com/wavec-dev/wavec/internal/ir/text"
)

// readWhole asks a library for each function by name, and loads all that it has then declared.
func readWhole(data []byte) (m *ir.Module, declaredAtFirst int, err error) {
	m = &ir.Module{Layout: front.LayoutOf(front.AMDGPU)}
	library, err := ReadLibrary(m, "in.bc", data)
	if err != nil {
		return nil, 0, err
	}
	declaredAtFirst = len(m.Funcs())
	for _, name := range slices.Sorted(maps.Keys(library.r.postponed)) {
		if _, err := library.Function(name); err != nil {
			return nil, 0, err
		}
	}
	for _, f := range m.Funcs() {
		if err := f.Materialize(); err != nil {
			return nil, 0, err
		}
	}
	return m, declaredAtFirst, nil
}

func TestLibraryDeclaresFunctionsOnDemand(t *testing.T) {
	for _, name := range []string{"debug.bc", "retired.bc", "llvm23.bc"} {
		m, declaredAtFirst, err := readWhole(read(t, name))
		if err != nil {
			t.Fatal(err)
		}
		if declaredAtFirst >= len(m.Funcs()) {
			t.Errorf("%s: all %d functions are declared at once", name, declaredAtFirst)
		}
		if got, want := text.Print(m), text.Print(parse(t, read(t, name))); !bytes.Equal(got, want) {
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

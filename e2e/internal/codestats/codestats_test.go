package codestats

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func TestHintsAndPaddingCountApart(t *testing.T) {
	const listing = `s_nop 0
		s_clause 0x1
		flat_load_b32 v0, v[0:1]
		global_load_b32 v1, v[2:3], off
		s_nop 0
		s_nop 0
		s_endpgm
		s_code_end`
	arch := isa.Arch{Gen: isa.GFX11}
	code := assemble(t, arch, listing)
	// From 32 on, the two s_nop end at a boundary.
	for address, want := range map[uint64]Counts{0: {6, 1, 1}, 32: {4, 1, 1}} {
		var got Counts
		if err := got.add(arch, address, code); err != nil || got != want {
			t.Errorf("at %d: got %+v, %v; want %+v", address, got, err, want)
		}
	}
}

func assemble(t *testing.T, arch isa.Arch, listing string) (code []byte) {
	for line := range strings.Lines(listing) {
		in, err := isa.Parse(arch, strings.TrimSpace(line))
		if err == nil {
			code, err = isa.Encode(arch, code, &in)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return code
}

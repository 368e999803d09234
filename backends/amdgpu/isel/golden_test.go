package isel_test

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir/mirtest"
	"github.com/wavec-dev/wavec/toolchain"
)

// A file is for gfx1100, unless it names a target in the attribute target-cpu.
func TestGolden(t *testing.T) {
	mirtest.Golden(t, "testdata/*.ll", func(t *testing.T, input string) string {
		var dump strings.Builder
		opts := toolchain.Options{DumpAfter: "select", Dump: &dump}
		if _, rest, ok := strings.Cut(input, `"target-cpu"="`); ok {
			opts.Targets = []string{rest[:strings.IndexByte(rest, '"')]}
		}
		compile(t, "target triple = \"amdgcn-amd-amdhsa\"\n"+input, opts)
		_, listing, _ := strings.Cut(dump.String(), "\n")
		return mirtest.RoundTrip(t, strings.TrimSpace(listing)+"\n")
	})
}

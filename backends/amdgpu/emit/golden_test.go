package emit_test

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/emit"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir/mirtest"
)

// TestGolden takes allocated machine IR to instructions, with their waits and hazards.
func TestGolden(t *testing.T) {
	mirtest.Golden(t, "testdata/*.mir", func(t *testing.T, input string) string {
		f := mirtest.Parse(t, input)
		code, err := new(emit.Emitter).Function(f)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		insts, _ := decode(t, f.Target.Arch(), code.Bytes)
		for _, in := range insts {
			text.WriteString(in.Text(f.Target.Arch()) + "\n")
		}
		return text.String()
	})
}

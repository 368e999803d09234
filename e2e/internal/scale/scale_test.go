package scale

import (
	"testing"

	"github.com/wavec-dev/wavec/toolchain"
)

// The size is small, since the allocator's checker is not linear.
func TestShapesCompile(t *testing.T) {
	for _, shape := range Shapes {
		for _, target := range []string{"gfx1100", "gfx942"} {
			input := toolchain.Input{Name: shape.Name, Data: shape.Program(40)}
			if _, err := toolchain.Compile([]toolchain.Input{input}, toolchain.Options{Targets: []string{target}, Check: true}); err != nil {
				t.Errorf("%s for %s: %v", shape.Name, target, err)
			}
		}
	}
}

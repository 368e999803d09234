package scale

import (
	"bytes"
	"strings"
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

// A worker gives up its buffers during a huge function, and must manage without.
func TestWorkerGoesOnAfterHugeFunction(t *testing.T) {
	var inputs []toolchain.Input
	for name, size := range map[string]int{"@huge": 24000, "@small": 100} {
		var p program
		diamonds(&p, size)
		inputs = append(inputs, toolchain.Input{Name: name, Data: bytes.ReplaceAll(p.Bytes(), []byte("@k0"), []byte(name))})
	}
	var objects [2][]byte
	for i := range objects {
		var err error
		if objects[i], err = toolchain.Compile(inputs, toolchain.Options{Targets: []string{"gfx942"}, Jobs: i + 1}); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(objects[0], objects[1]) {
		t.Error("one worker and two give different code")
	}
}

// Spilled scalars live in the lanes of VGPRs, of which there are 256 times 32.
func TestTooManyUniformValuesAreRefused(t *testing.T) {
	const n = 9000
	var p program
	p.begin(0)
	for i := range n {
		p.line("  %%v%d = load volatile i32, ptr addrspace(1) %%own\n  %%u%[1]d = call i32 @llvm.amdgcn.readfirstlane(i32 %%v%[1]d)", i)
	}
	for i := range n {
		p.line("  store volatile i32 %%u%d, ptr addrspace(1) %%own", i)
	}
	p.end("%x0")
	_, err := toolchain.Compile([]toolchain.Input{{Name: "uniform", Data: p.Bytes()}}, toolchain.Options{Targets: []string{"gfx1100"}})
	if err == nil || !strings.Contains(err.Error(), "too many uniform values") {
		t.Errorf("got %v", err)
	}
}

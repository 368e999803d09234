package isa_test

import (
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/isa"
)

// TestFamilies checks which of its generation's operations each processor has.
func TestFamilies(t *testing.T) {
	var byGen [isa.NumGens][]isa.Inst
	for _, p := range hsaco.Processors {
		tg, err := target.Parse(p.Name)
		tools.Check(t, err)
		if byGen[p.Gen] == nil {
			byGen[p.Gen] = instructions(tg.Arch(), 1)
		}
		var texts []string
		for _, in := range byGen[p.Gen] {
			texts = append(texts, in.Text(tg.Arch()))
		}
		for i, v := range llvmMCFor(t, p.Name, tg.Wave64, texts) {
			if has := tg.Supports(byGen[p.Gen][i].Op); has != (v.complaint == "") {
				t.Errorf("%s has %s: %v, but llvm-mc says %q", p.Name, texts[i], has, v.complaint)
			}
		}
	}
}

package corpus_test

import (
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
)

func TestEveryModuleCompilesForEveryTarget(t *testing.T) {
	tools.Need(t, tools.Clang)
	for i, target := range append([]string{"gfx1100", "gfx942", "gfx90a", "gfx1030", "gfx1200"}, tools.IfFull("gfx908")...) {
		modules, err := corpus.Modules(target, corpus.Science, corpus.Hashcat, corpus.HIP, corpus.Darktable)
		tools.Check(t, err)
		if len(modules) != 66 {
			t.Fatalf("the corpus has %d modules for %s", len(modules), target)
		}
		if !tools.Full() {
			modules = tools.Sample(modules[2*i:], 22) // clang takes minutes for them all
		}
		for _, module := range modules {
			t.Run(target+"/"+module.Name, func(t *testing.T) {
				bitcode, err := module.Bitcode()
				tools.Check(t, err)
				if _, err := compiler.O2.Compile(bitcode, target); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

package corpus_test

import (
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/compiler"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/e2e/internal/workload"
)

// TestSameOutputFromUnoptimisedIR sets wavec's optimiser against clang's.
func TestSameOutputFromUnoptimisedIR(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	modules, err := corpus.Modules(tools.Primary, corpus.Imageless...)
	tools.Check(t, err)
	for _, module := range tools.Sample(modules, 4) {
		t.Run(module.Name, func(t *testing.T) {
			t.Parallel()
			raw, err := module.With(tools.Unoptimised...).Bitcode()
			tools.Check(t, err)
			optimised, err := module.Bitcode()
			tools.Check(t, err)
			reference, err := tools.LLVMCodeObject(optimised, tools.Primary)
			tools.Check(t, err)
			object := compile(t, compiler.O2, tools.Primary, raw)
			for _, w := range workload.Of(module.Name) {
				if err := w.Compare(run(t, &w, "wavec", object), run(t, &w, "llc", reference)); err != nil {
					t.Errorf("%s: %v", w.Kernel, err)
				}
			}
		})
	}
}

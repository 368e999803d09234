package inline_test

import (
	"fmt"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/globaldce"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func run(m *ir.Module) {
	var inliner inline.Inliner
	plan := inline.NewPlan(m)
	for _, wave := range plan.Waves {
		for _, f := range wave {
			inliner.Run(plan, f)
		}
	}
	globaldce.Run(m)
}

func TestGolden(t *testing.T) { passtest.Golden(t, run) }

func TestKeepsMeaning(t *testing.T) { passtest.Preserves(t, 100, run) }

func TestLongChainKeepsSomeCalls(t *testing.T) {
	for attrs, want := range map[string]int{"": 3, "alwaysinline": 1} {
		source := []byte("define internal void @f0() {\n ret void\n}\ndefine void @top() {\n call void @f600()\n ret void\n}\n")
		for i := range 600 {
			source = fmt.Appendf(source, "define internal void @f%d() %s {\n call void @f%d()\n ret void\n}\n", i+1, attrs, i)
		}
		m := passtest.Parse(t, source)
		if run(m); len(m.Funcs()) != want {
			t.Errorf("with %q, %d functions are left, want %d", attrs, len(m.Funcs()), want)
		}
	}
}

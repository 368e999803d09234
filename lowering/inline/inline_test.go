package inline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/globaldce"
	"github.com/wavec-dev/wavec/lowering/inline"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func run(m *ir.Module) {
	var inliner inline.Inliner
	plan := inline.NewPlan(m)
	for _, level := range plan.Levels {
		for _, f := range level {
			inliner.Run(plan, f)
		}
	}
	globaldce.Run(m)
}

func TestGolden(t *testing.T) { passtest.Golden(t, run) }

func TestKeepsMeaning(t *testing.T) { passtest.Preserves(t, 100, run) }

func TestLongChainKeepsSomeCalls(t *testing.T) {
	// Only a chain whose levels are all needed is copied again and again.
	for kind, wantCall := range map[[2]string]bool{{"", ""}: true, {"", "alwaysinline"}: false, {"internal", ""}: false} {
		source := []byte("define internal void @f0() {\n ret void\n}\ndefine void @top() {\n call void @f600()\n ret void\n}\n")
		for i := range 600 {
			source = fmt.Appendf(source, "define %s void @f%d() %s {\n call void @f%d()\n ret void\n}\n", kind[0], i+1, kind[1], i)
		}
		m := passtest.Parse(t, source)
		run(m)
		if top := text.FuncString(m.Lookup("top").Func); strings.Contains(top, "call ") != wantCall {
			t.Errorf("with %q, a call should be left: %v\n%s", kind, wantCall, top)
		}
	}
}

package flow

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/isa"
)

func TestExecCompares(t *testing.T) {
	opposites := [][2]string{
		{"f", "t"}, {"lt", "ge"}, {"eq", "ne"}, {"le", "gt"},
		{"lt", "nlt"}, {"eq", "neq"}, {"le", "nle"}, {"gt", "ngt"}, {"lg", "nlg"}, {"ge", "nge"}, {"o", "u"},
	}
	for _, run := range compareRuns {
		for op := run.first; op <= run.last; op++ {
			name := strings.Split(op.String(), "_")
			pairs := opposites[:4]
			if name[3] == "f32" {
				pairs = slices.Concat(opposites[:1], opposites[4:])
			}
			pair := pairs[slices.IndexFunc(pairs, func(p [2]string) bool { return slices.Contains(p[:], name[2]) })]
			for side := range 2 {
				want := "v_cmpx_" + pair[slices.Index(pair[:], name[2])^side] + "_" + name[3]
				if got, _ := execCompare(op, side); got.String() != want {
					t.Errorf("side %d of %s is %s, not %s", side, op, got, want)
				}
			}
		}
	}
	if op, ok := execCompare(isa.V_CMP_CLASS_F32, 1); ok {
		t.Errorf("a class has no opposite, but got %s", op)
	}
}

func TestSetsShareTheirRest(t *testing.T) {
	var a sets
	a.reset()
	var s set
	for b := int32(1000); b > 0; b -= 2 {
		s = a.with(s, b)
	}
	if len(a.cells) > 2*500+1 {
		t.Errorf("500 nested sets take %d cells", len(a.cells))
	}
	more := a.with(s, 7)
	if a.with(s, 500) != s || a.union(s, more) != more || !a.has(more, 7) || a.has(s, 7) || a.from(more, 8) != a.from(s, 8) {
		t.Error("a set is copied, or has the wrong members")
	}
}

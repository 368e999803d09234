// Package checker_test proves the checker of waits and hazards on llc's code.
// The other suites run it on wavec's, in compiler.Mode.Compile.
package checker_test

import (
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/e2e/internal/checker"
	"github.com/wavec-dev/wavec/e2e/internal/corpus"
	"github.com/wavec-dev/wavec/e2e/internal/tools"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A score counts single deletions, and those that the checker complains of.
type score struct{ tried, caught int }

func (s *score) try(f *checker.Function, i int) bool {
	s.tried++
	needed := f.Needs(i)
	if needed {
		s.caught++
	}
	return needed
}

func (s *score) require(t *testing.T, what string, percent int) {
	t.Logf("the checker complains at %d of %d deleted %s", s.caught, s.tried, what)
	if s.caught*100 < s.tried*percent {
		t.Errorf("want %d%%", percent)
	}
}

// aligns reports whether instruction i is in a run of s_nop that ends at a
// 64-byte boundary, where RDNA's loops start.
func aligns(f *checker.Function, i int) bool {
	end := i
	for end < f.Len() && f.At(end).Op == isa.S_NOP && f.At(end).Offset == 0 {
		end++
	}
	return end > i && end < f.Len() && f.Target.Has(feature.Wave32) && f.Address(end)%64 == 0 && f.At(end).Op != isa.S_SENDMSG
}

// awaitsLoads reports whether an instruction waits for loads. Many that do are
// the memory model's, and guard no register.
func awaitsLoads(op isa.Op) bool {
	return strings.HasPrefix(op.String(), "s_wait") && op != isa.S_WAITCNT_VSCNT && op != isa.S_WAIT_STORECNT
}

func TestLLVMCorpus(t *testing.T) {
	tools.Need(t, tools.Clang, tools.LLC, tools.LLD)
	tools.Each(t, tools.Targets, func(t *testing.T, target string) {
		var hazards, waits score
		for _, f := range functions(t, target) {
			if found := f.Complaints(); len(found) > 0 {
				t.Fatal(found[0])
			}
			for i := range f.Len() {
				switch op := f.At(i).Op; {
				case op == isa.S_NOP && !aligns(f, i), op == isa.V_NOP, op == isa.S_WAITCNT_DEPCTR:
					if !hazards.try(f, i) {
						t.Logf("%.40s does without %s", f.Name, f.Text(i))
					}
				case awaitsLoads(op):
					waits.try(f, i)
				}
			}
		}
		hazards.require(t, "hazard instructions", 95)
		waits.require(t, "waits", 80)
	})
}

func functions(t *testing.T, target string) (all []*checker.Function) {
	modules, err := corpus.Sample(target)
	tools.Check(t, err)
	for _, module := range modules {
		bitcode, err := module.Bitcode()
		tools.Check(t, err)
		object, err := tools.LLVMCodeObject(bitcode, target)
		tools.Check(t, err)
		more, err := checker.Functions(object)
		tools.Check(t, err)
		all = append(all, more...)
	}
	return all
}

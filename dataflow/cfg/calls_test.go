package cfg

import (
	"fmt"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir/text"
)

func TestCallGraphAndUses(t *testing.T) {
	m, err := text.Parse("calls.ll", []byte(`@table = global [1 x ptr] [ptr @leaf]
define void @top(ptr %p) {
  call void @even()
  call void %p(ptr %p)
  ret void
}
define void @even() {
  call void @odd()
  call void @odd()
  ret void
}
define void @odd() {
  call void @even()
  call void @leaf()
  ret void
}
define void @leaf() {
  ret void
}`))
	if err != nil {
		t.Fatal(err)
	}
	calls, got := Calls(m), ""
	for i, group := range calls.BottomUp {
		for _, f := range group {
			got += fmt.Sprintln(i, f.Name, len(calls.Callees(f)), len(calls.Callers(f)),
				calls.IsRecursive(f), calls.AddressTaken(f), calls.CallsIndirectly(f))
		}
	}
	const want = "0 leaf 0 1 false true false\n1 even 1 2 true false false\n1 odd 2 1 true false false\n2 top 1 0 false false true\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	top := m.Lookup("top").Func
	if users := new(Uses).Build(top).Of(top.Params[0]); len(users) != 2 || users[0] != top.Blocks[0].Insts[1] {
		t.Errorf("the parameter is used by %v", users)
	}
}

package promote_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/promote"
)

func TestSplitsAggregates(t *testing.T) {
	const source = `define i32 @f(i32 %n) {
entry:
  %start = insertvalue {i32, i32, i32} {i32 1, i32 2, i32 3}, i32 %n, 0
  switch i32 %n, label %loop [i32 7, label %loop]
loop:
  %old = phi {i32, i32, i32} [%start, %entry], [%start, %entry], [%new, %loop]
  %half = insertvalue {i32, i32, i32} %old, i32 9, 2
  %a = extractvalue {i32, i32, i32} %half, 0
  %b = extractvalue {i32, i32, i32} %half, 1
  %sum = add i32 %a, %b
  %swapped = insertvalue {i32, i32, i32} %half, i32 %b, 0
  %new = insertvalue {i32, i32, i32} %swapped, i32 %sum, 1
  %again = icmp ult i32 %sum, 100
  br i1 %again, label %loop, label %end
end:
  %before = extractvalue {i32, i32, i32} %half, 0
  %after = extractvalue {i32, i32, i32} %new, 0
  %result = mul i32 %before, %after
  ret i32 %result
}`
	original, m := passtest.Parse(t, []byte(source)).Funcs()[0], passtest.Parse(t, []byte(source))
	f := m.Funcs()[0]
	new(promote.Splitter).Run(f)
	if err := passtest.Verify(m); err != nil {
		t.Fatal(err)
	}
	if simplifier.Run(f); strings.Contains(text.FuncString(f), "value ") {
		t.Errorf("an aggregate is left:\n%s", text.FuncString(f))
	}
	for n := range uint64(9) {
		if got, want := passtest.Run(f, n), passtest.Run(original, n); want == nil || !slices.Equal(got, want) {
			t.Errorf("f(%d) is %v, want %v", n, got, want)
		}
	}
}

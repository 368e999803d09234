package slp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/slp"
)

// The halves change places each time round, and the third phi has no neighbour.
const source = `define i16 @f(i32 %n, ptr addrspace(1) %p) {
entry:
  %v = load <4 x i16>, ptr addrspace(1) %p
  %v0 = extractelement <4 x i16> %v, i32 0
  %v1 = extractelement <4 x i16> %v, i32 1
  %v2 = extractelement <4 x i16> %v, i32 2
  br label %loop
loop:
  %high = phi i16 [%v1, %entry], [%low, %loop]
  %i = phi i32 [0, %entry], [%next, %loop]
  %low = phi i16 [%high, %loop], [%v0, %entry]
  %alone = phi i16 [%v2, %entry], [7, %loop]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  %difference = sub i16 %low, %high
  %result = xor i16 %difference, %alone
  ret i16 %result
}`

func TestPacksNeighbours(t *testing.T) {
	original, m := passtest.Parse(t, []byte(source)).Funcs()[0], passtest.Parse(t, []byte(source))
	f := m.Funcs()[0]
	slp.Run(f)
	if err := passtest.Verify(m); err != nil {
		t.Fatal(err)
	}
	if got := text.FuncString(f); strings.Count(got, "phi <2 x i16>") != 1 || strings.Count(got, "phi i16") != 1 {
		t.Errorf("want one pair and one scalar in:\n%s", got)
	}
	for n := range uint64(5) {
		if got, want := passtest.Run(f, n, 3), passtest.Run(original, n, 3); want == nil || !slices.Equal(got, want) {
			t.Errorf("f(%d) is %v, want %v", n, got, want)
		}
	}
}

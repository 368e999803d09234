package strength_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
	"github.com/wavec-dev/wavec/lowering/simplify"
	"github.com/wavec-dev/wavec/lowering/strength"
)

// target takes parameters whose names start with "lane" to be divergent.
type target struct{ analysis.Target }

func (target) Spaces() *analysis.SpaceModel { return &analysis.SpaceModel{Global: 1} }

func (target) Integer(*ir.Func, ir.Value, []lattice.Int) (lattice.Int, bool) {
	return lattice.Int{}, false
}

func (target) Variance(f *ir.Func, v ir.Value) analysis.Variance {
	if strings.HasPrefix(f.NameOf(v), "lane") {
		return analysis.AlwaysDivergent
	}
	return analysis.LikeOperands
}

var reducer strength.Reducer

func reduce(f *ir.Func) bool {
	changed := reducer.Run(f, target{}, passtest.Spaces)
	(&simplify.Simplifier{Spaces: passtest.Spaces}).Run(f)
	return changed
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Each(func(f *ir.Func) { reduce(f) })) }

// randomLoop mixes counters and invariants with linear operations, and sums what they give.
func randomLoop(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	flags := func() string { return pick("", "nsw", "nsw", "nuw") }
	values := map[string][]string{"i32": {"%i", "%j", "%j", "%lane", "%n"}, "i64": {"%k", "%wide"}}
	var body strings.Builder
	for n := range 3 + r.IntN(10) {
		t, v := pick("i32", "i64"), fmt.Sprintf("%%v%d", n)
		x := values[t][len(values[t])-1-r.IntN(r.IntN(len(values[t]))+1)]
		switch r.IntN(5) {
		case 0:
			fmt.Fprintf(&body, "%s = %s\n", v, map[string]string{
				"i32": "trunc i64 " + pick(values["i64"]...) + " to i32", "i64": pick("sext", "zext", "zext nneg") + " i32 " + pick(values["i32"]...) + " to i64",
			}[t])
		case 1:
			fmt.Fprintf(&body, "%s = %s %s %s %s, %s\n", v, pick("shl", "mul", "add"), flags(), t, x, pick("1", "3", "31", "-2"))
		default:
			fmt.Fprintf(&body, "%s = %s %s %s %s, %s\n", v, pick("add", "sub", "mul"), flags(), t, x, pick(values[t]...))
		}
		values[t] = append(values[t], v)
	}
	return fmt.Sprintf(`define i64 @f(i32 %%lane, i32 %%n, ptr addrspace(1) %%p) {
entry:
  %%wide = sext i32 %%n to i64
  %%small = and i32 %%lane, 3
  br label %%loop
loop:
  %%i = phi i32 [0, %%entry], [%%i1, %%loop]
  %%j = phi i32 [%%lane, %%entry], [%%j1, %%loop]
  %%k = phi i64 [%%wide, %%entry], [%%k1, %%loop]
  %%sum = phi i64 [0, %%entry], [%%sum2, %%loop]
  %s
  %%row = shl nsw i32 %%i, 2
  %%index = add nsw i32 %%row, %%small
  %%at = getelementptr %s, ptr addrspace(1) %%p, i32 %%index
  %%byte = load i8, ptr addrspace(1) %%at
  %%read = zext i8 %%byte to i32
  %%mixed = xor i32 %s, %%read
  %%word = zext i32 %%mixed to i64
  %%sum1 = xor i64 %%word, %s
  %%sum2 = add i64 %%sum, %%sum1
  %%i1 = add nsw i32 %%i, 1
  %%j1 = %s %s i32 %%j, %s
  %%k1 = add i64 %%k, %s
  %%again = icmp %s
  br i1 %%again, label %%loop, label %%end
end:
  ret i64 %%sum2
}`, &body, pick("i8", "i16"), values["i32"][len(values["i32"])-1], values["i64"][len(values["i64"])-1],
		pick("add", "sub"), flags(), pick("5", "%n", "%lane"), pick("-7", "%wide"), pick("slt i32 %i1, 4", "slt i32 %i1, 4", "ne i32 %i, 3", "ne i32 %small, %i"))
}

func TestKeepsMeaning(t *testing.T) {
	r, compared := rand.New(rand.NewPCG(1, 1)), 0
	for range 1500 {
		source := randomLoop(r)
		before, after := passtest.Parse(t, []byte(source)), passtest.Parse(t, []byte(source))
		if !reduce(after.Funcs()[0]) {
			continue
		}
		if err := passtest.Verify(after); err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		for range 6 {
			numbers := []uint64{0, 1, 6, 1000, 1<<31 - 9, 1<<32 - 3}
			args := []uint64{numbers[r.IntN(6)], numbers[r.IntN(6)], 1}
			want := passtest.Run(before.Funcs()[0], args...)
			if got := passtest.Run(after.Funcs()[0], args...); !want.Allows(got) {
				t.Fatalf("%v gives %v, want %v\n%s", args, got, want, source)
			} else if want != nil && slices.Equal(got, want) {
				compared++
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d runs had a result to compare", compared)
	}
}

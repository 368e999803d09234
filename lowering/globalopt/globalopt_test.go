package globalopt_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/text"
	"github.com/wavec-dev/wavec/lowering/globalopt"
	"github.com/wavec-dev/wavec/lowering/internal/passtest"
)

func TestGolden(t *testing.T) { passtest.Golden(t, func(m *ir.Module) { globalopt.Run(m) }) }

// program returns one that keeps a state in variables, and reaches them in many ways.
func program(r *rand.Rand) []byte {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	pick := func(list []string) string { return list[r.IntN(len(list))] }
	line(`@a = internal addrspace(3) global {i32, i32, i32} undef
@b = internal addrspace(3) global i32 undef
@c = internal addrspace(3) global i32 undef
@p = internal addrspace(3) global ptr addrspace(3) undef
define void @bump(ptr addrspace(3) %%p) {
  store i32 2, ptr addrspace(3) %%p
  ret void
}
define i32 @main(i32 %%x) {
  %%i = and i32 %%x, 1
  %%a1 = getelementptr i32, ptr addrspace(3) @a, i32 1
  %%ai = getelementptr i32, ptr addrspace(3) @a, i32 %%i`)
	places := []string{"@a", "%a1", "getelementptr (i8, ptr addrspace(3) @a, i32 8)", "@b", "@c"}
	values := []string{"0", "0", "1", "%i"}
	for _, place := range places {
		line("store i32 %d, ptr addrspace(3) %s", r.IntN(4)/3, place)
	}
	line("br label %%b0\nb0:")
	steps := 1 + r.IntN(7)
	for n := range steps {
		line("%%v%d = load i32, ptr addrspace(3) %s", n, pick(places))
		values = append(values, fmt.Sprintf("%%v%d", n))
		line("%%c%d = icmp eq i32 %s, %d\nbr i1 %%c%[1]d, label %%t%[1]d, label %%b%[4]d\nt%[1]d:", n, pick(values), r.IntN(2), n+1)
		switch place := pick(places); r.IntN(10) {
		case 0:
			line("call void @bump(ptr addrspace(3) %s)", place)
		case 1:
			line("store i8 1, ptr addrspace(3) %s", place)
		case 2:
			line("store i32 1, ptr addrspace(3) %%ai")
		case 3:
			line("store ptr addrspace(3) %s, ptr addrspace(3) @p\n%%l%d = load ptr addrspace(3), ptr addrspace(3) @p\nstore i32 3, ptr addrspace(3) %%l%[2]d", place, n)
		default:
			line("store i32 %s, ptr addrspace(3) %s", pick(values), place)
		}
		line("br label %%b%d\nb%[1]d:", n+1)
		line("%%p%d = phi ptr addrspace(3) [%s, %%b%[1]d], [%[3]s, %%t%[1]d]", n, pick(places), pick(places))
		line("%%s%d = select i1 %%c%[1]d, ptr addrspace(3) %s, ptr addrspace(3) %s", n, pick(places), pick(places))
		if r.IntN(4) == 0 {
			places = append(places, fmt.Sprint(pick([]string{"%p", "%s"}), n))
		}
	}
	line("%%last = load i32, ptr addrspace(3) %s\n%%high = shl i32 %s, 4\n%%r = add i32 %%last, %%high\nret i32 %%r\n}", pick(places), pick(values))
	return []byte(b.String())
}

func TestKeepsMeaning(t *testing.T) {
	const programs = 3000
	changed := 0
	for seed := range uint64(programs) {
		source := program(rand.New(rand.NewPCG(seed, 0)))
		before, after := passtest.Parse(t, source), passtest.Parse(t, source)
		changed += min(len(globalopt.Run(after)), 1)
		err := passtest.Verify(after)
		for x := range uint64(2) {
			if want := passtest.Run(before.Lookup("main").Func, x); want == nil || err != nil || !want.Allows(passtest.Run(after.Lookup("main").Func, x)) {
				t.Fatalf("seed %d, on %d: %v\n%s\nbecame\n%s", seed, x, err, source, text.Print(after))
			}
		}
	}
	if changed < programs/2 {
		t.Errorf("only %d programs changed", changed)
	}
}

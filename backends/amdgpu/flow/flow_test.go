package flow

import (
	"math/rand/v2"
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

func TestSetsMatchSortedLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, blocks := range []int{5, 63, 64, 65, 1000, 1 << 20} {
		var a sets
		a.reset()
		made, lists := []set{0}, [][]int32{nil}
		for range 1000 {
			i, j, b := random.IntN(len(made)), random.IntN(len(made)), random.Int32N(int32(blocks))
			s := a.with(a.union(made[i], made[j]), b)
			want := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists[i], lists[j], []int32{b}))))
			var got, added []int32
			for rest := s; rest != 0; rest = a.rest(rest) {
				got = append(got, a.first(rest))
			}
			a.eachOnlyIn(s, made[i], func(b int32) { added = append(added, b) })
			isOld := func(b int32) bool { return slices.Contains(lists[i], b) }
			if !slices.Equal(got, want) || !slices.Equal(added, slices.DeleteFunc(got, isOld)) || a.has(made[i], b) != isOld(b) {
				t.Fatalf("%v with %v and %d has the wrong members", lists[i], lists[j], b)
			}
			if a.union(s, made[j]) != s {
				t.Fatalf("%v is copied by a union with its part %v", want, lists[j])
			}
			made, lists = append(made, s), append(lists, want)
		}
	}
}

func TestSetsShareMemory(t *testing.T) {
	const blocks, depth = 4000, 6
	var a sets
	a.reset()
	var s set
	for b := range int32(blocks) {
		s = a.union(s, a.with(s, b))
	}
	if int(a.made) > blocks*depth+1 {
		t.Errorf("%d growing sets take %d tries", blocks, a.made)
	}
}

func TestSmallSetsAreShallow(t *testing.T) {
	const blocks = 1 << 16
	var a sets
	a.reset()
	s := a.with(0, 0)
	for b := range int32(blocks) {
		s = a.rest(a.with(s, b+1))
	}
	if int(a.made) > 3*blocks+2 {
		t.Errorf("%d pairs take %d tries", blocks, a.made)
	}
}

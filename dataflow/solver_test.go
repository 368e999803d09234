package dataflow_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/lattice"
)

// equation is monotone: seed | (a & b) | (c shifted), which it also passes on.
type equation struct {
	seed          lattice.Set
	a, b, c, also int
}

func randomSystem(r *rand.Rand, n int) []equation {
	system := make([]equation, n)
	for i := range system {
		system[i] = equation{a: r.IntN(n), b: r.IntN(n), c: r.IntN(n), also: i}
		if r.IntN(8) == 0 {
			system[i].seed, system[i].also = 1<<r.IntN(64), r.IntN(n)
		}
	}
	return system
}

func (e equation) of(fact func(int) lattice.Set) lattice.Set {
	return e.seed | fact(e.a)&fact(e.b) | fact(e.c)<<9
}

func iterate(system []equation) []lattice.Set {
	facts := make([]lattice.Set, len(system))
	for before := []lattice.Set(nil); !slices.Equal(before, facts); {
		before = slices.Clone(facts)
		for i, e := range system {
			fact := e.of(func(j int) lattice.Set { return facts[j] })
			facts[i] |= fact
			facts[e.also] |= fact
		}
	}
	return facts
}

func TestAnyOrderGivesTheLeastFixedPoint(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var solver dataflow.Solver[lattice.Set]
	for _, n := range []int{1, 2, 5, 9, 63, 64, 65, 300, 4096, 4097, 9000, 7} {
		system := randomSystem(r, n)
		want := iterate(system)
		for range 4 {
			at, nodeOf := r.Perm(n), make([]dataflow.Node, n)
			for node, i := range at {
				nodeOf[i] = dataflow.Node(node)
			}
			solver.Solve(dataflow.Problem[lattice.Set]{Nodes: n, Transfer: func(s *dataflow.Solver[lattice.Set], node dataflow.Node) lattice.Set {
				e := system[at[node]]
				fact := e.of(func(j int) lattice.Set { return s.Fact(nodeOf[j]) })
				s.Raise(nodeOf[e.also], fact)
				return fact
			}})
			for i := range n {
				if got := solver.Fact(nodeOf[i]); got != want[i] {
					t.Fatalf("%d nodes: equation %d gives %#x, want %#x", n, i, got, want[i])
				}
			}
		}
	}
}

func TestWideningIsSoundAndDeterministic(t *testing.T) {
	type interval = lattice.Interval[int64]
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		next := make([][]int, 1+r.IntN(12))
		for i := range next {
			next[i] = []int{r.IntN(len(next)), r.IntN(len(next))}
		}
		flow := dataflow.Flow[interval]{
			Next: next, Start: map[int]interval{0: {}}, Bottom: lattice.Empty[int64](),
			Edge: func(from, to int, x interval) interval {
				if x = x.Meet(interval{Lo: -1 << 50, Hi: 1 << 50}); x.IsEmpty() {
					return x
				}
				return interval{Lo: x.Lo + int64(from-to+1), Hi: x.Hi + int64(from-to+1)}
			},
			Widen: func(old, grown interval) interval { return old.Widen(grown, -10, 10) },
		}
		facts := flow.Solve()
		if !slices.Equal(facts, flow.Solve()) || !facts[0].Has(0) {
			t.Fatalf("seed %d: %v differs from run to run, or lacks the start", seed, facts)
		}
		for from := range next {
			for _, to := range next[from] {
				if !lattice.Leq(flow.Edge(from, to, facts[from]), facts[to]) {
					t.Fatalf("seed %d: %v does not cover the edge from %d to %d", seed, facts, from, to)
				}
			}
		}
	}
}

func TestAChainAgainstTheOrderTakesLinearWork(t *testing.T) {
	const n = 300_000
	visits := 0
	s := dataflow.Solve(dataflow.Problem[lattice.Bool]{Nodes: n, Transfer: func(s *dataflow.Solver[lattice.Bool], i dataflow.Node) lattice.Bool {
		visits++
		return i == n-1 || s.Fact(i+1)
	}})
	if !s.Fact(0) || visits > 2*n {
		t.Errorf("the first fact is %v after %d visits", s.Fact(0), visits)
	}
}

func TestNodesAddedOnTheWayAreSolvedAndExplained(t *testing.T) {
	const last = 5000
	made, settled := dataflow.Node(0), 0
	s := dataflow.Solve(dataflow.Problem[lattice.Bool]{
		Nodes: 1, Explain: true,
		Transfer: func(s *dataflow.Solver[lattice.Bool], n dataflow.Node) lattice.Bool {
			if n == made && n < last {
				made = s.AddNode()
			}
			return n < last && s.Fact(n+1)
		},
		Settled: func(s *dataflow.Solver[lattice.Bool]) {
			settled++
			s.Raise(last, true)
		},
	})
	chain := s.Why(0, func(b lattice.Bool) bool { return bool(b) })
	if len(chain) != last+1 || !slices.IsSorted(chain) || settled != 2 {
		t.Errorf("a chain of %d nodes, settled %d times", len(chain), settled)
	}
}

package dataflow_test

import (
	"fmt"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/lattice"
)

// A new analysis over a graph of one's own: which licences bind each package
// of a program, given that its imports may form cycles, and why.
func Example() {
	const mit, apache, gpl = 0, 1, 2
	licences := []string{"MIT", "Apache", "GPL"}
	packages := []struct {
		name    string
		licence int
		imports []dataflow.Node
	}{
		{"app", mit, []dataflow.Node{1, 4}},
		{"parser", mit, []dataflow.Node{2}},
		{"checker", apache, []dataflow.Node{1, 3}},
		{"bignum", gpl, nil},
		{"logger", apache, nil},
	}

	solution := dataflow.Solve(dataflow.Problem[lattice.Set]{
		Nodes: len(packages),
		Transfer: func(s *dataflow.Solver[lattice.Set], n dataflow.Node) lattice.Set {
			bound := lattice.SetOf(packages[n].licence)
			for _, imported := range packages[n].imports {
				bound = bound.Join(s.Fact(imported))
			}
			return bound
		},
		Explain: true,
	})

	for n, p := range packages {
		var names []string
		for licence := range solution.Fact(dataflow.Node(n)).All() {
			names = append(names, licences[licence])
		}
		fmt.Println(p.name, names)
	}
	fmt.Print("app is under the GPL through:")
	for _, n := range solution.Why(0, func(s lattice.Set) bool { return s.Has(gpl) }) {
		fmt.Print(" ", packages[n].name)
	}
	// Output:
	// app [MIT Apache GPL]
	// parser [MIT Apache GPL]
	// checker [MIT Apache GPL]
	// bignum [GPL]
	// logger [Apache]
	// app is under the GPL through: app parser checker bignum
}

// The values of i in "for i = 0; i < 100; i += 3 {}", with widening, and
// refinement along the edges of the test.
func ExampleFlow() {
	type interval = lattice.Interval[int64]
	const test, body, done = 0, 1, 2
	all := lattice.Full[int64]()
	facts := dataflow.Flow[interval]{
		Next:   [][]int{test: {body, done}, body: {test}, done: nil},
		Start:  map[int]interval{test: {Lo: 0, Hi: 0}},
		Bottom: lattice.Empty[int64](),
		Edge: func(_, to int, i interval) interval {
			switch {
			case i.IsEmpty():
				return i
			case to == body:
				return i.Meet(interval{Lo: all.Lo, Hi: 99})
			case to == done:
				return i.Meet(interval{Lo: 100, Hi: all.Hi})
			}
			return interval{Lo: i.Lo + 3, Hi: i.Hi + 3}
		},
		Widen: func(old, grown interval) interval { return old.Widen(grown, 1000) },
	}.Solve()
	fmt.Println("in the body:", facts[body], "afterwards:", facts[done])
	// Output: in the body: {0 99} afterwards: {100 1000}
}

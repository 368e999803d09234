package dataflow

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/lattice"
)

// Flow is a problem in which facts travel along the edges of a graph. For a
// backward analysis, give the predecessors as Next.
type Flow[T lattice.Element[T]] struct {
	// Next lists, for each node, the nodes that its edges lead to.
	Next [][]int
	// Start is the fact at each node where the flow begins. Only the nodes that
	// can be reached from those are visited.
	Start  map[int]T
	Bottom T
	// Edge returns the fact that reaches to, given the one at from. This is
	// where a node has its effect, and where a branch refines what is known.
	Edge func(from, to int, fact T) T
	// Widen is needed if facts could grow for ever. It is applied at one node of
	// every cycle, and returns a fact that covers both.
	Widen func(old, grown T) T
}

// Solve returns the fact at each node.
func (f Flow[T]) Solve() []T {
	order := f.reversePostOrder()
	rank, closesCycle := make([]Node, len(f.Next)), make([]bool, len(order))
	for i, n := range order {
		rank[n] = Node(i)
	}
	p := Problem[T]{Nodes: len(order), Bottom: f.Bottom, Transfer: func(s *Solver[T], n Node) T {
		from, fact := order[n], s.Fact(n)
		if start, ok := f.Start[from]; ok {
			fact = fact.Join(start)
		}
		for _, to := range f.Next[from] {
			closesCycle[rank[to]] = closesCycle[rank[to]] || rank[to] <= n
			s.Raise(rank[to], f.Edge(from, to, fact))
		}
		return fact
	}}
	if f.Widen != nil {
		p.Widen = func(_ *Solver[T], n Node, old, grown T, _ int) T {
			if closesCycle[n] {
				return f.Widen(old, grown)
			}
			return grown
		}
	}
	solution, facts := Solve(p), slices.Repeat([]T{f.Bottom}, len(f.Next))
	for i, n := range order {
		facts[n] = solution.Fact(Node(i))
	}
	return facts
}

func (f Flow[T]) reversePostOrder() (order []int) {
	type frame struct{ node, edge int }
	var stack []frame
	seen := make([]bool, len(f.Next))
	for root := range f.Next {
		if _, starts := f.Start[root]; starts && !seen[root] {
			seen[root], stack = true, append(stack, frame{node: root})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if top.edge == len(f.Next[top.node]) {
				order = append(order, dense.Pop(&stack).node)
				continue
			}
			next := f.Next[top.node][top.edge]
			if top.edge++; !seen[next] {
				seen[next], stack = true, append(stack, frame{node: next})
			}
		}
	}
	slices.Reverse(order)
	return order
}

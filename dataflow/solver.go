// Package dataflow solves data-flow problems over any graph.
//
// A [Problem] is a number of nodes and a function that computes one node's fact
// from those of others. There are no edges to declare: the [Solver] sees which
// facts each node reads, and visits it again only when one of them has grown.
// That is Kildall's worklist algorithm (1973), with dependences found as it runs.
// A node can be anything: a value, a block, a memory cell, a parameter.
//
// [Flow] states the classic kind, facts that travel along the edges of a
// control-flow graph, in those terms.
package dataflow

import (
	"math"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/lattice"
)

// Node is a place that has a fact. Nodes are numbered from zero.
type Node int32

// Problem is a system of equations, one for each node.
type Problem[T lattice.Element[T]] struct {
	// Nodes is how many there are. They are visited in ascending sweeps, so
	// solving is quickest if most come after those that they read.
	Nodes int
	// Capacity is how many nodes are expected in the end, if more will be added. It
	// only saves time.
	Capacity int
	// Bottom is the fact that every node starts with.
	Bottom T
	// Transfer computes a fact for n, which is joined to the one that it has.
	// It reads other nodes with s.Fact, and may add to them with s.Raise.
	Transfer func(s *Solver[T], n Node) T
	// Widen is needed if facts could grow for ever. It is called when a fact
	// other than Bottom grows, with how often it has done so before, and
	// returns one that covers grown.
	Widen func(s *Solver[T], n Node, old, grown T, times int) T
	// Settled, if set, is called whenever no node is left to visit. Solving goes
	// on if it raises a fact, so a problem can put choices off until then.
	Settled func(s *Solver[T])
	// LoopsFirst visits the lowest node that is due, in place of sweeping, so that a
	// loop settles before the nodes after it are visited.
	LoopsFirst bool
	// Explain keeps the history that Solver.Why needs.
	Explain bool
}

// Solver solves a Problem and holds the solution. Its zero value is ready, and
// solving another problem reuses its memory.
type Solver[T lattice.Element[T]] struct {
	problem Problem[T]
	facts   []T
	nodes   []nodeState
	readers []reader
	free    int32 // a list of unused readers
	pending dense.Set[Node]
	current Node // being visited, or idle
	history history[T]
}

const idle Node = -1

type nodeState struct {
	readers int32 // a list of the nodes that have read the fact as it is now
	growths uint16
}

type reader struct {
	node Node
	next int32 // zero ends a list
}

// Solve returns the solution of p: facts that cover all that Transfer makes of
// them. If Transfer is monotone and nothing is widened they are the least such,
// however the nodes are numbered.
func Solve[T lattice.Element[T]](p Problem[T]) *Solver[T] {
	s := new(Solver[T])
	s.Solve(p)
	return s
}

// Solve replaces the solution with that of p.
func (s *Solver[T]) Solve(p Problem[T]) {
	s.problem = p
	room := max(p.Nodes, p.Capacity)
	s.facts = dense.Filled(dense.Emptied(s.facts, room), p.Nodes, p.Bottom)
	s.nodes = dense.Zeroed(dense.Emptied(s.nodes, room), p.Nodes)
	s.readers, s.free = append(dense.Emptied(s.readers, 2*room), reader{}), 0
	s.history.reset(p.Explain, p.Nodes)
	s.pending.Reset(p.Nodes, true)
	for s.current = s.next(0); s.current != idle; s.current = s.next(s.current + 1) {
		s.history.visit()
		s.Raise(s.current, p.Transfer(s, s.current))
	}
	dense.Recycle(&s.nodes)
	dense.Recycle(&s.readers)
}

// Release gives up the solution, so that other tables can have its memory.
func (s *Solver[T]) Release() { dense.Recycle(&s.facts) }

func (s *Solver[T]) next(from Node) Node {
	if s.problem.LoopsFirst {
		from = 0
	}
	n := s.pending.Next(from)
	if n == idle {
		n = s.pending.Next(0)
	}
	if n == idle && s.problem.Settled != nil {
		s.current = idle
		s.history.visit()
		s.problem.Settled(s)
		n = s.pending.Next(0)
	}
	if n != idle {
		s.pending.Remove(n)
	}
	return n
}

// Fact returns the fact of n. Within Transfer it is the fact so far, and the
// node being visited is visited again if it grows.
func (s *Solver[T]) Fact(n Node) T {
	if s.current != idle {
		s.subscribe(n)
	}
	return s.facts[n]
}

func (s *Solver[T]) subscribe(n Node) {
	if s.problem.Explain {
		s.history.reads = append(s.history.reads, n)
	}
	list := &s.nodes[n].readers
	switch entry := (reader{s.current, *list}); {
	case *list != 0 && s.readers[*list].node == s.current:
	case s.free != 0:
		*list, s.free = s.free, s.readers[s.free].next
		s.readers[*list] = entry
	default:
		*list, s.readers = int32(len(s.readers)), append(dense.Roomy(s.readers), entry)
	}
}

// Raise, within Transfer, joins a fact to that of n. This suits a node with
// many sources, or with sources that are found only while solving: a store
// raises a memory cell, and a call the parameters of its callee.
func (s *Solver[T]) Raise(n Node, fact T) {
	old := s.facts[n]
	if fact = old.Join(fact); fact == old {
		return
	}
	if state := &s.nodes[n]; s.problem.Widen != nil && old != s.problem.Bottom {
		fact = s.problem.Widen(s, n, old, fact, int(state.growths))
		state.growths = min(state.growths, math.MaxUint16-1) + 1
	}
	s.facts[n] = fact
	if s.problem.Explain {
		s.history.record(n, s.current, fact)
	}
	for list := &s.nodes[n].readers; *list != 0; {
		r := &s.readers[*list]
		s.pending.Add(r.node)
		*list, r.next, s.free = r.next, s.free, *list
	}
}

// AddNode, within Transfer, adds a node to the problem.
func (s *Solver[T]) AddNode() Node {
	n := Node(len(s.facts))
	s.facts, s.nodes = append(dense.Roomy(s.facts), s.problem.Bottom), append(dense.Roomy(s.nodes), nodeState{})
	if s.problem.Explain {
		s.history.latest = append(s.history.latest, 0)
	}
	s.pending.Grow(len(s.facts))
	s.pending.Add(n)
	return n
}

// Package cfg answers questions about the shape of a program: edges, order,
// dominators and loops of a control-flow graph, the users of a value, and who
// calls whom. Dominators are Lengauer and Tarjan's (1979), and strongly connected
// components Tarjan's (1972). Every type's zero value is ready, and building it
// again reuses its memory.
package cfg

import (
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Graph is a snapshot of a control-flow graph whose entry is block 0. Its
// trees and loops are computed when first asked for. The slices that it
// returns are its own and last until it is built again.
type Graph struct {
	succs, preds dense.Lists[ir.Block]
	walk         depthFirst

	dom, postDom                  Tree
	loops                         Forest
	hasDom, hasPostDom, hasForest bool
	reversed                      *Graph
}

// New returns the graph of f.
func New(f *ir.Func) *Graph { return new(Graph).Build(f) }

// Build makes g the graph of f, and returns it. If it is that already, its trees and loops stay.
func (g *Graph) Build(f *ir.Func) *Graph {
	isCurrent := g.Len() == len(f.Blocks)
	for b := ir.Block(0); isCurrent && int(b) < len(f.Blocks); b++ {
		isCurrent = slices.Equal(g.Succs(b), f.Succs(b))
	}
	if isCurrent {
		return g
	}
	return FromLists(g, len(f.Blocks), f.Succs)
}

var idle = sync.Pool{New: func() any { return new(Graph) }}

// Borrow returns the graph of f, until Release. Most passes leave the edges
// alone, so it is usually the one that the pass before has released.
func Borrow(f *ir.Func) *Graph { return idle.Get().(*Graph).Build(f) }

// Release ends the use of a borrowed graph.
func (g *Graph) Release() { idle.Put(g) }

// FromLists makes g the graph of n blocks with the given successors, and
// returns it. It is done with each list before it asks for another.
func FromLists[B ~int32 | ~uint32 | ~int](g *Graph, n int, succs func(B) []B) *Graph {
	g.succs.Reset(n)
	g.preds.Reset(n)
	for b := range n {
		for _, s := range succs(B(b)) {
			g.succs.Count(b)
			g.preds.Count(int(s))
		}
	}
	g.succs.Allocate()
	g.preds.Allocate()
	for b := range n {
		for _, s := range succs(B(b)) {
			g.succs.Add(b, ir.Block(s))
			g.preds.Add(int(s), ir.Block(b))
		}
	}
	g.walk.run(g)
	g.hasDom, g.hasPostDom, g.hasForest = false, false, false
	return g
}

// Len returns the number of blocks.
func (g *Graph) Len() int { return g.succs.Len() }

// Succs returns the successors of b, one for each edge.
func (g *Graph) Succs(b ir.Block) []ir.Block { return g.succs.Of(int(b)) }

// Preds returns the predecessors of b, one for each edge, in ascending order.
func (g *Graph) Preds(b ir.Block) []ir.Block { return g.preds.Of(int(b)) }

// RPO returns the reachable blocks in reverse post-order, with a block's
// first successor before its second where there is a choice.
func (g *Graph) RPO() []ir.Block { return g.walk.rpo }

// Rank returns b's index in RPO, or -1.
func (g *Graph) Rank(b ir.Block) int { return int(g.walk.rank[b]) }

// Reachable reports whether a path leads from the entry to b.
func (g *Graph) Reachable(b ir.Block) bool { return g.walk.rank[b] >= 0 }

// depthFirst is a depth-first search from the entry.
type depthFirst struct {
	preorder, rpo []ir.Block
	number, rank  []int32 // by block: its index in each of those, or -1
	parent        []int32 // by number
	stack         []frame
}

type frame struct {
	block ir.Block
	left  int32 // successors still to visit
}

func (w *depthFirst) run(g *Graph) {
	w.number, w.rank = dense.Filled(w.number, g.Len(), -1), dense.Filled(w.rank, g.Len(), -1)
	w.preorder, w.rpo, w.parent = slices.Grow(w.preorder[:0], g.Len()), slices.Grow(w.rpo[:0], g.Len()), slices.Grow(w.parent[:0], g.Len())
	if g.Len() > 0 {
		w.enter(g, ir.Entry, 0)
	}
	for len(w.stack) > 0 {
		top := &w.stack[len(w.stack)-1]
		if top.left == 0 {
			w.rpo = append(w.rpo, dense.Pop(&w.stack).block)
			continue
		}
		top.left--
		if s := g.Succs(top.block)[top.left]; w.number[s] < 0 {
			w.enter(g, s, w.number[top.block])
		}
	}
	slices.Reverse(w.rpo)
	for i, b := range w.rpo {
		w.rank[b] = int32(i)
	}
}

func (w *depthFirst) enter(g *Graph, b ir.Block, parent int32) {
	w.number[b] = int32(len(w.preorder))
	w.preorder, w.parent = append(w.preorder, b), append(w.parent, parent)
	w.stack = append(dense.Roomy(w.stack), frame{b, int32(len(g.Succs(b)))})
}

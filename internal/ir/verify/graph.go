package verify

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A graph holds a function's predecessors and dominators. It shares nothing
// with the graphs of the passes, whose results it judges.
type graph struct {
	predLists dense.Lists[ir.Block]
	number    []int32  // by block: its place in depth-first order from 1, or 0
	vertices  []vertex // by number
	stack     []visit
	path      []int32
}

type vertex struct {
	block                ir.Block
	idom, semi, ancestor int32
	label                int32 // the lowest semi on the path to ancestor
	first, size, taken   int32 // its subtree of the dominator tree, as an interval
}

type visit struct {
	block  ir.Block
	parent int32
}

func (g *graph) preds(b ir.Block) []ir.Block { return g.predLists.Of(int(b)) }

func (g *graph) reachable(b ir.Block) bool { return g.number[b] != 0 }

// dominates takes a reachable b.
func (g *graph) dominates(a, b ir.Block) bool {
	top := &g.vertices[g.number[a]]
	return uint32(g.vertices[g.number[b]].first-top.first) < uint32(top.size)
}

func (g *graph) build(f *ir.Func) {
	g.findPreds(f)
	g.search(f)
	g.findDominators()
	vs := g.vertices
	for w := len(vs) - 1; w > 1; w-- {
		vs[vs[w].idom].size += vs[w].size
	}
	for w := 2; w < len(vs); w++ {
		parent := &vs[vs[w].idom]
		vs[w].first = parent.first + 1 + parent.taken
		parent.taken += vs[w].size
	}
}

func (g *graph) findPreds(f *ir.Func) {
	g.predLists.Reset(len(f.Blocks))
	for b := range ir.Block(len(f.Blocks)) {
		for _, succ := range f.Succs(b) {
			g.predLists.Count(int(succ))
		}
	}
	g.predLists.Allocate()
	for b := range slices.Backward(f.Blocks) {
		for _, succ := range f.Succs(ir.Block(b)) {
			g.predLists.Add(int(succ), ir.Block(b))
		}
	}
}

func (g *graph) search(f *ir.Func) {
	g.number, g.vertices = dense.Zeroed(g.number, len(f.Blocks)), append(dense.Emptied(g.vertices, len(f.Blocks)+1), vertex{})
	for g.stack = append(g.stack[:0], visit{}); len(g.stack) > 0; {
		top := dense.Pop(&g.stack)
		if g.reachable(top.block) {
			continue
		}
		w := int32(len(g.vertices))
		g.number[top.block] = w
		g.vertices = append(g.vertices, vertex{block: top.block, idom: top.parent, ancestor: top.parent, semi: w, label: w, size: 1})
		for _, succ := range f.Succs(top.block) {
			g.stack = append(g.stack, visit{succ, w})
		}
	}
}

// findDominators is the Semi-NCA algorithm of Georgiadis and Tarjan.
func (g *graph) findDominators() {
	vs := g.vertices
	for w := int32(len(vs) - 1); w > 1; w-- {
		for _, pred := range g.preds(vs[w].block) {
			if u := g.number[pred]; u != 0 {
				vs[w].semi = min(vs[w].semi, g.lowestSemi(u, w))
			}
		}
		vs[w].label = vs[w].semi
	}
	for w := 2; w < len(vs); w++ {
		for vs[w].idom > vs[w].semi {
			vs[w].idom = vs[vs[w].idom].idom
		}
	}
}

// lowestSemi returns the lowest semidominator of u and of its ancestors that
// are numbered above w, and shortens the path to them.
func (g *graph) lowestSemi(u, w int32) int32 {
	vs := g.vertices
	g.path = g.path[:0]
	for x := u; vs[x].ancestor > w; x = vs[x].ancestor {
		g.path = append(g.path, x)
	}
	for i := len(g.path) - 1; i >= 0; i-- {
		x := &vs[g.path[i]]
		x.label, x.ancestor = min(x.label, vs[x.ancestor].label), vs[x.ancestor].ancestor
	}
	return vs[u].label
}

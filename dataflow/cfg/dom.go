package cfg

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Tree is a dominator or post-dominator tree. A block outside it neither
// dominates nor is dominated, not even by itself.
type Tree struct {
	nodes    []treeNode
	children dense.Lists[ir.Block]
	preorder []ir.Block
	search   tarjan
}

type treeNode struct {
	parent      ir.Block
	first, size int32 // the subtree, as a range of preorder
	depth       int32
	// skip is an ancestor 2^k-1 levels up, as in a skew-binary list. A root's is itself.
	skip ir.Block
}

// Dom returns the dominator tree of the reachable blocks.
func (g *Graph) Dom() *Tree {
	if !g.hasDom {
		g.hasDom = true
		t := &g.dom
		t.nodes = dense.Filled(t.nodes, g.Len(), treeNode{parent: ir.NoBlock})
		t.search.run(g)
		for i := 1; i < len(g.walk.preorder); i++ {
			t.nodes[g.walk.preorder[i]].parent = g.walk.preorder[t.search.nodes[i].idom]
		}
		t.number(g.RPO())
	}
	return &g.dom
}

// PostDom returns the post-dominators of the blocks that reach an exit, a
// block without successors. With several exits it has several roots.
func (g *Graph) PostDom() *Tree {
	if !g.hasPostDom {
		g.hasPostDom = true
		t, reversed := &g.postDom, g.reverse()
		t.nodes = dense.Filled(t.nodes, g.Len(), treeNode{parent: ir.NoBlock})
		order := make([]ir.Block, 0, g.Len())
		for _, b := range reversed.RPO()[1:] {
			t.nodes[b-1].parent = reversed.Dom().Parent(b) - 1
			order = append(order, b-1)
		}
		t.number(order)
	}
	return &g.postDom
}

// reverse turns the edges round and numbers the blocks from 1, after a new
// entry that leads to every exit.
func (g *Graph) reverse() *Graph {
	if g.reversed == nil {
		g.reversed = new(Graph)
	}
	var list []ir.Block
	return FromLists(g.reversed, g.Len()+1, func(b ir.Block) []ir.Block {
		list = list[:0]
		if b > 0 {
			for _, p := range g.Preds(b - 1) {
				list = append(list, p+1)
			}
			return list
		}
		for exit := range ir.Block(g.Len()) {
			if len(g.Succs(exit)) == 0 {
				list = append(list, exit+1)
			}
		}
		return list
	})
}

// Parent returns the immediate dominator of b, or NoBlock.
func (t *Tree) Parent(b ir.Block) ir.Block { return t.nodes[b].parent }

// Children returns the blocks whose parent is b, in reverse post-order.
func (t *Tree) Children(b ir.Block) []ir.Block { return t.children.Of(int(b)) }

// Depth returns how many blocks strictly dominate b.
func (t *Tree) Depth(b ir.Block) int { return int(t.nodes[b].depth) }

// Preorder returns the tree's blocks, each subtree in one piece.
func (t *Tree) Preorder() []ir.Block { return t.preorder }

// Dominates reports whether a is b or an ancestor of it, in constant time.
func (t *Tree) Dominates(a, b ir.Block) bool {
	above, below := &t.nodes[a], &t.nodes[b]
	return uint32(below.first-above.first) < uint32(above.size) && below.size > 0
}

// Common returns the nearest block that dominates both a and b, or NoBlock.
func (t *Tree) Common(a, b ir.Block) ir.Block {
	if t.Depth(a) > t.Depth(b) {
		a, b = b, a
	}
	if t.Dominates(a, b) {
		return a
	}
	return t.Parent(t.Highest(a, func(above ir.Block) bool { return !t.Dominates(above, b) }))
}

// Highest climbs from b for as long as holds is true, in logarithmic time.
// Once holds is false of a block, it must be false of all above.
func (t *Tree) Highest(b ir.Block, holds func(ir.Block) bool) ir.Block {
	for n := &t.nodes[b]; n.parent != ir.NoBlock && holds(n.parent); n = &t.nodes[b] {
		if b = n.parent; n.skip != b && holds(n.skip) {
			b = n.skip
		}
	}
	return b
}

// skipBelow returns the skip of b's children.
func (t *Tree) skipBelow(b ir.Block) ir.Block {
	once := t.nodes[b].skip
	if twice := t.nodes[once].skip; t.Depth(b)-t.Depth(once) == t.Depth(once)-t.Depth(twice) {
		return twice
	}
	return b
}

// number derives everything else from the parents. In order, parents come first.
func (t *Tree) number(order []ir.Block) {
	t.children.Reset(len(t.nodes))
	for _, b := range slices.Backward(order) {
		n := &t.nodes[b]
		if n.size++; n.parent != ir.NoBlock {
			t.nodes[n.parent].size += n.size
			t.children.Count(int(n.parent))
		}
	}
	t.children.Allocate()
	for _, b := range order {
		if parent := t.Parent(b); parent != ir.NoBlock {
			t.children.Add(int(parent), b)
		}
	}
	t.preorder = dense.Zeroed(t.preorder, len(order))
	nextRoot := int32(0)
	for _, b := range order {
		n := &t.nodes[b]
		if n.parent == ir.NoBlock {
			n.first, n.skip, nextRoot = nextRoot, b, nextRoot+n.size
		}
		t.preorder[n.first] = b
		next := n.first + 1
		for _, c := range t.Children(b) {
			t.nodes[c].skip = t.skipBelow(b)
			child := &t.nodes[c]
			child.first, child.depth, next = next, n.depth+1, next+child.size
		}
	}
}

// tarjan is Lengauer and Tarjan's algorithm, on depth-first numbers. Unlike
// the iterative one it stays n log n on a long chain of early exits.
type tarjan struct {
	nodes []tarjanNode
	path  []int32
}

type tarjanNode struct {
	semi, idom       int32
	ancestor, best   int32 // in the forest of finished nodes
	bucket, sameSemi int32 // a list of the nodes that this one semi-dominates
}

func (t *tarjan) run(g *Graph) {
	walk := &g.walk
	t.nodes = dense.Zeroed(t.nodes, len(walk.preorder))
	nodes := t.nodes
	for i := range int32(len(nodes)) {
		nodes[i] = tarjanNode{semi: i, best: i, ancestor: -1}
	}
	for w := int32(len(nodes)) - 1; w > 0; w-- {
		n, parent := &nodes[w], walk.parent[w]
		for _, p := range g.Preds(walk.preorder[w]) {
			if v := walk.number[p]; v >= 0 {
				n.semi = min(n.semi, nodes[t.eval(v)].semi)
			}
		}
		n.sameSemi, nodes[n.semi].bucket, n.ancestor = nodes[n.semi].bucket, w, parent
		for v := nodes[parent].bucket; v != 0; v = nodes[v].sameSemi {
			nodes[v].idom = parent
			if u := t.eval(v); nodes[u].semi < nodes[v].semi {
				nodes[v].idom = u
			}
		}
		nodes[parent].bucket = 0
	}
	for w := 1; w < len(nodes); w++ {
		if n := &nodes[w]; n.idom != n.semi {
			n.idom = nodes[n.idom].idom
		}
	}
}

// eval returns the node with the least semi-dominator on the path up from v.
func (t *tarjan) eval(v int32) int32 {
	nodes := t.nodes
	for u := v; nodes[u].ancestor >= 0 && nodes[nodes[u].ancestor].ancestor >= 0; u = nodes[u].ancestor {
		t.path = append(t.path, u)
	}
	for len(t.path) > 0 {
		n := &nodes[dense.Pop(&t.path)]
		above := &nodes[n.ancestor]
		if nodes[above.best].semi < nodes[n.best].semi {
			n.best = above.best
		}
		n.ancestor = above.ancestor
	}
	return nodes[v].best
}

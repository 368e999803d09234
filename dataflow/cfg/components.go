package cfg

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Components finds strongly connected components, by Tarjan's algorithm.
type Components struct {
	nodes   []componentNode
	visited int32
	open    []ir.Block
	stack   []frame
}

type componentNode struct {
	wanted      bool // in the subgraph, and not yet in a component
	number, low int32
}

// Of returns the components of the subgraph that the given blocks span. Each
// comes after all that it has an edge to. The result is the caller's to keep.
func (c *Components) Of(g *Graph, blocks []ir.Block) [][]ir.Block {
	if len(c.nodes) < g.Len() {
		c.nodes = dense.Zeroed(c.nodes, g.Len())
	}
	for _, b := range blocks {
		c.nodes[b] = componentNode{wanted: true}
	}
	c.visited = 0
	var found [][]ir.Block
	members := make([]ir.Block, 0, len(blocks))
	for _, root := range blocks {
		if c.nodes[root].wanted {
			c.enter(g, root)
		}
		for len(c.stack) > 0 {
			if closed := c.step(g); len(closed) > 0 {
				members = append(members, closed...)
				found = append(found, slices.Clip(members[len(members)-len(closed):]))
			}
		}
	}
	return found
}

func (c *Components) enter(g *Graph, b ir.Block) {
	c.visited++
	c.nodes[b].number, c.nodes[b].low = c.visited, c.visited
	c.open, c.stack = append(c.open, b), append(c.stack, frame{b, int32(len(g.Succs(b)))})
}

// step follows one edge or leaves one block, and returns the component that
// this completes, if any.
func (c *Components) step(g *Graph) []ir.Block {
	top := &c.stack[len(c.stack)-1]
	b, n := top.block, &c.nodes[top.block]
	if top.left > 0 {
		s := g.Succs(b)[top.left-1]
		switch next := &c.nodes[s]; {
		case !next.wanted:
		case next.number == 0:
			c.enter(g, s) // and come back to this edge, for its low link
			return nil
		default:
			n.low = min(n.low, next.low)
		}
		top.left--
		return nil
	}
	dense.Pop(&c.stack)
	end := len(c.open)
	for n.low == n.number && n.wanted {
		c.nodes[dense.Pop(&c.open)].wanted = false
	}
	return c.open[len(c.open):end]
}

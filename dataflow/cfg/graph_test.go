package cfg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavec-dev/wavec/internal/ir"
)

// eachGraph builds seeded random graphs in one reused Graph.
func eachGraph(check func(g *Graph)) {
	r, g := rand.New(rand.NewPCG(1, 2)), new(Graph)
	for range 1500 {
		succs := make([][]int, 1+r.IntN(12))
		for b := range succs {
			for range min(r.IntN(6), 2) {
				succs[b] = append(succs[b], r.IntN(len(succs)))
			}
		}
		check(FromLists(g, len(succs), func(b int) []int { return succs[b] }))
	}
}

func eachPair(g *Graph, check func(a, b ir.Block)) {
	for a := range ir.Block(g.Len()) {
		for b := range ir.Block(g.Len()) {
			check(a, b)
		}
	}
}

// reach returns the blocks on paths from start that avoid one block.
func reach(g *Graph, start, avoid ir.Block) []ir.Block {
	if start == avoid {
		return nil
	}
	seen := []ir.Block{start}
	for i := 0; i < len(seen); i++ {
		for _, s := range g.Succs(seen[i]) {
			if s != avoid && !slices.Contains(seen, s) {
				seen = append(seen, s)
			}
		}
	}
	return seen
}

func TestDominatorsMatchTheirDefinition(t *testing.T) {
	eachGraph(func(g *Graph) {
		exits := func(from, avoid ir.Block) bool {
			return slices.ContainsFunc(reach(g, from, avoid), func(b ir.Block) bool { return len(g.Succs(b)) == 0 })
		}
		eachPair(g, func(a, b ir.Block) {
			if want := g.Reachable(b) && !slices.Contains(reach(g, 0, a), b); g.Dom().Dominates(a, b) != want {
				t.Fatalf("%v: %d dominates %d: want %v", g.succs, a, b, want)
			}
			if want := exits(b, ir.NoBlock) && !exits(b, a); g.PostDom().Dominates(a, b) != want {
				t.Fatalf("%v: %d post-dominates %d: want %v", g.succs, a, b, want)
			}
		})
	})
}

func TestHighestSkipsMostAncestors(t *testing.T) {
	const length = 300
	dom := FromLists(new(Graph), length, func(b ir.Block) []ir.Block { return []ir.Block{min(b+1, length-1)} }).Dom()
	for from := range ir.Block(length) {
		for top := range from + 1 {
			asked := 0
			got := dom.Highest(from, func(b ir.Block) bool { asked++; return b >= top })
			if got != top || asked > 50 {
				t.Fatalf("from %d: got %d after %d questions, want %d", from, got, asked, top)
			}
		}
	}
}

func TestLoopsMatchTheirDefinition(t *testing.T) {
	eachGraph(func(g *Graph) {
		loops := g.Loops()
		eachPair(g, func(h, b ir.Block) {
			want := g.Dom().Dominates(h, b) && slices.ContainsFunc(g.Preds(h), func(latch ir.Block) bool {
				return g.Dom().Dominates(h, latch) && (b == h || slices.Contains(reach(g, b, h), latch))
			})
			got := loops.IsHeader(h) && loops.Contains(loops.Of(h), b)
			if got != want || got && loops.Last(loops.Of(h)) < b {
				t.Fatalf("%v: the loop of %d holds %d: want %v", g.succs, h, b, want)
			}
		})
	})
}

func TestComponentsAreMutualReachabilityBottomUp(t *testing.T) {
	var c Components
	eachGraph(func(g *Graph) {
		index := make([]int, g.Len())
		for i, members := range c.Of(g, g.RPO()) {
			for _, b := range members {
				index[b] = i
			}
		}
		eachPair(g, func(a, b ir.Block) {
			if !g.Reachable(a) || !slices.Contains(reach(g, a, ir.NoBlock), b) {
				return
			}
			if back := slices.Contains(reach(g, b, ir.NoBlock), a); index[a] < index[b] || back != (index[a] == index[b]) {
				t.Fatalf("%v: %d and %d are in components %d and %d", g.succs, a, b, index[a], index[b])
			}
		})
	})
}

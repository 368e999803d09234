package cfg

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Loop identifies a natural loop. A loop is numbered after those around it,
// and those inside it follow it without a gap.
type Loop int32

// NoLoop stands for the whole function: it contains every block and loop.
const NoLoop Loop = 0

// Forest is the nest of natural loops.
type Forest struct {
	// Irreducible says that some cycle has several entries, and so is not
	// among the loops.
	Irreducible bool

	loops []loop
	of    []Loop

	// While building, a loop is known by its header.
	headers []header
	stack   []ir.Block
}

type loop struct {
	header, last ir.Block
	parent, end  Loop
	depth        int32
}

type header struct {
	around ir.Block // the header of the nearest other loop that holds this block
	outer  ir.Block // union-find: towards the outermost such header found so far
	size   Loop     // loops headed by or inside this block
	next   Loop     // the number for the next loop directly inside
}

// Loops returns the loop forest.
func (g *Graph) Loops() *Forest {
	if !g.hasForest {
		g.hasForest = true
		g.loops.find(g)
		g.loops.number(g)
	}
	return &g.loops
}

// Len returns a bound on the loops, which are numbered from 1.
func (ls *Forest) Len() int { return len(ls.loops) }

// Of returns the innermost loop that holds b.
func (ls *Forest) Of(b ir.Block) Loop { return ls.of[b] }

// Header returns the block through which l is entered.
func (ls *Forest) Header(l Loop) ir.Block { return ls.loops[l].header }

// Last returns the block of l with the highest number: in a structured
// function, the latch.
func (ls *Forest) Last(l Loop) ir.Block { return ls.loops[l].last }

// Parent returns the loop around l.
func (ls *Forest) Parent(l Loop) Loop { return ls.loops[l].parent }

// Depth returns how many loops hold b.
func (ls *Forest) Depth(b ir.Block) int { return int(ls.loops[ls.of[b]].depth) }

// IsHeader reports whether b heads a loop.
func (ls *Forest) IsHeader(b ir.Block) bool { return ls.Header(ls.of[b]) == b }

// Contains reports whether b lies in l, at any depth.
func (ls *Forest) Contains(l Loop, b ir.Block) bool {
	return l <= ls.of[b] && ls.of[b] < ls.loops[l].end
}

// Left returns the outermost loop that holds from but not to, or NoLoop.
func (ls *Forest) Left(from, to ir.Block) Loop {
	left := NoLoop
	for l := ls.of[from]; !ls.Contains(l, to); l = ls.Parent(l) {
		left = l
	}
	return left
}

// find walks back from each back edge, inner loops first, and skips over the
// loops that it has already found.
func (ls *Forest) find(g *Graph) {
	ls.Irreducible = false
	ls.headers = dense.Filled(ls.headers, g.Len(), header{around: ir.NoBlock, outer: ir.NoBlock})
	for _, h := range slices.Backward(g.RPO()) {
		for _, p := range g.Preds(h) {
			switch {
			case g.Rank(p) < g.Rank(h):
			case g.Dom().Dominates(h, p):
				ls.stack, ls.headers[h].size = append(ls.stack, p), 1
			default:
				ls.Irreducible = true
			}
		}
		for len(ls.stack) > 0 {
			if b := ls.outermost(dense.Pop(&ls.stack)); b != h && g.Reachable(b) {
				ls.headers[b].around, ls.headers[b].outer = h, h
				ls.headers[h].size += ls.headers[b].size
				ls.stack = append(ls.stack, g.Preds(b)...)
			}
		}
	}
}

func (ls *Forest) outermost(b ir.Block) ir.Block {
	root := b
	for ls.headers[root].outer != ir.NoBlock {
		root = ls.headers[root].outer
	}
	for b != root {
		b, ls.headers[b].outer = ls.headers[b].outer, root
	}
	return root
}

func (ls *Forest) number(g *Graph) {
	ls.of = dense.Zeroed(ls.of, g.Len())
	ls.loops = append(ls.loops[:0], loop{header: ir.NoBlock, end: 1})
	for _, b := range g.RPO() {
		h, next := &ls.headers[b], &ls.loops[NoLoop].end
		if h.around != ir.NoBlock {
			ls.of[b], next = ls.of[h.around], &ls.headers[h.around].next
		}
		if h.size > 0 {
			l, parent := *next, ls.of[b]
			*next += h.size
			for len(ls.loops) < int(l+h.size) {
				ls.loops = append(ls.loops, loop{})
			}
			ls.loops[l] = loop{header: b, parent: parent, end: l + h.size, depth: ls.loops[parent].depth + 1}
			ls.of[b], h.next = l, l+1
		}
		ls.loops[ls.of[b]].last = max(ls.Last(ls.of[b]), b)
	}
	for _, l := range slices.Backward(ls.loops) {
		ls.loops[l.parent].last = max(ls.Last(l.parent), l.last)
	}
}

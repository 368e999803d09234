package analysis

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// joins finds where lanes that parted at a branch meet again, in a structured
// function. Each way out of the branch carries a label forward, leaping over
// the blocks that it dominates; where two labels meet is a join. A label that
// leaves the loop before all have met makes the loop divergent, and its exits
// then part lanes as the branch did.
//
// Ordinary code takes a few steps for each block. Past a budget that is linear
// in the blocks, every join and loop is declared divergent.
type joins struct {
	g         *cfg.Graph
	blocks    []joinBlock
	divergent []bool // by loop
	exits     []int32
	links     []link
	prepared  bool
	budget    int

	ahead []ir.Block // labelled blocks not yet passed, in descending order
	found []ir.Block
}

type joinBlock struct {
	parent   ir.Block // its dominator, or the header of the loop that it follows
	frontier int32    // a list of the blocks that edges out of its subtree lead to
	label    ir.Block // Entry if it has none
	mixes    bool     // its phis are divergent
}

type link struct {
	block ir.Block
	next  int32 // zero ends a list
}

const stepsPerBlock = 64

func (j *joins) reset(g *cfg.Graph) {
	j.g, j.prepared, j.budget = g, false, stepsPerBlock*(g.Len()+1024)
	j.blocks, j.divergent = dense.Zeroed(j.blocks, g.Len()), dense.Zeroed(j.divergent, g.Loops().Len())
}

func (j *joins) prepare() {
	loops := j.g.Loops()
	j.prepared, j.links, j.exits = true, append(j.links[:0], link{}), dense.Zeroed(j.exits, loops.Len())
	for b := ir.Block(1); int(b) < len(j.blocks) && j.budget > 0; b++ {
		dominator := j.g.Dom().Parent(b)
		parent := dominator
		for l := loops.Of(dominator); !loops.Contains(l, b); l = loops.Parent(l) {
			if parent = loops.Header(l); len(j.g.Preds(b)) == 1 {
				j.prepend(&j.exits[l], b)
			}
		}
		j.blocks[b].parent = parent
		for _, x := range j.g.Preds(b) {
			for ; x < b && x != parent && j.links[j.blocks[x].frontier].block != b; x = j.blocks[x].parent {
				j.prepend(&j.blocks[x].frontier, b)
			}
		}
	}
}

func (j *joins) prepend(list *int32, b ir.Block) {
	j.links = append(j.links, link{b, *list})
	*list = int32(len(j.links) - 1)
	j.budget--
}

// diverge notes that lanes may part at the end of b, and returns the blocks
// whose phis this newly makes divergent.
func (j *joins) diverge(b ir.Block) []ir.Block {
	if j.found = j.found[:0]; j.prepared && j.budget <= 0 {
		return nil
	}
	if !j.prepared {
		j.prepare()
	}
	loops := j.g.Loops()
	l, escaped := loops.Of(b), false
	for _, s := range j.g.Succs(b) {
		escaped = j.reach(l, s, s) || escaped
	}
	for escaped = j.spread(l) || escaped; escaped && !j.divergent[l]; escaped = j.spread(l) || escaped {
		j.divergent[l], escaped = true, false
		exits := j.exits[l]
		for l = loops.Parent(l); exits != 0; exits = j.links[exits].next {
			exit := j.links[exits].block
			j.mix(exit)
			escaped = j.reach(l, exit, exit) || escaped
		}
	}
	if j.budget <= 0 {
		j.giveUp()
	}
	return j.found
}

// reach brings a label to b, and reports whether b lies outside l.
func (j *joins) reach(l cfg.Loop, b, label ir.Block) bool {
	j.budget--
	switch at := &j.blocks[b]; {
	case !j.g.Loops().Contains(l, b):
		return true
	case at.label == ir.Entry:
		at.label = label
		i, _ := slices.BinarySearchFunc(j.ahead, b, func(x, y ir.Block) int { return int(y - x) })
		j.ahead = slices.Insert(j.ahead, i, b)
		j.budget -= (len(j.ahead) - i) / stepsPerBlock
	case at.label != label:
		at.label = b
		j.mix(b)
	}
	return false
}

// spread moves the labels on until one is left, and reports whether any left l.
func (j *joins) spread(l cfg.Loop) (escaped bool) {
	for len(j.ahead) > 0 {
		at := &j.blocks[dense.Pop(&j.ahead)]
		if len(j.ahead) > 0 && j.budget > 0 {
			for i := at.frontier; i != 0; i = j.links[i].next {
				escaped = j.reach(l, j.links[i].block, at.label) || escaped
			}
		}
		at.label = ir.Entry
	}
	return escaped
}

func (j *joins) mix(b ir.Block) {
	if !j.blocks[b].mixes {
		j.blocks[b].mixes, j.found = true, append(j.found, b)
	}
}

func (j *joins) giveUp() {
	for b := range ir.Block(len(j.blocks)) {
		if !j.g.Loops().IsHeader(b) {
			j.mix(b)
		}
	}
	for l := 1; l < len(j.divergent); l++ {
		j.divergent[l] = true
	}
}

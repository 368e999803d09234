package shape

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

func (s *shaper) makeReducible() {
	s.simplifyBranches()
	for s.graph().Loops().Irreducible {
		s.dispatchEntries()
		s.simplifyBranches()
	}
}

// dispatchEntries gives a header to each outermost cycle with several entries.
func (s *shaper) dispatchEntries() {
	g := s.graph()
	var components cfg.Components
	cycleOf, cycles := make([]int, len(s.Blocks)), 0
	for regions := [][]ir.Block{g.RPO()}; len(regions) > 0; {
		for _, cycle := range components.Of(g, dense.Pop(&regions)) {
			if len(cycle) == 1 {
				continue
			}
			cycles++
			for _, b := range cycle {
				cycleOf[b] = cycles
			}
			outside := func(b ir.Block) bool { return cycleOf[b] != cycles }
			entries := slices.DeleteFunc(slices.Clone(cycle), func(b ir.Block) bool {
				return !slices.ContainsFunc(g.Preds(b), outside)
			})
			if len(entries) > 1 {
				s.dispatch(g, entries, outside)
			} else {
				regions = append(regions, slices.DeleteFunc(cycle, func(b ir.Block) bool { return b == entries[0] }))
			}
		}
	}
}

// dispatch leads the edges to a cycle's entries, natural back edges aside,
// through one header that switches on where each was going. A block that
// dominated another still does, so only the entries' phis need to change.
func (s *shaper) dispatch(g *cfg.Graph, entries []ir.Block, outside func(ir.Block) bool) {
	slices.Sort(entries)
	var preds []ir.Block // two for each entry: from outside, and from inside
	var numbers []ir.Value
	for i, entry := range entries {
		edges, _ := loopEdges(g, entry)
		inner := slices.DeleteFunc(slices.Clone(edges), outside)
		outer := slices.DeleteFunc(edges, func(b ir.Block) bool { return !outside(b) })
		number := s.Const(ir.I32, uint64(i))
		preds, numbers = append(preds, s.gather(outer, entry), s.gather(inner, entry)), append(numbers, number, number)
	}
	header := s.newBlock(entries[0])
	cases := []ir.Value{header.Phi(ir.I32, numbers, preds)}
	for i, entry := range entries {
		if i > 0 {
			cases = append(cases, numbers[2*i])
		}
		pair := preds[2*i : 2*i+2]
		s.retarget(pair[0], entry, header.Block)
		s.retarget(pair[1], entry, header.Block)
		s.movePhiEdges(entry, header.Block, pair, func(phi ir.Value, values []ir.Value, from []ir.Block) ir.Value {
			all := slices.Repeat([]ir.Value{s.Poison(s.Type(phi))}, len(preds))
			for j, p := range from {
				all[2*i+slices.Index(pair, p)] = values[j]
			}
			return header.Phi(s.Type(phi), all, preds)
		})
	}
	s.SetTargets(header.Emit(ir.Inst{Op: ir.OpSwitch}, cases...), entries...)
}

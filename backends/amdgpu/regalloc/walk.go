package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// walker is the state of the forward walk. A value that is alive is in one
// register or none. One that is ever spilled is stored after each of its
// definitions, so giving up a register never takes code.
type walker struct {
	holder   [maxRegs]mir.Reg
	occupied regSet
	current  int32 // block
	now      int32 // the first point whose uses are still to come
	// placements holds the state at the start and end of each block.
	placements []placement
	spills     int
	candidates []candidate
	arranger
	horizon
}

type placement struct {
	value mir.Reg
	reg   reg
}

// candidate is a value with the distance to its next use.
type candidate struct {
	value    mir.Reg
	distance int32
}

func (a *Allocator) assign(v mir.Reg, r reg) {
	a.values[v].reg, a.holder[uint8(r)] = r, v
	a.occupied.put(r)
	a.touched.put(r)
}

func (a *Allocator) release(v mir.Reg) {
	if r := a.values[v].reg; r != nowhere {
		a.values[v].reg, a.holder[uint8(r)] = nowhere, mir.NoReg
		a.occupied.remove(r)
	}
}

func (a *Allocator) evict(v mir.Reg) {
	a.release(v)
	if value := &a.values[v]; !value.is(isConstant | isSpilled) {
		value.flags |= isSpilled
		a.spills++
	}
}

func (a *Allocator) homeOf(s int32) reg { return a.strands[a.find(s)].home }

func (a *Allocator) free() regSet { return a.allowed.without(a.occupied) }

func (a *Allocator) walk() error {
	a.holder, a.occupied, a.hasUses = [maxRegs]mir.Reg{}, regSet{}, false
	a.placements = dense.Emptied(a.placements, len(a.found)*3/2)
	reset(&a.steps)
	for i := range a.blocks {
		b := &a.blocks[i]
		a.current, a.now = int32(i), b.start
		a.enter(b)
		if a.isJoin(a.current) {
			b.entry = a.record()
		}
		insts := a.instsOf(b)
		for j := range insts {
			if err := a.place(&insts[j]); err != nil {
				return err
			}
		}
		switch preds := a.f.Blocks[i].Preds; {
		case len(insts) == 0 && a.isJoin(a.current):
			b.exit = b.entry
		case len(insts) == 0 && len(preds) == 1 && !a.hasExiles:
			b.exit = a.blocks[preds[0]].exit // values that died on the way do no harm
		default:
			b.exit = a.record()
		}
	}
	a.clear()
	return nil
}

// isJoin reports whether an edge into block b may need moves.
func (a *Allocator) isJoin(b int32) bool {
	block := &a.blocks[b]
	return len(a.f.Blocks[b].Preds) > 1 || block.phis.to > block.phis.from || block.latch >= 0
}

func (a *Allocator) record() span {
	from := int32(len(a.placements))
	for r := range a.occupied.all {
		a.placements = append(dense.Roomy(a.placements), placement{a.holder[r], r})
	}
	return span{from, int32(len(a.placements))}
}

func (a *Allocator) recorded(s span) []placement { return a.placements[s.from:s.to] }

func (a *Allocator) clear() {
	for r := range a.occupied.all {
		a.release(a.holder[r])
	}
}

func (a *Allocator) restore(s span) {
	a.clear()
	for _, p := range a.recorded(s) {
		a.assign(p.value, p.reg)
	}
}

// isBareEdge reports whether block b is an edge of a branch, with no code yet.
func (a *Allocator) isBareEdge(b int32) bool {
	source := &a.f.Blocks[b]
	return len(source.Insts) == 1 && len(source.Preds) == 1 && len(source.Succs) == 1 &&
		len(a.f.Blocks[source.Preds[0]].Succs) == 2 && len(a.phisOf(&a.blocks[b])) == 0
}

// leadingEdge returns the edge whose state the current block takes over: the
// one where moves would cost most. It returns -1 if there is none.
func (a *Allocator) leadingEdge() int {
	best := -1
	for edge, p := range a.f.Blocks[a.current].Preds {
		if p >= a.current {
			continue
		}
		if best = edge; a.isBareEdge(p) || len(a.f.Blocks[p].Succs) > 1 {
			break
		}
	}
	return best
}

// enter decides where values are at the start of the current block.
func (a *Allocator) enter(b *block) {
	preds, edge := a.f.Blocks[a.current].Preds, a.leadingEdge()
	phis := a.phisOf(b)
	if edge < 0 {
		a.clear()
	} else {
		if preds[edge] != a.current-1 {
			a.restore(a.blocks[preds[edge]].exit)
		}
		for i := range phis {
			phis[i].reg = a.values[a.argument(&phis[i], edge)].reg
		}
	}
	liveIn := a.liveIn.Of(int(a.current))
	var kept regSet
	for _, v := range liveIn {
		if r := a.values[v].reg; r != nowhere {
			kept.put(r)
		}
	}
	if a.spills > 0 && len(preds) > 1 {
		kept = a.keptByAll(kept, preds)
	}
	for r := range a.occupied.without(kept).all {
		a.release(a.holder[r])
	}
	a.admit(liveIn, phis)
	if b.latch >= 0 {
		a.prepareLoop(b, liveIn)
	}
	for i := range phis {
		phis[i].reg = a.values[phis[i].dst].reg
	}
}

// keptByAll drops the values that some forward edge would have to load.
func (a *Allocator) keptByAll(kept regSet, preds []int32) regSet {
	for _, p := range preds {
		if p >= a.current {
			continue
		}
		var resident regSet
		for _, at := range a.recorded(a.blocks[p].exit) {
			if r := a.values[at.value].reg; r != nowhere {
				resident.put(r)
			}
		}
		for r := range kept.without(resident).all {
			if v := &a.values[a.holder[r]]; v.is(isConstant) || v.is(isSpilled) && v.firstBlock <= p {
				kept.remove(r)
			}
		}
	}
	return kept
}

// admit finds registers for the phis, and for the values that the leading
// edge never defined. Those whose homes are free go first.
func (a *Allocator) admit(liveIn []mir.Reg, phis []phi) {
	if a.occupied.count() == len(liveIn) {
		liveIn = nil
	}
	for _, anywhere := range [...]bool{false, true} {
		for _, v := range liveIn {
			if value := &a.values[v]; value.reg == nowhere && !value.is(isSpilled|isConstant) {
				a.admitValue(v, nowhere, anywhere)
			}
		}
		for _, p := range phis {
			if value := &a.values[p.dst]; p.alive && value.reg == nowhere && !value.is(isSpilled) {
				a.admitValue(p.dst, p.reg, anywhere)
			}
		}
	}
}

func (a *Allocator) admitValue(v mir.Reg, preferred reg, anywhere bool) {
	if home := a.homeOf(int32(v)); home != nowhere && !a.occupied.has(home) {
		a.assign(v, home)
		return
	}
	if !anywhere {
		return
	}
	free := a.free()
	if preferred == nowhere || !free.has(preferred) {
		preferred = free.first()
	}
	if preferred == nowhere {
		victim := a.farthest(a.allowed)
		if victim.value == mir.NoReg || victim.distance <= a.distance(v) {
			a.evict(v)
			return
		}
		preferred = a.values[victim.value].reg
		a.evict(victim.value)
	}
	a.assign(v, preferred)
	a.rehome(int32(v), preferred)
}

// prepareLoop keeps spill code out of the loop that b heads. It evicts what
// the loop has no use and no room for, and loads what it uses if there is room.
func (a *Allocator) prepareLoop(b *block, liveIn []mir.Reg) {
	excess := int(b.pressure) - a.allowed.count()
	if excess <= 0 && a.spills == 0 {
		return
	}
	reset(&a.candidates)
	for _, v := range liveIn {
		a.candidates = append(a.candidates, candidate{v, a.nextUse(v)})
		if a.values[v].reg == nowhere {
			excess--
		}
	}
	slices.SortStableFunc(a.candidates, func(x, y candidate) int { return cmp.Compare(x.distance, y.distance) })
	length := a.blocks[b.latch].end - b.start
	used, _ := slices.BinarySearchFunc(a.candidates, length+1, func(c candidate, d int32) int { return cmp.Compare(c.distance, d) })
	wanted := 0
	for _, c := range a.candidates[:used] {
		if a.values[c.value].reg == nowhere {
			wanted++
		}
	}
	for _, c := range slices.Backward(a.candidates[used:]) {
		if excess+wanted > 0 && a.values[c.value].reg != nowhere {
			a.evict(c.value)
			excess--
		}
	}
	for _, c := range a.candidates[:used] {
		if excess < 0 && a.values[c.value].reg == nowhere && a.free().first() != nowhere {
			a.admitValue(c.value, nowhere, true)
			excess++
		}
	}
}

// rehome moves the home of s's web, so that s is at r and its other values
// follow, unless that would leave behind values that are at home now.
func (a *Allocator) rehome(s int32, r reg) {
	if s = a.find(s); s == 0 {
		return
	}
	first, offset := a.leftmost(s)
	if !a.mayLive(first, r-offset) || a.isInhabited(first) {
		return
	}
	for s, r := first, r-offset; s != 0; s, r = a.strands[s].right, r+1 {
		a.strands[s].home = r
	}
}

// isInhabited reports whether any value of the web that starts with s is at home.
func (a *Allocator) isInhabited(s int32) bool {
	for ; s != 0; s = a.strands[s].right {
		if home := a.strands[s].home; home != nowhere && a.strandOf(a.holder[home]) == s {
			return true
		}
	}
	return false
}

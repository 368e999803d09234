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
	*code
	*mergeSets
	plan *planner
	live *liveness

	holder   [maxRegs]mir.Reg
	occupied regSet
	// placements holds the state at the start and end of each block.
	placements []placement
	candidates []candidate
	arranger   arranger
	nextUses
	mover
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

func (w *walker) assign(v mir.Reg, r reg) {
	w.values[v].reg, w.holder[bounded(r)] = r, v
	w.occupied.put(r)
	w.touched.put(r)
}

func (w *walker) release(v mir.Reg) {
	if r := w.values[v].reg; r != nowhere {
		w.values[v].reg, w.holder[bounded(r)] = nowhere, mir.NoReg
		w.occupied.remove(r)
	}
}

func (w *walker) evict(v mir.Reg) {
	w.release(v)
	w.spill(v)
}

func (w *walker) free() regSet { return w.allowed.without(w.occupied) }

func (w *walker) walk() error {
	w.holder, w.occupied, w.hasUses = [maxRegs]mir.Reg{}, regSet{}, false
	w.placements = dense.Emptied(w.placements, len(w.live.found)*3/2)
	reset(&w.steps)
	for i := range w.blocks {
		b := &w.blocks[i]
		w.current, w.now = int32(i), b.start
		w.enter(b)
		if w.isJoin(w.current) {
			b.entry = w.record()
		}
		insts := w.instsOf(b)
		for j := range insts {
			if err := w.place(&insts[j]); err != nil {
				return err
			}
		}
		switch preds := w.f.Blocks[i].Preds; {
		case len(insts) == 0 && w.isJoin(w.current):
			b.exit = b.entry
		case len(insts) == 0 && len(preds) == 1 && !w.live.hasMemoryResidents:
			b.exit = w.blocks[preds[0]].exit // values that died on the way do no harm
		default:
			b.exit = w.record()
		}
	}
	w.clear()
	return nil
}

// isJoin reports whether an edge into block b may need moves.
func (w *walker) isJoin(b int32) bool {
	block := &w.blocks[b]
	return len(w.f.Blocks[b].Preds) > 1 || block.phis.to > block.phis.from || block.latch >= 0
}

func (w *walker) record() span {
	from := int32(len(w.placements))
	for r := range w.occupied.all {
		w.placements = append(dense.Roomy(w.placements), placement{w.holder[r], r})
	}
	return span{from, int32(len(w.placements))}
}

func (w *walker) recorded(s span) []placement { return w.placements[s.from:s.to] }

func (w *walker) clear() {
	for r := range w.occupied.all {
		w.release(w.holder[r])
	}
}

func (w *walker) restore(s span) {
	w.clear()
	for _, p := range w.recorded(s) {
		w.assign(p.value, p.reg)
	}
}

// isBareEdge reports whether block b is an edge of a branch, with no code yet.
func (w *walker) isBareEdge(b int32) bool {
	source := &w.f.Blocks[b]
	return len(source.Insts) == 1 && len(source.Preds) == 1 && len(source.Succs) == 1 &&
		len(w.f.Blocks[source.Preds[0]].Succs) == 2 && len(w.phisOf(&w.blocks[b])) == 0
}

// leadingEdge returns the edge whose state the current block takes over: the
// one where moves would cost most. It returns -1 if there is none.
func (w *walker) leadingEdge() int {
	best := -1
	for edge, p := range w.f.Blocks[w.current].Preds {
		if p >= w.current {
			continue
		}
		if best = edge; w.isBareEdge(p) || len(w.f.Blocks[p].Succs) > 1 {
			break
		}
	}
	return best
}

// enter decides where values are at the start of the current block.
func (w *walker) enter(b *block) {
	preds, edge := w.f.Blocks[w.current].Preds, w.leadingEdge()
	phis := w.phisOf(b)
	if edge < 0 {
		w.clear()
	} else {
		if preds[edge] != w.current-1 {
			w.restore(w.blocks[preds[edge]].exit)
		}
		for i := range phis {
			phis[i].reg = w.values[w.argument(&phis[i], edge)].reg
		}
	}
	liveIn := w.live.liveIn.Of(int(w.current))
	var kept regSet
	for _, v := range liveIn {
		if r := w.values[v].reg; r != nowhere {
			kept.put(r)
		}
	}
	if w.spills > 0 && len(preds) > 1 {
		kept = w.keptByAll(kept, preds)
	}
	for r := range w.occupied.without(kept).all {
		w.release(w.holder[r])
	}
	w.admit(liveIn, phis)
	if b.latch >= 0 {
		w.prepareLoop(b, liveIn)
	}
	for i := range phis {
		phis[i].reg = w.values[phis[i].dst].reg
	}
}

// keptByAll drops the values that some forward edge would have to load.
func (w *walker) keptByAll(kept regSet, preds []int32) regSet {
	for _, p := range preds {
		if p >= w.current {
			continue
		}
		var resident regSet
		for _, at := range w.recorded(w.blocks[p].exit) {
			if r := w.values[at.value].reg; r != nowhere {
				resident.put(r)
			}
		}
		for r := range kept.without(resident).all {
			if v := &w.values[w.holder[r]]; v.is(isConstant) || v.is(isSpilled) && v.firstBlock <= p {
				kept.remove(r)
			}
		}
	}
	return kept
}

// admit finds registers for the phis, and for the values that the leading
// edge never defined. Those whose planned registers are free go first.
func (w *walker) admit(liveIn []mir.Reg, phis []phi) {
	if w.occupied.count() == len(liveIn) {
		liveIn = nil
	}
	for _, anywhere := range [...]bool{false, true} {
		for _, v := range liveIn {
			if value := &w.values[v]; value.reg == nowhere && !value.is(isSpilled|isConstant) {
				w.admitValue(v, nowhere, anywhere)
			}
		}
		for _, p := range phis {
			if value := &w.values[p.dst]; p.alive && value.reg == nowhere && !value.is(isSpilled) {
				w.admitValue(p.dst, p.reg, anywhere)
			}
		}
	}
}

func (w *walker) admitValue(v mir.Reg, preferred reg, anywhere bool) {
	if planned := w.plannedReg(int32(v)); planned != nowhere && !w.occupied.has(planned) {
		w.assign(v, planned)
		return
	}
	if !anywhere {
		return
	}
	free := w.free()
	if preferred == nowhere || !free.has(preferred) {
		preferred = free.first()
	}
	if preferred == nowhere {
		victim := w.farthest(w.allowed)
		if victim.value == mir.NoReg || victim.distance <= w.distance(v) {
			w.evict(v)
			return
		}
		preferred = w.values[victim.value].reg
		w.evict(victim.value)
	}
	w.assign(v, preferred)
	w.replan(int32(v), preferred)
}

// prepareLoop keeps spill code out of the loop that b heads. It evicts what
// the loop has no use and no room for, and loads what it uses if there is room.
func (w *walker) prepareLoop(b *block, liveIn []mir.Reg) {
	excess := int(b.pressure) - w.allowed.count()
	if excess <= 0 && w.spills == 0 {
		return
	}
	reset(&w.candidates)
	for _, v := range liveIn {
		w.candidates = append(w.candidates, candidate{v, w.nextUse(v)})
		if w.values[v].reg == nowhere {
			excess--
		}
	}
	slices.SortStableFunc(w.candidates, func(x, y candidate) int { return cmp.Compare(x.distance, y.distance) })
	length := w.blocks[b.latch].end - b.start
	used, _ := slices.BinarySearchFunc(w.candidates, length+1, func(c candidate, d int32) int { return cmp.Compare(c.distance, d) })
	wanted := 0
	for _, c := range w.candidates[:used] {
		if w.values[c.value].reg == nowhere {
			wanted++
		}
	}
	for _, c := range slices.Backward(w.candidates[used:]) {
		if excess+wanted > 0 && w.values[c.value].reg != nowhere {
			w.evict(c.value)
			excess--
		}
	}
	for _, c := range w.candidates[:used] {
		if excess < 0 && w.values[c.value].reg == nowhere && w.free().first() != nowhere {
			w.admitValue(c.value, nowhere, true)
			excess++
		}
	}
}

// replan moves the plan for s's merge set so that s is at r, unless some value of
// the set is in its planned register now.
func (w *walker) replan(s int32, r reg) {
	if s = w.find(s); s == 0 {
		return
	}
	first, offset := w.leftmost(s)
	if !w.mayStartAt(first, r-offset) || w.isInUse(first) {
		return
	}
	for s, r := first, r-offset; s != 0; s, r = w.bundles[s].right, r+1 {
		w.bundles[s].planned = r
	}
}

// isInUse reports whether any value of the merge set that starts with s is in its planned register.
func (w *walker) isInUse(s int32) bool {
	for ; s != 0; s = w.bundles[s].right {
		if planned := w.bundles[s].planned; planned != nowhere && w.bundleOf(w.holder[planned]) == s {
			return true
		}
	}
	return false
}

// storeSpilled adds a store after each definition of a spilled value.
func (w *walker) storeSpilled() {
	if w.spills == 0 {
		return
	}
	for b := range int32(len(w.blocks)) {
		w.position = position{b, 0, afterDef}
		for _, p := range w.phisOf(&w.blocks[b]) {
			if p.reg != nowhere && w.values[p.dst].is(isSpilled) {
				w.add(step{kind: store, reg: p.reg, value: p.dst})
			}
		}
		for _, in := range w.instsOf(&w.blocks[b]) {
			w.position.index = in.index + 1
			for _, o := range w.defsOf(&in) {
				for i, m := range w.membersOf(&o) {
					if w.values[m.value].is(isSpilled) && !m.dies && !in.is(isUndef) {
						w.add(step{kind: store, reg: o.at + reg(i), value: m.value})
					}
				}
			}
		}
	}
}

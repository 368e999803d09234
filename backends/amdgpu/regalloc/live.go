package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
)

// liveness holds where values are alive.
//
// The per-wave graph has paths that skip a definition and still reach a use,
// with no lane enabled. So a live range starts no earlier than the block that
// defines the value, or the header of a loop that the value outlives.
type liveness struct {
	*code
	sets               *mergeSets
	liveIn             dense.Lists[mir.Reg]
	found              []liveAt
	liveRoom           int // lowers the limit on found, for tests
	hasMemoryResidents bool
	open               []mir.Reg // values with a segment whose start is not known yet
	clauseEnd          int32     // the point up to which the sources of the instruction in hand should last
	alive              int32
}

type liveAt struct {
	block int32
	value mir.Reg
}

// If the live-in lists would take this many times their room, most values will be
// spilled in any case. Then less time is spent on keeping some in registers.
const overflowFactor = 4

// findLiveIns lists the values alive at the start of each block. It walks
// back from each value's uses, so it costs no more than the lists are long.
func (lv *liveness) findLiveIns() {
	lv.findLoops()
	for i := range lv.blocks {
		phis := lv.phisOf(&lv.blocks[i])
		for j := range phis {
			for edge, p := range lv.f.Blocks[i].Preds {
				lv.noteUse(lv.argument(&phis[j], edge), p)
			}
		}
	}
	lv.found = dense.Emptied(lv.found, len(lv.values))
	lv.spills, lv.hasMemoryResidents = 0, false
	room := cmp.Or(lv.liveRoom, 1<<16+int(lv.limit)*len(lv.blocks))
	globals, need := lv.globals(room)
	if need > overflowFactor*room {
		room /= overflowFactor
	}
	for _, key := range globals {
		if r := mir.Reg(key); len(lv.found) < room {
			lv.followBack(r)
		} else {
			lv.keepInMemory(r)
		}
	}
	lv.liveIn.Reset(len(lv.blocks))
	for _, at := range lv.found {
		lv.liveIn.Count(int(at.block))
	}
	lv.liveIn.Allocate()
	for _, at := range lv.found {
		lv.liveIn.Add(int(at.block), at.value)
	}
}

// globals returns the values that are live across blocks, each in the low half of
// a sort key, and a bound on the entries that their live-in lists need. If that
// exceeds room, they are sorted by the length of their live ranges.
func (lv *liveness) globals(room int) (keys []uint64, need int) {
	reset(&lv.queue)
	for r := range lv.values {
		if v := &lv.values[r]; v.mentions != 0 && v.is(isDefined) {
			first, last := lv.extent(v)
			need += int(last - first + 1)
			lv.queue = append(lv.queue, uint64(v.lastBlock-v.firstBlock+1)<<32|uint64(r))
		}
	}
	if need > room {
		slices.Sort(lv.queue)
	}
	return lv.queue, need
}

// keepInMemory keeps r in memory between blocks. That is for functions whose average
// block has more live values than registers, where the lists would grow with
// the square of the size.
func (lv *liveness) keepInMemory(r mir.Reg) {
	lv.values[r].flags |= isMemoryResident
	lv.hasMemoryResidents = true
	lv.spill(r)
}

func (lv *liveness) followBack(r mir.Reg) {
	v := &lv.values[r]
	earliest := v.firstBlock + 1
	for l := lv.blocks[v.firstBlock].loop; l >= 0 && (lv.blocks[l].latch < v.lastBlock || v.is(usedFirst)); l = lv.blocks[l].outer {
		earliest = l
	}
	v.firstBlock = min(v.firstBlock, earliest)
	reach := func(b int32) {
		if b >= earliest && lv.blocks[b].stamp != int32(r) {
			lv.blocks[b].stamp = int32(r)
			lv.found = append(dense.Roomy(lv.found), liveAt{b, r})
			lv.work = append(lv.work, b)
		}
	}
	lv.blocks[v.defBlock].defines = r
	for m := v.mentions; m != 0; m = lv.mentions[m].next {
		if mention := lv.mentions[m]; mention.defines {
			lv.blocks[mention.block].defines = r
		} else {
			reach(mention.block)
		}
	}
	for len(lv.work) > 0 {
		for _, p := range lv.f.Blocks[dense.Pop(&lv.work)].Preds {
			if lv.blocks[p].defines != r {
				reach(p)
			}
		}
	}
}

// findSegments goes backwards through the code, marks last uses, and gives
// each value's bundle the ranges of points at which it is alive.
func (lv *liveness) findSegments() {
	lv.sets.reset(lv.code)
	lv.peak = 0
	for i := int32(len(lv.blocks)) - 1; i >= 0; i-- {
		b := &lv.blocks[i]
		lv.current = i
		lv.openLiveOuts(i)
		b.pressure = max(b.pressure, lv.alive)
		insts := lv.instsOf(b)
		for j := len(insts) - 1; j >= 0; j-- {
			lv.followClause(insts[j:])
			lv.stepBack(&insts[j])
			b.pressure = max(b.pressure, lv.alive)
		}
		phis := lv.phisOf(b)
		for j := range phis {
			v := &lv.values[phis[j].dst]
			phis[j].alive = v.stamp >= 0 || v.is(isMemoryResident)
		}
		for _, r := range lv.open {
			if lv.values[r].stamp >= 0 {
				lv.closeSegment(r, b.start)
			}
		}
		lv.peak = max(lv.peak, b.pressure)
		header := b.loop
		if header == i {
			header = b.outer
		}
		if header >= 0 {
			lv.blocks[header].pressure = max(lv.blocks[header].pressure, b.pressure)
		}
	}
}

// followClause keeps the address of a load in a loop from the results of the next few.
// A run of loads may be replayed as one, and would otherwise need an s_nop to part it.
func (lv *liveness) followClause(insts []inst) {
	const longest = 4
	lv.clauseEnd = 0
	for i := 0; i < min(len(insts), longest) && insts[i].is(mayReplay) && insts[i].index == insts[0].index+int32(i); i++ {
		lv.clauseEnd = insts[i].readPoint()
	}
}

func (lv *liveness) openLiveOuts(b int32) {
	reset(&lv.open)
	end := lv.blocks[b].end
	for _, s := range lv.f.Blocks[b].Succs {
		for _, r := range lv.liveIn.Of(int(s)) {
			if lv.values[r].firstBlock <= b {
				lv.openSegment(r, end)
			}
		}
		lv.forArguments(b, s, func(_ *phi, r mir.Reg) { lv.openSegment(r, end) })
	}
}

// openSegment notes that r is alive up to a point. Its stamp holds that point.
func (lv *liveness) openSegment(r mir.Reg, to int32) {
	if v := &lv.values[r]; v.stamp < 0 {
		lv.open = append(lv.open, r)
		lv.alive++
		v.stamp = to
	} else {
		v.stamp = max(v.stamp, to)
	}
}

func (lv *liveness) closeSegment(r mir.Reg, from int32) {
	v := &lv.values[r]
	// A value that leaves a deep nest would have a hole at each level's latch.
	const deepNest, shortHole = 8, 16
	to := v.stamp
	if lv.f.Blocks[lv.current].Depth > deepNest && lv.sets.bundles[r].head != 0 && v.first-to <= shortHole {
		to = max(to, v.first-1)
	}
	lv.sets.prependSegment(int32(r), r, from, to)
	if lv.f.Blocks[lv.current].Depth > 0 {
		lv.sets.bundles[r].inLoop = true
	}
	v.first, v.last, v.stamp = from, max(v.last, v.stamp), -1
	lv.alive--
}

func (lv *liveness) stepBack(in *inst) {
	defs, uses := lv.defsOf(in), lv.usesOf(in)
	for i := range defs {
		lv.stepBackOverDef(in, &defs[i])
	}
	for i := range uses {
		members := lv.membersOf(&uses[i])
		for j := range members {
			members[j].dies = lv.values[members[j].value].stamp < 0
		}
	}
	for i := range uses {
		to := max(in.readPoint(), lv.clauseEnd)
		if uses[i].is(isPinned) {
			to = in.point
		}
		for _, m := range lv.membersOf(&uses[i]) {
			if m.value != mir.NoReg {
				lv.openSegment(m.value, to)
			}
		}
	}
}

func (lv *liveness) stepBackOverDef(in *inst, o *operand) {
	members, used := lv.membersOf(o), false
	for j := range members {
		v := &lv.values[members[j].value]
		if v.is(isMemoryResident) && v.stamp < 0 {
			lv.openSegment(members[j].value, lv.blocks[lv.current].end)
		}
		members[j].dies = v.stamp < 0
		used = used || !members[j].dies
	}
	if !used && o.is(mayBeNull) {
		o.flags |= isUnused
		return
	}
	from := in.writePoint()
	if o.is(isPinned) {
		from = in.after()
	} else if o.is(isEarly) && o.tie < 0 {
		from = in.readPoint()
	}
	for _, m := range members {
		if m.value != mir.NoReg && (!m.dies || !o.is(isPinned)) {
			lv.openSegment(m.value, in.after())
			lv.closeSegment(m.value, from)
		}
	}
}

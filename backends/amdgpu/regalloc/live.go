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
// with no lane enabled. So a value counts as alive only from its floor on: the
// block that defines it, or the header of a loop that it outlives.
type liveness struct {
	mentions  []mention
	liveIn    dense.Lists[mir.Reg]
	found     []liveAt
	liveRoom  int // lowers the limit on found, for tests
	hasExiles bool
	work      []int32
	open      []mir.Reg // values with a segment whose start is not known yet
	alive     int32
	peak      int32 // the most values alive at once
	// demand adds to that what an instruction's copies could take.
	demand int32
}

// mention is a block that defines a value, or uses what came into it.
type mention struct {
	block, next int32
	defines     bool
}

type liveAt struct {
	block int32
	value mir.Reg
}

func (a *Allocator) noteUse(r mir.Reg, b int32) {
	v := &a.values[r]
	if r == mir.NoReg || v.defBlock == b {
		return
	}
	if v.firstBlock < 0 {
		v.firstBlock = b
		v.flags |= usedFirst
	}
	v.lastBlock = max(v.lastBlock, b)
	if v.mentions == 0 || a.mentions[v.mentions].block != b {
		a.mentions = append(dense.Roomy(a.mentions), mention{block: b, next: v.mentions})
		v.mentions = int32(len(a.mentions) - 1)
	}
}

func (a *Allocator) noteDef(r mir.Reg) {
	v, b := &a.values[r], a.current
	if r == mir.NoReg || v.defBlock == b {
		return
	}
	if v.firstBlock < 0 {
		v.firstBlock = b
	}
	if v.defBlock >= 0 {
		a.mentions = append(dense.Roomy(a.mentions), mention{block: v.defBlock, next: v.mentions, defines: true})
		v.mentions = int32(len(a.mentions) - 1)
	}
	v.defBlock, v.lastBlock = b, b
	v.flags |= isDefined
}

// findLoops takes a loop to be the blocks from a back edge's target to its source.
func (a *Allocator) findLoops() {
	for i := range a.blocks {
		b := &a.blocks[i]
		b.latch = -1
		for edge, p := range a.f.Blocks[i].Preds {
			a.noteEdge(p, int32(i), edge)
			if p >= int32(i) {
				b.latch = max(b.latch, p)
			}
		}
	}
	loop := int32(-1)
	for i := range int32(len(a.blocks)) {
		for loop >= 0 && a.blocks[loop].latch < i {
			loop = a.blocks[loop].outer
		}
		b := &a.blocks[i]
		if b.latch >= 0 {
			for l := loop; l >= 0 && a.blocks[l].latch < b.latch; l = a.blocks[l].outer {
				a.blocks[l].latch = b.latch
			}
			b.outer, loop = loop, i
		}
		if b.loop, b.outermost = loop, i; loop >= 0 && (loop != i || b.outer >= 0) {
			b.outermost = a.blocks[i-1].outermost
		}
	}
}

func (a *Allocator) noteEdge(from, to int32, edge int) {
	succs, edges := a.f.Blocks[from].Succs, &a.blocks[from].edges
	if succs[0] != to {
		edges[1] = int32(edge)
	} else if edges[0] = int32(edge); len(succs) > 1 && succs[1] == to {
		edges[1] = int32(slices.Index(a.f.Blocks[to].Preds, from))
	}
}

// Values that need so many times the room will mostly be in memory whatever is
// done. Then time is not spent on keeping every register full of them.
const hopeless = 4

// findLiveIns lists the values alive at the start of each block. It walks
// back from each value's uses, so it costs no more than the lists are long.
func (a *Allocator) findLiveIns() {
	a.findLoops()
	for i := range a.blocks {
		phis := a.phisOf(&a.blocks[i])
		for j := range phis {
			for edge, p := range a.f.Blocks[i].Preds {
				a.noteUse(a.argument(&phis[j], edge), p)
			}
		}
	}
	reset(&a.found)
	a.spills, a.hasExiles = 0, false
	room := cmp.Or(a.liveRoom, 1<<16+int(a.limit)*len(a.blocks))
	travellers, need := a.travellers(room)
	if need > hopeless*room {
		room /= hopeless
	}
	for _, key := range travellers {
		if r := mir.Reg(key); len(a.found) < room {
			a.followBack(r)
		} else {
			a.exile(r)
		}
	}
	a.liveIn.Reset(len(a.blocks))
	for _, at := range a.found {
		a.liveIn.Count(int(at.block))
	}
	a.liveIn.Allocate()
	for _, at := range a.found {
		a.liveIn.Add(int(at.block), at.value)
	}
}

// travellers returns the values that are alive between blocks, each in the
// low half of a number, and the most room that they need. If that is more than
// there is, the longest come last.
func (a *Allocator) travellers(room int) (keys []uint64, need int) {
	reset(&a.queue)
	for r := range a.values {
		if v := &a.values[r]; v.mentions != 0 && v.is(isDefined) {
			first, last := a.extent(v)
			need += int(last - first + 1)
			a.queue = append(a.queue, uint64(v.lastBlock-v.firstBlock+1)<<32|uint64(r))
		}
	}
	if need > room {
		slices.Sort(a.queue)
	}
	return a.queue, need
}

// extent returns two blocks that enclose a value's life.
func (a *Allocator) extent(v *value) (first, last int32) {
	return a.blocks[v.firstBlock].outermost, max(v.lastBlock, a.blocks[a.blocks[v.lastBlock].outermost].latch)
}

// exile keeps r in memory between blocks. That is for functions whose average
// block has more live values than registers, where the lists would grow with
// the square of the size.
func (a *Allocator) exile(r mir.Reg) {
	a.values[r].flags |= isExiled
	a.hasExiles = true
	a.evict(r)
}

func (a *Allocator) followBack(r mir.Reg) {
	v := &a.values[r]
	floor := v.firstBlock + 1
	for l := a.blocks[v.firstBlock].loop; l >= 0 && (a.blocks[l].latch < v.lastBlock || v.is(usedFirst)); l = a.blocks[l].outer {
		floor = l
	}
	v.firstBlock = min(v.firstBlock, floor)
	reach := func(b int32) {
		if b >= floor && a.blocks[b].stamp != int32(r) {
			a.blocks[b].stamp = int32(r)
			a.found = append(dense.Roomy(a.found), liveAt{b, r})
			a.work = append(a.work, b)
		}
	}
	a.blocks[v.defBlock].defines = r
	for m := v.mentions; m != 0; m = a.mentions[m].next {
		if mention := a.mentions[m]; mention.defines {
			a.blocks[mention.block].defines = r
		} else {
			reach(mention.block)
		}
	}
	for len(a.work) > 0 {
		for _, p := range a.f.Blocks[dense.Pop(&a.work)].Preds {
			if a.blocks[p].defines != r {
				reach(p)
			}
		}
	}
}

// findSegments goes backwards through the code, marks last uses, and gives
// each value's strand the ranges of points at which it is alive.
func (a *Allocator) findSegments() {
	a.resetWebs()
	a.peak, a.demand = 0, 0
	for i := int32(len(a.blocks)) - 1; i >= 0; i-- {
		b := &a.blocks[i]
		a.current = i
		a.openLiveOuts(i)
		b.pressure = max(b.pressure, a.alive)
		insts := a.instsOf(b)
		for j := len(insts) - 1; j >= 0; j-- {
			a.stepBack(&insts[j])
			b.pressure = max(b.pressure, a.alive)
			a.noteDemand(&insts[j])
		}
		phis := a.phisOf(b)
		for j := range phis {
			v := &a.values[phis[j].dst]
			phis[j].alive = v.stamp >= 0 || v.is(isExiled)
		}
		for _, r := range a.open {
			if a.values[r].stamp >= 0 {
				a.closeSegment(r, b.start)
			}
		}
		a.peak, a.demand = max(a.peak, b.pressure), max(a.demand, b.pressure)
		header := b.loop
		if header == i {
			header = b.outer
		}
		if header >= 0 {
			a.blocks[header].pressure = max(a.blocks[header].pressure, b.pressure)
		}
	}
}

func (a *Allocator) noteDemand(in *inst) {
	demand := a.alive
	if in.clobbers != 0 {
		demand += int32(a.clobbers[in.clobbers].count())
	}
	for _, o := range a.operandsOf(in) {
		if o.n > 1 || o.flags != 0 || o.tie >= 0 {
			demand += int32(o.n)
		}
	}
	a.demand = max(a.demand, demand)
}

func (a *Allocator) openLiveOuts(b int32) {
	reset(&a.open)
	end := a.blocks[b].end
	for _, s := range a.f.Blocks[b].Succs {
		for _, r := range a.liveIn.Of(int(s)) {
			if a.values[r].firstBlock <= b {
				a.openSegment(r, end)
			}
		}
		a.forArguments(b, s, func(_ *phi, r mir.Reg) { a.openSegment(r, end) })
	}
}

// forArguments calls visit with the values that the phis of s take from b.
func (a *Allocator) forArguments(b, s int32, visit func(p *phi, r mir.Reg)) {
	phis := a.phisOf(&a.blocks[s])
	if len(phis) == 0 {
		return
	}
	for side, succ := range a.f.Blocks[b].Succs {
		for j := 0; succ == s && j < len(phis); j++ {
			if r := a.argument(&phis[j], int(a.blocks[b].edges[side])); r != mir.NoReg {
				visit(&phis[j], r)
			}
		}
	}
}

// openSegment notes that r is alive up to a point. Its stamp holds that point.
func (a *Allocator) openSegment(r mir.Reg, to int32) {
	if v := &a.values[r]; v.stamp < 0 {
		a.open = append(a.open, r)
		a.alive++
		v.stamp = to
	} else {
		v.stamp = max(v.stamp, to)
	}
}

func (a *Allocator) closeSegment(r mir.Reg, from int32) {
	v := &a.values[r]
	a.prependSegment(int32(r), r, from, v.stamp)
	v.first, v.last, v.stamp = from, max(v.last, v.stamp), -1
	a.alive--
}

func (a *Allocator) stepBack(in *inst) {
	defs, uses := a.defsOf(in), a.usesOf(in)
	for i := range defs {
		a.stepBackOverDef(in, &defs[i])
	}
	for i := range uses {
		members := a.membersOf(&uses[i])
		for j := range members {
			members[j].dies = a.values[members[j].value].stamp < 0
		}
	}
	for i := range uses {
		to := in.readPoint()
		if uses[i].is(isPinned) {
			to = in.point
		}
		for _, m := range a.membersOf(&uses[i]) {
			if m.value != mir.NoReg {
				a.openSegment(m.value, to)
			}
		}
	}
}

func (a *Allocator) stepBackOverDef(in *inst, o *operand) {
	members, used := a.membersOf(o), false
	for j := range members {
		v := &a.values[members[j].value]
		if v.is(isExiled) && v.stamp < 0 {
			a.openSegment(members[j].value, a.blocks[a.current].end)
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
			a.openSegment(m.value, in.after())
			a.closeSegment(m.value, from)
		}
	}
}

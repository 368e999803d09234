package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// resolveEdges adds the moves that take each block's final state to the one
// that its successors start with.
func (a *Allocator) resolveEdges() {
	for b := range int32(len(a.blocks)) {
		if !a.isJoin(b) {
			continue
		}
		for edge, p := range a.f.Blocks[b].Preds {
			first := len(a.steps)
			a.resolveEdge(p, b, edge)
			if steps := a.steps[first:]; len(steps) > 0 {
				at := a.placeOnEdge(p, b, edge, steps)
				for i := range steps {
					steps[i].position = at
				}
			}
		}
	}
	a.clear()
}

func (a *Allocator) resolveEdge(from, to int32, edge int) {
	b := &a.blocks[to]
	a.restore(a.blocks[from].exit)
	var ofPhis regSet
	phis := a.phisOf(b)
	for i := range phis {
		p := &phis[i]
		if p.reg != nowhere {
			ofPhis.put(p.reg)
			a.moveTo(p.reg, a.resolve(p.args[edge]))
		}
	}
	for _, at := range a.recorded(b.entry) {
		if v := &a.values[at.value]; v.reg != at.reg && (v.firstBlock <= from || v.is(isConstant)) && !ofPhis.has(at.reg) {
			a.moveTo(at.reg, at.value)
		}
	}
	if a.spills > 0 {
		a.storePhis(phis, edge, a.blocks[from].end)
	}
	a.flushMoves()
}

// storePhis fills the slots of the phis that have no register. As all phis
// take their values at once, a slot that is both read and written is first
// copied aside.
func (a *Allocator) storePhis(phis []phi, edge int, point int32) {
	inMemory := func(p *phi) bool { return p.alive && p.reg == nowhere && a.resolve(p.args[edge]) != p.dst }
	// An overwritten phi's stamp is the value that stands for its copy, or zero.
	found := false
	for i := range phis {
		if p := &phis[i]; inMemory(p) {
			v := &a.values[p.dst]
			v.first, v.last, v.stamp = min(v.first, point), max(v.last, point), 0
			found = true
		}
	}
	if !found {
		return
	}
	ferry := ferry{a: a, reg: nowhere, point: point}
	for i := range phis {
		if arg := a.resolve(phis[i].args[edge]); a.values[arg].stamp == 0 && a.values[arg].reg == nowhere {
			aside := a.newSlot(point)
			a.values[arg].stamp = int32(aside)
			ferry.carry(aside, arg)
		}
	}
	current := func(v mir.Reg) mir.Reg {
		if aside := a.values[v].stamp; aside > 0 {
			return mir.Reg(aside)
		}
		return v
	}
	for i := range a.parallel {
		if s := &a.parallel[i]; s.kind == load {
			s.value = current(s.value)
		}
	}
	for i := range phis {
		if p := &phis[i]; inMemory(p) {
			ferry.carry(p.dst, current(a.resolve(p.args[edge])))
		}
	}
	ferry.finish()
	for _, p := range phis {
		a.values[p.dst].stamp = -1
	}
}

// newSlot returns a spilled value that lives at one point.
func (a *Allocator) newSlot(point int32) mir.Reg {
	a.values = append(a.values, value{flags: isSpilled, reg: nowhere, first: point, last: point, stamp: -1})
	return mir.Reg(len(a.values) - 1)
}

// ferry takes values to slots through one register, which it borrows if none is free.
type ferry struct {
	a     *Allocator
	point int32
	reg   reg
	owner mir.Reg // the register's value, if borrowed
	saved mir.Reg // and where that is meanwhile
}

func (f *ferry) carry(slot, v mir.Reg) {
	a := f.a
	if v == f.owner && v != mir.NoReg && !a.values[v].is(isConstant) {
		v = f.saved
	}
	s, defined := a.fetch(nowhere, v)
	if !defined {
		return
	}
	from := a.sourceOf(&s)
	if from == nowhere {
		from = f.register()
		s.reg = from
		a.add(s)
	}
	a.add(step{kind: store, reg: from, value: slot})
}

func (f *ferry) register() reg {
	if a := f.a; f.reg == nowhere {
		if f.reg = a.free().first(); f.reg == nowhere {
			f.reg = a.allowed.first()
			f.owner, f.saved = a.holder[f.reg], a.newSlot(f.point)
			a.add(step{kind: store, reg: f.reg, value: f.saved})
		}
		a.touched.put(f.reg)
	}
	return f.reg
}

func (f *ferry) finish() {
	if f.saved != mir.NoReg {
		f.a.add(step{kind: load, reg: f.reg, value: f.saved})
	}
}

// placeOnEdge returns where the steps of an edge go.
func (a *Allocator) placeOnEdge(from, to int32, edge int, steps []step) position {
	blocks := a.f.Blocks
	switch {
	case len(blocks[from].Succs) > 1 && a.mayHoist(from, to, steps):
	case len(blocks[from].Succs) > 1:
		from = a.splitEdge(from, to, edge)
	case a.isBareEdge(from) && a.isWorthHoisting(blocks[from].Preds[0], to) && a.mayHoist(blocks[from].Preds[0], from, steps):
		from = blocks[from].Preds[0]
	}
	return position{from, int32(len(a.f.Blocks[from].Insts) - 1), beforeInst}
}

// isWorthHoisting keeps the moves for a uniform exit out of its loop. Those
// for a divergent one run in every iteration anyway.
func (a *Allocator) isWorthHoisting(branch, join int32) bool {
	b := &a.f.Blocks[branch]
	return b.Terminator().Op == mir.Split || b.Depth <= a.f.Blocks[join].Depth
}

// mayHoist reports whether the steps for a branch's edge to side can go before
// the branch, and if so keeps those for its other edge from doing the same.
func (a *Allocator) mayHoist(branch, side int32, steps []step) bool {
	b, succs := &a.blocks[branch], a.f.Blocks[branch].Succs
	other := succs[0] + succs[1] - side
	insts := a.instsOf(b)
	branchReads := len(insts) > 0 && int(insts[len(insts)-1].index) == len(a.f.Blocks[branch].Insts)-1
	if b.hasHoisted || branchReads || other == side || int(other) >= len(a.blocks) {
		return false
	}
	var needed regSet
	a.restore(b.exit)
	need := func(v mir.Reg) {
		if r := a.values[v].reg; r != nowhere {
			needed.put(r)
		}
	}
	for _, v := range a.liveIn.Of(int(other)) {
		need(v)
	}
	a.forArguments(branch, other, func(_ *phi, v mir.Reg) { need(v) })
	b.hasHoisted = !slices.ContainsFunc(steps, func(s step) bool {
		return s.kind == store || s.kind == load || needed.has(s.reg) || s.kind == swap && needed.has(a.sourceOf(&s))
	})
	return b.hasHoisted
}

// splitEdge puts a new block, the function's last, on an edge.
func (a *Allocator) splitEdge(from, to int32, edge int) int32 {
	f := a.f
	added := int32(len(f.Blocks))
	f.Blocks = append(f.Blocks, mir.Block{
		Insts: []mir.Inst{{Op: isa.S_BRANCH}}, Preds: []int32{from}, Succs: []int32{to}, Loop: -1,
	})
	succs := f.Blocks[from].Succs
	succs[slices.Index(succs, to)] = added
	f.Blocks[to].Preds[edge] = added
	return added
}

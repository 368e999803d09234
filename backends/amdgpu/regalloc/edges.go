package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// resolver reconciles the states at the two ends of each edge: the resolution
// phase of linear scan.
type resolver struct{ *walker }

// resolveEdges adds the moves that take each block's final state to the one
// that its successors start with.
func (e *resolver) resolveEdges() {
	for b := range int32(len(e.blocks)) {
		if !e.isJoin(b) {
			continue
		}
		for edge, p := range e.f.Blocks[b].Preds {
			first := len(e.steps)
			e.resolveEdge(p, b, edge)
			if steps := e.steps[first:]; len(steps) > 0 {
				at := e.placeOnEdge(p, b, edge, steps)
				for i := range steps {
					steps[i].position = at
				}
			}
		}
	}
	e.clear()
}

func (e *resolver) resolveEdge(from, to int32, edge int) {
	b := &e.blocks[to]
	e.restore(e.blocks[from].exit)
	var ofPhis regSet
	phis := e.phisOf(b)
	for i := range phis {
		p := &phis[i]
		if p.reg != nowhere {
			ofPhis.put(p.reg)
			e.moveTo(p.reg, e.resolve(p.args[edge]))
		}
	}
	for _, at := range e.recorded(b.entry) {
		if v := &e.values[at.value]; v.reg != at.reg && (v.firstBlock <= from || v.is(isConstant)) && !ofPhis.has(at.reg) {
			e.moveTo(at.reg, at.value)
		}
	}
	if e.spills > 0 {
		e.storePhis(phis, edge, e.blocks[from].end)
	}
	e.flushMoves()
}

// storePhis fills the slots of the phis that have no register. As all phis
// take their values at once, a slot that is both read and written is first
// copied aside.
func (e *resolver) storePhis(phis []phi, edge int, point int32) {
	inMemory := func(p *phi) bool { return p.alive && p.reg == nowhere && e.resolve(p.args[edge]) != p.dst }
	// An overwritten phi's stamp is the value that stands for its copy, or zero.
	found := false
	for i := range phis {
		if p := &phis[i]; inMemory(p) {
			v := &e.values[p.dst]
			v.first, v.last, v.stamp = min(v.first, point), max(v.last, point), 0
			found = true
		}
	}
	if !found {
		return
	}
	slotCopier := slotCopier{a: e.walker, reg: nowhere, point: point}
	for i := range phis {
		if arg := e.resolve(phis[i].args[edge]); e.values[arg].stamp == 0 && e.values[arg].reg == nowhere {
			aside := e.newSlot(point)
			e.values[arg].stamp = int32(aside)
			slotCopier.copy(aside, arg)
		}
	}
	current := func(v mir.Reg) mir.Reg {
		if aside := e.values[v].stamp; aside > 0 {
			return mir.Reg(aside)
		}
		return v
	}
	for i := range e.parallel {
		if s := &e.parallel[i]; s.kind == load {
			s.value = current(s.value)
		}
	}
	for i := range phis {
		if p := &phis[i]; inMemory(p) {
			slotCopier.copy(p.dst, current(e.resolve(p.args[edge])))
		}
	}
	slotCopier.finish()
	for _, p := range phis {
		e.values[p.dst].stamp = -1
	}
}

// newSlot returns a spilled value that lives at one point.
func (w *walker) newSlot(point int32) mir.Reg {
	w.values = append(w.values, value{flags: isSpilled, reg: nowhere, first: point, last: point, stamp: -1})
	return mir.Reg(len(w.values) - 1)
}

// slotCopier takes values to slots through one register, which it borrows if none is free.
type slotCopier struct {
	a     *walker
	point int32
	reg   reg
	owner mir.Reg // the register's value, if borrowed
	saved mir.Reg // and where that is meanwhile
}

func (f *slotCopier) copy(slot, v mir.Reg) {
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

func (f *slotCopier) register() reg {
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

func (f *slotCopier) finish() {
	if f.saved != mir.NoReg {
		f.a.add(step{kind: load, reg: f.reg, value: f.saved})
	}
}

// placeOnEdge returns where the steps of an edge go.
func (e *resolver) placeOnEdge(from, to int32, edge int, steps []step) position {
	blocks := e.f.Blocks
	switch {
	case len(blocks[from].Succs) > 1 && e.mayHoist(from, to, steps):
	case len(blocks[from].Succs) > 1:
		from = e.splitEdge(from, to, edge)
	case e.isBareEdge(from) && e.isWorthHoisting(blocks[from].Preds[0], to) && e.mayHoist(blocks[from].Preds[0], from, steps):
		from = blocks[from].Preds[0]
	}
	return position{from, int32(len(e.f.Blocks[from].Insts) - 1), beforeInst}
}

// isWorthHoisting keeps the moves for a uniform exit out of its loop. Those
// for a divergent one run in every iteration anyway.
func (e *resolver) isWorthHoisting(branch, join int32) bool {
	b := &e.f.Blocks[branch]
	return b.Terminator().Op == mir.Split || b.Depth <= e.f.Blocks[join].Depth
}

// mayHoist reports whether the steps for a branch's edge to side can go before
// the branch, and if so keeps those for its other edge from doing the same.
func (e *resolver) mayHoist(branch, side int32, steps []step) bool {
	b, succs := &e.blocks[branch], e.f.Blocks[branch].Succs
	other := succs[0] + succs[1] - side
	insts := e.instsOf(b)
	branchReads := len(insts) > 0 && int(insts[len(insts)-1].index) == len(e.f.Blocks[branch].Insts)-1
	if b.hasHoisted || branchReads || other == side || int(other) >= len(e.blocks) {
		return false
	}
	var needed regSet
	e.restore(b.exit)
	need := func(v mir.Reg) {
		if r := e.values[v].reg; r != nowhere {
			needed.put(r)
		}
	}
	for _, v := range e.live.liveIn.Of(int(other)) {
		need(v)
	}
	e.forArguments(branch, other, func(_ *phi, v mir.Reg) { need(v) })
	b.hasHoisted = !slices.ContainsFunc(steps, func(s step) bool {
		return s.kind == store || s.kind == load || needed.has(s.reg) || s.kind == swap && needed.has(e.sourceOf(&s))
	})
	return b.hasHoisted
}

// splitEdge puts a new block, the function's last, on an edge.
func (e *resolver) splitEdge(from, to int32, edge int) int32 {
	f := e.f
	added := int32(len(f.Blocks))
	f.Blocks = append(f.Blocks, mir.Block{
		Insts: []mir.Inst{{Op: isa.S_BRANCH}}, Preds: []int32{from}, Succs: []int32{to}, Loop: -1,
	})
	succs := f.Blocks[from].Succs
	succs[slices.Index(succs, to)] = added
	f.Blocks[to].Preds[edge] = added
	return added
}

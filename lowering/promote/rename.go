package promote

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// renamer builds SSA form for the objects that are variables, by the method of
// Cytron and others.
type renamer struct {
	variables []variable // by object
	stores    dense.Lists[ir.Block]
	frontiers dense.Lists[ir.Block]
	phis      dense.Lists[placed] // by block
	placed    []placed
	marks     []int32 // by block
	work      []ir.Block
	undo      []placed
	args      []ir.Value
}

type variable struct {
	// home is the block of the first access, if that is a store that dominates
	// all the others. Only the blocks that it dominates can need a phi.
	home        ir.Block
	seen        bool
	spansBlocks bool // some access is not in the block of the first
	current     ir.Value
	lastSeen    ir.Block
}

// placed is a value of an object in a block: a phi, or what a store overwrote.
type placed struct {
	object int32
	block  ir.Block
	value  ir.Value
}

// rename promotes the variables, and reports whether there were any.
func (p *Promoter) rename() bool {
	if !slices.ContainsFunc(p.objects, func(o object) bool { return o.isVariable() }) {
		return false
	}
	p.findStores()
	p.placePhis()
	r, dom := &p.renamer, p.graph.Dom()
	r.undo = r.undo[:0]
	for _, b := range dom.Preorder() {
		for len(r.undo) > 0 && !dom.Dominates(r.undo[len(r.undo)-1].block, b) {
			old := dense.Pop(&r.undo)
			r.variables[old.object].current = old.value
		}
		p.renameIn(b)
	}
	for b := range p.Blocks {
		phis := r.phis.Of(b)
		r.args = r.args[:0]
		for _, phi := range phis {
			r.args = append(r.args, phi.value)
		}
		p.Blocks[b].Insts = slices.Insert(p.Blocks[b].Insts, 0, r.args...)
	}
	p.Sweep()
	return true
}

// variableAt returns the index of the variable that v points to, or -1.
func (p *Promoter) variableAt(v ir.Value) int32 {
	if o := p.objectAt(v); o != nil && o.isVariable() {
		return p.pointers[v].object - 1
	}
	return -1
}

func (p *Promoter) findStores() {
	r, dom := &p.renamer, p.graph.Dom()
	r.variables, r.placed = dense.Zeroed(r.variables, len(p.objects)), r.placed[:0]
	for _, b := range p.graph.RPO() {
		for _, v := range p.Blocks[b].Insts {
			op := p.Op(v)
			if op != ir.OpLoad && op != ir.OpStore {
				continue
			}
			i := p.variableAt(p.Arg(v, 0))
			if i < 0 {
				continue
			}
			x := &r.variables[i]
			if !x.seen {
				*x = variable{seen: true, home: b, lastSeen: ir.NoBlock}
			}
			if x.lastSeen == ir.NoBlock && op == ir.OpLoad || x.home != ir.NoBlock && !dom.Dominates(x.home, b) {
				x.home = ir.NoBlock
			}
			if x.spansBlocks = x.spansBlocks || x.home != b; op == ir.OpStore && x.lastSeen != b {
				x.lastSeen, r.placed = b, append(dense.Roomy(r.placed), placed{object: i, block: b})
			}
		}
	}
	r.stores.Reset(len(p.objects))
	for _, store := range r.placed {
		r.stores.Count(int(store.object))
	}
	r.stores.Allocate()
	for _, store := range r.placed {
		r.stores.Add(int(store.object), store.block)
	}
}

// findFrontiers lists, for each block, its dominance frontier.
func (p *Promoter) findFrontiers() {
	r, dom := &p.renamer, p.graph.Dom()
	each := func(visit func(b, join ir.Block)) {
		r.marks = dense.Filled(r.marks, len(p.Blocks), -1)
		for _, join := range p.graph.RPO() {
			for _, b := range p.graph.Preds(join) {
				for ; b != dom.Parent(join) && r.marks[b] != int32(join); b = dom.Parent(b) {
					r.marks[b] = int32(join)
					visit(b, join)
				}
			}
		}
	}
	r.frontiers.Reset(len(p.Blocks))
	each(func(b, _ ir.Block) { r.frontiers.Count(int(b)) })
	r.frontiers.Allocate()
	each(func(b, join ir.Block) { r.frontiers.Add(int(b), join) })
}

func (p *Promoter) placePhis() {
	r, dom := &p.renamer, p.graph.Dom()
	p.findFrontiers()
	r.marks, r.placed = dense.Filled(r.marks, len(p.Blocks), -1), r.placed[:0]
	r.phis.Reset(len(p.Blocks))
	for i := range int32(len(r.variables)) {
		x := &r.variables[i]
		for r.work = append(r.work[:0], r.stores.Of(int(i))...); x.spansBlocks && len(r.work) > 0; {
			for _, join := range r.frontiers.Of(int(dense.Pop(&r.work))) {
				if r.marks[join] != i && (x.home == ir.NoBlock || x.home != join && dom.Dominates(x.home, join)) {
					r.marks[join], r.work = i, append(r.work, join)
					r.placed = append(dense.Roomy(r.placed), placed{i, join, p.newPhi(p.objects[i].whole, join)})
					r.phis.Count(int(join))
				}
			}
		}
	}
	r.phis.Allocate()
	for _, phi := range r.placed {
		r.phis.Add(int(phi.block), phi)
	}
}

func (p *Promoter) newPhi(t ir.Type, b ir.Block) ir.Value {
	r, preds := &p.renamer, p.graph.Preds(b)
	r.args = dense.Zeroed(r.args, len(preds))
	phi := p.New(ir.Inst{Op: ir.OpPhi, Type: t}, r.args...)
	p.Inst(phi).Block = b
	p.SetTargets(phi, preds...)
	return phi
}

func (p *Promoter) renameIn(b ir.Block) {
	r := &p.renamer
	for _, phi := range r.phis.Of(int(b)) {
		r.assign(phi.object, b, phi.value)
	}
	for _, v := range p.Blocks[b].Insts {
		switch args := p.Args(v); {
		case p.variableAt(v) >= 0:
			p.Remove(v)
		case len(args) == 0 || p.variableAt(args[0]) < 0:
		case p.Op(v) == ir.OpLoad:
			p.Replace(v, p.current(p.variableAt(args[0])))
		case p.Op(v) == ir.OpStore:
			r.assign(p.variableAt(args[0]), b, args[1])
			p.Remove(v)
		default: // a lifetime marker
			p.Remove(v)
		}
	}
	for _, to := range p.graph.Succs(b) {
		preds := p.graph.Preds(to)
		for i, _ := slices.BinarySearch(preds, b); i < len(preds) && preds[i] == b; i++ {
			for _, phi := range r.phis.Of(int(to)) {
				p.SetArg(phi.value, i, p.current(phi.object))
			}
		}
	}
}

func (r *renamer) assign(object int32, b ir.Block, v ir.Value) {
	r.undo = append(dense.Roomy(r.undo), placed{object, b, r.variables[object].current})
	r.variables[object].current = v
}

func (p *Promoter) current(object int32) ir.Value {
	if v := p.renamer.variables[object].current; v != ir.None {
		return v
	}
	return p.Undef(p.objects[object].whole)
}

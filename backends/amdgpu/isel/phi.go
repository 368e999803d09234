package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// phiLowering takes scalar phis out of SSA form. A phi in VGPRs stays a phi, on
// the per-lane graph. A scalar one cannot: the wave's edges are not the lanes'.
// It becomes a variable, which each predecessor assigns and the block reads.
type phiLowering struct {
	conditions
	joins   []join // by block
	infos   []phiInfo
	phiRegs []mir.Reg
	heads   []mir.Reg // by register: the first word of its variable
	freezes bool      // the function freezes some uniform value
}

type phiKind uint8

const (
	vectorPhi  phiKind = iota
	uniformPhi         // all lanes come by one edge, which assigns the whole variable
	maskPhi            // each edge assigns the bits of its own lanes
	renamedPhi         // has one edge, and is its argument
)

type phiInfo struct {
	kind     phiKind
	variable mir.Operand
	first    int // of a vectorPhi's words in its block's Phis
	// writes counts the assignments so far, and only is the first, if it gave
	// every lane one constant.
	writes int
	only   mir.Operand
}

// mostEarlyPhis is how many VGPRs a uniform branch fills for the sake of an empty edge.
const mostEarlyPhis = 16

type join struct {
	// declares lists, through next, the blocks whose variables come into
	// being at the end of this one. The entry block ends the list.
	declares, next ir.Block
	// fed is set if the branch before this edge block has fed its successor's phis.
	fed bool
}

func (ph *phiLowering) planPhis() {
	ph.joins = dense.Zeroed(ph.joins, len(ph.f.Blocks))
	ph.infos, ph.heads, ph.phiRegs = ph.infos[:0], ph.heads[:0], ph.phiRegs[:0]
	for i := range ph.f.Blocks {
		b, hasVariables := ir.Block(i), false
		for _, v := range ph.f.Phis(b) {
			p := ph.planPhi(b, v)
			hasVariables = hasVariables || p.variable != none
			ph.values[v].extra = int32(len(ph.infos))
			ph.infos = append(dense.Roomy(ph.infos), p)
		}
		if hasVariables && !ph.isHeader(b) {
			home := &ph.joins[ph.homeOf(b)]
			ph.joins[b].next, home.declares = home.declares, b
		}
	}
}

func (ph *phiLowering) isHeader(b ir.Block) bool { return ph.m.Blocks[b].Loop == int32(b) }

// homeOf returns the nearest dominator of b that is in no loop that b is not in.
func (ph *phiLowering) homeOf(b ir.Block) ir.Block {
	home := ph.Graph.Dom().Parent(b)
	for ph.repeatsBefore(home, b) {
		home = ph.Graph.Dom().Parent(ir.Block(ph.m.Blocks[home].Loop))
	}
	return home
}

// repeatsBefore reports whether a is in a loop that b is not in.
func (ph *phiLowering) repeatsBefore(a, b ir.Block) bool {
	loops := ph.Graph.Loops()
	return ph.m.Blocks[a].Loop >= 0 && !loops.Contains(loops.Of(a), b)
}

func (ph *phiLowering) planPhi(b ir.Block, v ir.Value) phiInfo {
	t, args, divergent := ph.f.Type(v), ph.f.Args(v), ph.Facts.Divergent(v)
	n := ph.numWords(t)
	switch {
	case t == ir.I1 && divergent && !ph.isHeader(b):
		return phiInfo{kind: maskPhi, variable: ph.newVariable(n)}
	case len(args) == 1:
		return phiInfo{kind: renamedPhi}
	case t == ir.I1 || !divergent && !slices.ContainsFunc(args, func(arg ir.Value) bool { return ph.values[arg].vector }):
		// A header's lanes all come from its preheader, or all from its latch.
		return phiInfo{kind: uniformPhi, variable: ph.newVariable(n)}
	}
	block := &ph.m.Blocks[b]
	p := phiInfo{first: len(block.Phis)}
	for range n {
		start := len(ph.phiRegs)
		ph.phiRegs = append(ph.phiRegs, make([]mir.Reg, len(args))...)
		block.Phis = append(block.Phis, mir.Phi{Dst: ph.m.NewReg(mir.VGPR), Args: ph.phiRegs[start:len(ph.phiRegs):len(ph.phiRegs)]})
	}
	return p
}

func (ph *phiLowering) newVariable(n int) mir.Operand {
	variable := ph.m.NewTuple(mir.SGPR, n)
	for i := range n {
		r := ph.m.RegOf(variable, i)
		ph.m.Regs[r].Mutable = true
		ph.heads = append(ph.heads, make([]mir.Reg, int(r)+1-len(ph.heads))...)
		ph.heads[r] = ph.m.RegOf(variable, 0)
	}
	return variable
}

func (ph *phiLowering) infoOf(phi ir.Value) *phiInfo { return &ph.infos[ph.values[phi].extra] }

func (ph *phiLowering) phi(v ir.Value, in *ir.Inst) {
	p := ph.infoOf(v)
	if p.kind == renamedPhi {
		return
	}
	ph.set(v)
	for i := range ph.numWords(in.Type) {
		if p.kind == vectorPhi {
			ph.words = append(ph.words, mir.Use(ph.m.Blocks[ph.block].Phis[p.first+i].Dst))
		} else {
			ph.words = append(ph.words, mir.Use(ph.copyTo(mir.SGPR, ph.m.Part(p.variable, i, 1))))
		}
	}
}

// feedSuccessors does, before the block's terminator, what its edges owe to phis.
func (ph *phiLowering) feedSuccessors(divergentBranch bool) {
	b := ph.block
	for later := ph.joins[b].declares; later != ir.Entry; later = ph.joins[later].next {
		for _, v := range ph.f.Phis(later) {
			if p := ph.infoOf(v); p.variable != none {
				ph.emit(mir.Undef, p.variable)
			}
		}
	}
	if ph.joins[b].fed {
		return
	}
	succs, taken := ph.f.Succs(b), ir.NoBlock
	for _, succ := range succs {
		ph.feed(b, succ)
		if len(succs) == 1 || !ph.onlyJumps(succ) || !divergentBranch && ph.repeatsBefore(b, succ) {
			continue
		}
		// Feeding the join from here leaves the edge block empty. Lanes that go
		// the other way assign the variables again before they arrive.
		join := ph.f.Succs(succ)[0]
		if !divergentBranch && len(ph.m.Blocks[join].Phis) > mostEarlyPhis {
			continue
		}
		if join != taken && (!ph.isHeader(join) || !ph.gathersMask(succ)) {
			ph.feed(succ, join)
			ph.joins[succ].fed, taken = true, join
		}
	}
}

// gathersMask reports whether b has a phi that is not whole until b runs. A
// header takes its masks whole, so it cannot be fed from before b.
func (ph *phiLowering) gathersMask(b ir.Block) bool {
	return slices.ContainsFunc(ph.f.Phis(b), func(v ir.Value) bool { return ph.infoOf(v).kind == maskPhi })
}

func (ph *phiLowering) onlyJumps(b ir.Block) bool {
	return len(ph.f.Phis(b)) == len(ph.f.Blocks[b].Insts)-1 && ph.f.Op(ph.f.Terminator(b)) == ir.OpBr
}

// feed assigns the phis of block to, for its edge from pred.
func (ph *phiLowering) feed(pred, to ir.Block) {
	for _, v := range ph.f.Phis(to) {
		edge, _ := slices.BinarySearch(ph.f.Targets(v), pred)
		arg, p := ph.f.Arg(v, edge), ph.infoOf(v)
		if pred != ph.block && ph.f.Inst(arg).Block == pred && ph.infoOf(arg).kind == maskPhi {
			arg = ph.f.Arg(arg, 0) // the edge block has not run yet
		}
		switch p.kind {
		case renamedPhi:
			ph.rename(v, arg)
		case maskPhi:
			ph.mergeLanes(p, arg, to)
		case uniformPhi:
			for i, w := range ph.wordsOf(arg) {
				ph.assign(ph.m.Part(p.variable, i, 1), ph.definedIfFrozen(v, w))
			}
		case vectorPhi:
			for i, w := range ph.wordsOf(arg) {
				ph.m.Blocks[to].Phis[p.first+i].Args[edge] = ph.perLane(ph.definedIfFrozen(v, w))
			}
		}
	}
}

// definedIfFrozen defines w, a word for a uniform phi, if a freeze may come to
// see it. What was left in a VGPR or a mask differs from lane to lane, and a
// branch on it would look at one.
func (ph *phiLowering) definedIfFrozen(phi ir.Value, w word) word {
	if ph.freezes && !ph.Facts.Divergent(phi) && (ph.f.Type(phi) == ir.I1 || ph.infoOf(phi).kind == vectorPhi) {
		return defined(w)
	}
	return w
}

// rename makes phi stand for arg. A scalar that lanes take out of a loop at
// different times is copied, so that each keeps the value that it last saw.
func (ph *phiLowering) rename(phi, arg ir.Value) {
	words := ph.wordsOf(arg)
	ph.set(phi, words...)
	if !ph.Facts.Divergent(phi) {
		return
	}
	for i, w := range words {
		if w.N > 0 {
			ph.wordsOf(phi)[i] = mir.Use(ph.perLane(w))
		}
	}
}

func (ph *phiLowering) assignAll(variable mir.Operand, arg ir.Value) {
	for i, w := range ph.wordsOf(arg) {
		ph.assign(ph.m.Part(variable, i, 1), w)
	}
}

// mergeLanes sets the active lanes' bits of a mask phi of block to.
func (ph *phiLowering) mergeLanes(p *phiInfo, arg ir.Value, to ir.Block) {
	if ph.f.IsUndefined(arg) {
		return
	}
	once, only, variable, exec := !ph.repeatsBefore(ph.block, to), p.only, p.variable, ph.m.Exec()
	p.writes, p.only = p.writes+1, none
	update := func(op mir.MaskOp, x, y mir.Operand) { ph.emit(ph.m.ForMask(op), variable, x, y) }
	bit, isConstant := ph.f.Uint(arg)
	switch {
	case once && p.writes == 1:
		ph.assignAll(variable, arg)
		if isConstant && ph.Graph.Dom().Dominates(ph.block, to) {
			p.only = ph.word(arg)
		}
	case isConstant && once && only == ph.word(arg):
		p.only = only
	case isConstant && bit != 0:
		update(mir.MaskOr, variable, exec)
	case isConstant:
		update(mir.MaskAndNot, variable, exec)
	case once && only == zero:
		update(mir.MaskAnd, ph.operand(arg), exec)
	case once && only == ones:
		update(mir.MaskOrNot, ph.operand(arg), exec)
	default:
		update(mir.MaskOr, ph.onMasks(mir.MaskAndNot, variable, exec), ph.activeBits(arg))
	}
}

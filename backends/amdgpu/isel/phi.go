package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A phi in VGPRs stays a phi, on the per-lane graph. A scalar one cannot: the
// wave's edges are not the lanes'. It becomes a variable, which each
// predecessor assigns and the block reads.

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

type join struct {
	// declares lists, through next, the blocks whose variables come into
	// being at the end of this one. The entry block ends the list.
	declares, next ir.Block
	// fed is set if the branch before this edge block has fed its successor's phis.
	fed bool
}

func (s *Selector) planPhis() {
	s.joins = dense.Zeroed(s.joins, len(s.f.Blocks))
	s.phis, s.heads = s.phis[:0], s.heads[:0]
	for i := range s.f.Blocks {
		b, hasVariables := ir.Block(i), false
		for _, v := range s.f.Phis(b) {
			p := s.planPhi(b, v)
			hasVariables = hasVariables || p.variable != none
			s.values[v].extra = int32(len(s.phis))
			s.phis = append(s.phis, p)
		}
		if hasVariables && !s.isHeader(b) {
			home := &s.joins[s.homeOf(b)]
			s.joins[b].next, home.declares = home.declares, b
		}
	}
}

func (s *Selector) isHeader(b ir.Block) bool { return s.m.Blocks[b].Loop == int32(b) }

// homeOf returns the last block that runs exactly once before each run of b.
func (s *Selector) homeOf(b ir.Block) ir.Block {
	home := s.Graph.Dom().Parent(b)
	for s.repeatsBefore(home, b) {
		home = s.Graph.Dom().Parent(ir.Block(s.m.Blocks[home].Loop))
	}
	return home
}

// repeatsBefore reports whether a is in a loop that b is not in.
func (s *Selector) repeatsBefore(a, b ir.Block) bool {
	loops := s.Graph.Loops()
	return s.m.Blocks[a].Loop >= 0 && !loops.Contains(loops.Of(a), b)
}

func (s *Selector) planPhi(b ir.Block, v ir.Value) phiInfo {
	t, args, divergent := s.f.Type(v), s.f.Args(v), s.Facts.Divergent(v)
	n := s.numWords(t)
	switch {
	case t == ir.I1 && divergent && !s.isHeader(b):
		return phiInfo{kind: maskPhi, variable: s.newVariable(n)}
	case len(args) == 1:
		return phiInfo{kind: renamedPhi}
	case t == ir.I1 || !divergent && !slices.ContainsFunc(args, func(arg ir.Value) bool { return s.values[arg].vector }):
		// A header's lanes all come from its preheader, or all from its latch.
		return phiInfo{kind: uniformPhi, variable: s.newVariable(n)}
	}
	block := &s.m.Blocks[b]
	p := phiInfo{first: len(block.Phis)}
	for range n {
		start := len(s.phiRegs)
		s.phiRegs = append(s.phiRegs, make([]mir.Reg, len(args))...)
		block.Phis = append(block.Phis, mir.Phi{Dst: s.m.NewReg(mir.VGPR), Args: s.phiRegs[start:len(s.phiRegs):len(s.phiRegs)]})
	}
	return p
}

func (s *Selector) newVariable(n int) mir.Operand {
	variable := s.m.NewTuple(mir.SGPR, n)
	for i := range n {
		r := s.m.RegOf(variable, i)
		s.m.Regs[r].Mutable = true
		s.heads = append(s.heads, make([]mir.Reg, int(r)+1-len(s.heads))...)
		s.heads[r] = s.m.RegOf(variable, 0)
	}
	return variable
}

func (s *Selector) infoOf(phi ir.Value) *phiInfo { return &s.phis[s.values[phi].extra] }

func (s *Selector) phi(v ir.Value, in *ir.Inst) {
	p := s.infoOf(v)
	if p.kind == renamedPhi {
		return
	}
	s.set(v)
	for i := range s.numWords(in.Type) {
		if p.kind == vectorPhi {
			s.words = append(s.words, mir.Use(s.m.Blocks[s.block].Phis[p.first+i].Dst))
		} else {
			s.words = append(s.words, mir.Use(s.copyTo(mir.SGPR, s.m.Part(p.variable, i, 1))))
		}
	}
}

// feedSuccessors does, before the block's terminator, what its edges owe to phis.
func (s *Selector) feedSuccessors(divergentBranch bool) {
	b := s.block
	for later := s.joins[b].declares; later != ir.Entry; later = s.joins[later].next {
		for _, v := range s.f.Phis(later) {
			if p := s.infoOf(v); p.variable != none {
				s.emit(mir.Undef, p.variable)
			}
		}
	}
	if s.joins[b].fed {
		return
	}
	succs, taken := s.f.Succs(b), ir.NoBlock
	for _, succ := range succs {
		s.feed(b, succ)
		if len(succs) == 1 || !s.onlyJumps(succ) || !divergentBranch && s.repeatsBefore(b, succ) {
			continue
		}
		// Feeding the join from here leaves the edge block empty. Lanes that go
		// the other way assign the variables again before they arrive.
		if join := s.f.Succs(succ)[0]; join != taken && (!s.isHeader(join) || !s.gathersMask(succ)) {
			s.feed(succ, join)
			s.joins[succ].fed, taken = true, join
		}
	}
}

// gathersMask reports whether b has a phi that is not whole until b runs. A
// header takes its masks whole, so it cannot be fed from before b.
func (s *Selector) gathersMask(b ir.Block) bool {
	return slices.ContainsFunc(s.f.Phis(b), func(v ir.Value) bool { return s.infoOf(v).kind == maskPhi })
}

func (s *Selector) onlyJumps(b ir.Block) bool {
	return len(s.f.Phis(b)) == len(s.f.Blocks[b].Insts)-1 && s.f.Op(s.f.Terminator(b)) == ir.OpBr
}

// feed assigns the phis of block to, for its edge from pred.
func (s *Selector) feed(pred, to ir.Block) {
	for _, v := range s.f.Phis(to) {
		edge, _ := slices.BinarySearch(s.f.Targets(v), pred)
		arg, p := s.f.Arg(v, edge), s.infoOf(v)
		if pred != s.block && s.f.Inst(arg).Block == pred && s.infoOf(arg).kind == maskPhi {
			arg = s.f.Arg(arg, 0) // the edge block has not run yet
		}
		switch p.kind {
		case renamedPhi:
			s.rename(v, arg)
		case maskPhi:
			s.mergeLanes(p, arg, to)
		case uniformPhi:
			for i, w := range s.wordsOf(arg) {
				s.assign(s.m.Part(p.variable, i, 1), s.alikeInAllLanes(v, w))
			}
		case vectorPhi:
			for i, w := range s.wordsOf(arg) {
				s.m.Blocks[to].Phis[p.first+i].Args[edge] = s.perLane(s.alikeInAllLanes(v, w))
			}
		}
	}
}

// alikeInAllLanes defines w, a word for a uniform phi, if a freeze may come to
// see it. What was left in a VGPR or a mask differs from lane to lane, and a
// branch on it would look at one.
func (s *Selector) alikeInAllLanes(phi ir.Value, w word) word {
	if s.freezes && !s.Facts.Divergent(phi) && (s.f.Type(phi) == ir.I1 || s.infoOf(phi).kind == vectorPhi) {
		return defined(w)
	}
	return w
}

// perLane returns a VGPR that holds w.
func (s *Selector) perLane(w word) mir.Reg {
	if w == none || s.isVector(w) {
		return mir.Reg(w.Val)
	}
	return s.copyTo(mir.VGPR, w)
}

// rename makes phi stand for arg. A scalar that lanes take out of a loop at
// different times is copied, so that each keeps the value that it last saw.
func (s *Selector) rename(phi, arg ir.Value) {
	words := s.wordsOf(arg)
	s.set(phi, words...)
	if !s.Facts.Divergent(phi) {
		return
	}
	for i, w := range words {
		if w.N > 0 {
			s.wordsOf(phi)[i] = mir.Use(s.perLane(w))
		}
	}
}

func (s *Selector) assignAll(variable mir.Operand, arg ir.Value) {
	for i, w := range s.wordsOf(arg) {
		s.assign(s.m.Part(variable, i, 1), w)
	}
}

// mergeLanes sets the active lanes' bits of a mask phi of block to.
func (s *Selector) mergeLanes(p *phiInfo, arg ir.Value, to ir.Block) {
	if s.f.IsUndefined(arg) {
		return
	}
	once, only, variable, exec := !s.repeatsBefore(s.block, to), p.only, p.variable, s.m.Exec()
	p.writes, p.only = p.writes+1, none
	update := func(op mir.MaskOp, x, y mir.Operand) { s.emit(s.m.ForMask(op), variable, x, y) }
	bit, isConstant := s.f.Uint(arg)
	switch {
	case once && p.writes == 1:
		s.assignAll(variable, arg)
		if isConstant && s.Graph.Dom().Dominates(s.block, to) {
			p.only = s.word(arg)
		}
	case isConstant && once && only == s.word(arg):
		p.only = only
	case isConstant && bit != 0:
		update(mir.MaskOr, variable, exec)
	case isConstant:
		update(mir.MaskAndNot, variable, exec)
	case once && only == zero:
		update(mir.MaskAnd, s.operand(arg), exec)
	case once && only == ones:
		update(mir.MaskOrNot, s.operand(arg), exec)
	default:
		update(mir.MaskOr, s.onMasks(mir.MaskAndNot, variable, exec), s.activeBits(arg))
	}
}

func (s *Selector) terminator(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpRet:
		s.leave(v)
	case ir.OpBr:
		s.feedSuccessors(false)
		s.emit(isa.S_BRANCH, none)
	case ir.OpCondBr:
		s.branch(s.f.Arg(v, 0))
	default:
		s.unsupported()
	}
}

func (s *Selector) branch(cond ir.Value) {
	divergent := s.Facts.Divergent(cond)
	s.feedSuccessors(divergent)
	cond, negated := s.withoutNot(cond)
	if negated {
		slices.Reverse(s.m.Blocks[s.block].Succs)
	}
	if divergent {
		s.emit(mir.Split, none, s.inBank(mir.SGPR, s.wordsOf(cond)...))
		return
	}
	s.setSCC(cond)
	s.emit(isa.S_CBRANCH_SCC1, none)
}

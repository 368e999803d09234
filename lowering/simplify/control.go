package simplify

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

func (s *Simplifier) visitPhi(phi ir.Value) ir.Value {
	if only := s.onlyValue(phi); only != ir.None {
		return only
	}
	if t := s.f.Type(phi); isInteger(t) {
		k := s.derivePhi(phi)
		s.info(phi).known = k
	}
	return s.number(phi)
}

// onlyValue returns the one value that a phi can take, or None.
func (s *Simplifier) onlyValue(phi ir.Value) ir.Value {
	f, only, undefined := s.f, ir.None, ir.None
	for _, arg := range f.Args(phi) {
		switch {
		case arg == phi || arg == only:
		case f.IsUndefined(arg):
			if undefined == ir.None || f.Op(arg) == ir.OpUndef {
				undefined = arg
			}
		case only != ir.None:
			return ir.None
		default:
			only = arg
		}
	}
	if only == ir.None {
		return undefined
	}
	if undefined != ir.None && f.Op(undefined) == ir.OpUndef && !s.isDefined(only, 2) {
		return ir.None // poison cannot stand for undef
	}
	from, here := f.Inst(only).Block, f.Inst(phi).Block
	if from == ir.NoBlock || undefined == ir.None && s.blocks[from].visited || from != here && s.dom.Dominates(from, here) {
		return only
	}
	return ir.None
}

// selectAsPhi returns a phi of the block join for a select, if the two edges
// into join are the outcomes of a branch on the select's condition.
func (s *Simplifier) selectAsPhi(join ir.Block, cond ir.Value, arms [2]ir.Value) ir.Value {
	f, fork := s.f, s.dom.Parent(join)
	branch, preds := f.Terminator(fork), s.graph.Preds(join)
	if f.Op(branch) != ir.OpCondBr || f.Arg(branch, 0) != cond || len(preds) != 2 || s.blocks[join].entries != 2 {
		return ir.None
	}
	var from [2]ir.Block
	for side, to := range f.Targets(branch) {
		i := slices.IndexFunc(preds, func(pred ir.Block) bool {
			return to == join && pred == fork || to != join && len(s.graph.Preds(to)) == 1 && s.dom.Dominates(to, pred)
		})
		if i < 0 {
			return ir.None
		}
		switch in := f.Inst(arms[side]); {
		case in.Block == join && in.Op == ir.OpPhi:
			arms[side] = f.Resolve(f.Incoming(arms[side], preds[i]))
		case in.Block != ir.NoBlock && !s.dom.Dominates(in.Block, fork):
			return ir.None
		}
		from[side] = preds[i]
	}
	if from[0] == from[1] {
		return ir.None
	}
	if from[0] > from[1] { // the usual order, so that value numbering finds an equal phi
		slices.Reverse(from[:])
		slices.Reverse(arms[:])
	}
	phi := f.New(ir.Inst{Op: ir.OpPhi, Type: f.Type(arms[0]), Pos: s.root.Pos}, arms[:]...)
	f.SetTargets(phi, from[:]...)
	if join == s.block {
		f.Inst(phi).Block, s.out = join, slices.Insert(s.out, 0, phi)
	} else {
		f.Insert(join, 0, phi)
	}
	return phi
}

// revisitPhis settles the phis that values from round a loop made trivial.
func (s *Simplifier) revisitPhis() {
	const maxRounds = 4
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		for b := range s.f.Blocks {
			for _, v := range s.f.Blocks[b].Insts {
				if op := s.f.Op(v); op == ir.OpReplaced {
					continue
				} else if op != ir.OpPhi {
					break
				}
				s.f.ResolveArgs(v)
				if only := s.onlyValue(v); only != ir.None {
					s.f.Replace(v, only)
					changed = true
				}
			}
		}
	}
}

// learnFromEdge records the outcome of the branch that alone leads to the block.
func (s *Simplifier) learnFromEdge() {
	if s.blocks[s.block].entries != 1 {
		return
	}
	f, end := s.f, s.f.Terminator(s.dom.Parent(s.block))
	if f.Op(end) != ir.OpCondBr {
		return
	}
	if i := slices.Index(f.Targets(end), s.block); i >= 0 {
		s.decide(f.Arg(end, 0), i == 0, 2)
	}
}

func (s *Simplifier) decide(cond ir.Value, outcome bool, depth int) {
	if s.f.IsConstant(cond) || s.decision(cond) != cond {
		return
	}
	info := s.info(cond)
	info.decidedIn, info.decision = s.block, outcome
	if op := s.f.Op(cond); depth > 0 && (op == ir.OpAnd && outcome || op == ir.OpOr && !outcome) {
		for _, arg := range s.f.Args(cond) {
			s.decide(arg, outcome, depth-1)
		}
	}
}

// decision returns cond's value in this block, if branches settle it, or else cond.
func (s *Simplifier) decision(cond ir.Value) ir.Value {
	if info := s.info(cond); info.decidedIn != ir.Entry && s.dom.Dominates(info.decidedIn, s.block) {
		return s.f.Bool(info.decision)
	}
	return cond
}

// decided is decision for a value that may be None or of any type.
func (s *Simplifier) decided(v ir.Value) ir.Value {
	if v != ir.None && s.f.Type(v) == ir.I1 {
		return s.decision(v)
	}
	return v
}

func (s *Simplifier) visitTerminator(end ir.Value) {
	f := s.f
	switch f.Op(end) {
	case ir.OpCondBr:
		cond, targets := f.Arg(end, 0), f.Targets(end)
		if f.Op(cond) == ir.OpXor && s.is(f.Arg(cond, 1), 1) {
			cond, targets[0], targets[1] = f.Arg(cond, 0), targets[1], targets[0]
			f.SetArg(end, 0, cond)
			s.info(cond).uses++
		}
		if n, ok := f.Uint(s.decision(cond)); ok || targets[0] == targets[1] {
			s.keepOnlyEdge(1 - int(n&1))
		}
	case ir.OpSwitch:
		if args := f.Args(end); s.isInt(args[0]) || len(args) == 1 {
			s.keepOnlyEdge(1 + slices.Index(args[1:], args[0]))
		}
	}
}

// keepOnlyEdge makes the block end in a jump along one of its edges. With -1,
// it loses them all.
func (s *Simplifier) keepOnlyEdge(kept int) {
	f, end := s.f, s.f.Terminator(s.block)
	targets := f.Targets(end)
	for i, to := range targets {
		if i != kept {
			s.cutEdge(to)
		}
	}
	s.cut = true
	f.SetArgs(end)
	if f.Inst(end).Op = ir.OpUnreachable; kept >= 0 {
		f.Inst(end).Op, targets[0] = ir.OpBr, targets[kept]
	}
}

func (s *Simplifier) cutEdge(to ir.Block) {
	f := s.f
	if !s.dom.Dominates(to, s.block) {
		s.blocks[to].entries--
	}
	for _, phi := range f.Blocks[to].Insts {
		if op := f.Op(phi); op == ir.OpReplaced {
			continue
		} else if op != ir.OpPhi {
			break
		}
		edit.DropIncoming(f, phi, s.block)
	}
}

func (s *Simplifier) dropUnreachable() {
	if !s.cut && len(s.graph.RPO()) == len(s.f.Blocks) {
		return
	}
	s.graph.Build(s.f)
	s.order = s.order[:0]
	for b := range ir.Block(len(s.f.Blocks)) {
		s.f.Blocks[b].Insts = slices.DeleteFunc(s.f.Blocks[b].Insts, func(v ir.Value) bool { return s.f.Op(v) == ir.OpReplaced })
		if s.graph.Reachable(b) {
			s.order = append(s.order, b)
		}
		s.blocks[b].visited = true
	}
	s.f.Reorder(s.order)
	s.dom = s.graph.Build(s.f).Dom()
}

package shape

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// simplifyBranches leaves only reachable blocks, joined by at most one edge.
func (s *shaper) simplifyBranches() {
	origin, changed := s.sameBlocks(), false
	for b := range s.numBlocks() {
		if only := s.onlyWay(s.Terminator(b)); only != ir.NoBlock {
			end := s.reopen(b)
			end.Br(only)
			changed = true
		} else if s.endsIn(b, ir.OpSwitch) {
			s.lowerSwitch(b)
			changed = true
		}
		for len(origin) < len(s.Blocks) {
			origin = append(origin, b)
		}
	}
	if changed {
		s.matchPhis(origin)
	}
	s.keepBlocks(s.graph().Reachable)
}

// onlyWay returns the one block that a CondBr or switch can go to, or NoBlock.
func (s *shaper) onlyWay(branch ir.Value) ir.Block {
	op := s.Op(branch)
	if op != ir.OpCondBr && op != ir.OpSwitch {
		return ir.NoBlock
	}
	targets, x := s.Targets(branch), s.Arg(branch, 0)
	if s.IsUndefined(x) || !slices.ContainsFunc(targets, func(t ir.Block) bool { return t != targets[0] }) {
		return targets[0]
	}
	n, ok := s.Uint(x)
	switch {
	case !ok:
		return ir.NoBlock
	case op == ir.OpCondBr:
		return targets[1-n]
	}
	return targets[1+slices.IndexFunc(s.Args(branch)[1:], func(c ir.Value) bool { return s.Inst(c).Aux == n })]
}

// run is an inclusive range of a switch's values that go to one block.
type run struct {
	lo, hi uint64
	to     ir.Block
}

// chainLength is the most runs that are tested one by one, not bisected.
const chainLength = 3

// tree emits the branches for one switch.
type tree struct {
	ir.Builder
	x        ir.Value
	fallback ir.Block // NoBlock if every value has a case
}

func (s *shaper) lowerSwitch(b ir.Block) {
	sw := s.Terminator(b)
	args, targets := s.Args(sw), s.Targets(sw)
	t := tree{x: args[0], fallback: targets[0]}
	insts := s.Blocks[t.fallback].Insts
	exhaustive := len(insts) == 1 && s.Op(insts[0]) == ir.OpUnreachable
	t.Builder = s.reopen(b)
	bits := s.Type(t.x).Bits()
	if bits > 64 {
		for i, c := range args[1:] {
			t.branchOff(t.Compare(ir.EQ, t.x, c), targets[i+1])
		}
		t.Br(t.fallback)
		return
	}
	runs := make([]run, 0, len(args)-1)
	for i, c := range args[1:] {
		if n := s.Inst(c).Aux; targets[i+1] != t.fallback {
			runs = append(runs, run{n, n, targets[i+1]})
		}
	}
	if exhaustive {
		t.fallback = ir.NoBlock
	}
	t.bisect(mergeRuns(runs, exhaustive), 0, ir.Mask(bits))
}

func mergeRuns(runs []run, acrossGaps bool) []run {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.lo, b.lo) })
	merged := runs[:1]
	for _, r := range runs[1:] {
		if last := &merged[len(merged)-1]; last.to == r.to && (acrossGaps || last.hi+1 == r.lo) {
			last.hi = r.hi
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// bisect ends the current block, where x is known to lie in [lo, hi].
func (t *tree) bisect(runs []run, lo, hi uint64) {
	if len(runs) <= chainLength {
		t.chain(runs, lo, hi)
		return
	}
	half := len(runs) / 2
	pivot, below, above := runs[half].lo, t.NewBlock(), t.NewBlock()
	t.CondBr(t.compare(ir.ULT, t.x, pivot), below, above)
	t.Block = below
	t.bisect(runs[:half], lo, pivot-1)
	t.Block = above
	t.bisect(runs[half:], pivot, hi)
}

func (t *tree) chain(runs []run, lo, hi uint64) {
	for i, r := range runs {
		last := i == len(runs)-1
		if t.fallback == ir.NoBlock {
			lo = r.lo
		}
		switch {
		case r.lo == lo && r.hi == hi, last && t.fallback == ir.NoBlock:
			t.Br(r.to)
			return
		case last:
			t.CondBr(t.within(r, lo, hi), r.to, t.fallback)
			return
		}
		t.branchOff(t.within(r, lo, hi), r.to)
		if r.lo == lo {
			lo = r.hi + 1
		}
	}
}

func (t *tree) branchOff(cond ir.Value, to ir.Block) {
	next := t.NewBlock()
	t.CondBr(cond, to, next)
	t.Block = next
}

// within tests whether x, known to lie in [lo, hi], lies in r.
func (t *tree) within(r run, lo, hi uint64) ir.Value {
	switch {
	case r.lo == r.hi:
		return t.compare(ir.EQ, t.x, r.lo)
	case r.lo == lo:
		return t.compare(ir.ULE, t.x, r.hi)
	case r.hi == hi:
		return t.compare(ir.UGE, t.x, r.lo)
	}
	return t.compare(ir.ULE, t.Binary(ir.OpAdd, t.x, t.Const(t.Type(t.x), -r.lo)), r.hi-r.lo)
}

func (t *tree) compare(pred ir.Pred, x ir.Value, n uint64) ir.Value {
	return t.Compare(pred, x, t.Const(t.Type(x), n))
}

// freezeConstantConditions hides the constants that could not be folded in
// time: expressions, and what removing a phi brought to light.
func (s *shaper) freezeConstantConditions() {
	for b := range s.numBlocks() {
		if end := s.Terminator(b); s.Op(end) == ir.OpCondBr && s.IsConstant(s.Arg(end, 0)) {
			frozen := s.New(ir.Inst{Op: ir.OpFreeze, Type: ir.I1}, s.Arg(end, 0))
			s.Insert(b, len(s.Blocks[b].Insts)-1, frozen)
			s.SetArg(end, 0, frozen)
		}
	}
}

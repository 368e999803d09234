package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// alloca sets v aside for the entry block.
func (l *Legalizer) alloca(v ir.Value) ir.Value {
	count, fixed := l.b.Uint(l.b.Arg(v, 0))
	in := l.b.Inst(v)
	if !fixed {
		l.b.Refuse("SPIR-V has no dynamic stack: an alloca needs a constant size")
	}
	if in.Type.Space() != machine.Private {
		l.b.Refuse("an alloca must be in address space 0")
	}
	t := in.AuxType()
	if count != 1 {
		t = l.m.Types.Array(t, count)
	}
	in.Aux, in.Block = uint64(machine.Storage(l.m, t)), ir.Entry
	l.allocas = append(l.allocas, v)
	return v
}

// checkAllocasInLoops refuses those that one variable cannot stand for. Each iteration
// has memory of its own, which shows only if a later one can still reach it.
func (l *Legalizer) checkAllocasInLoops() {
	f := l.b.Func
	var uses *cfg.Uses
	for b := ir.Entry + 1; int(b) < len(f.Blocks); b++ {
		for _, v := range f.Blocks[b].Insts {
			if f.Op(v) != ir.OpAlloca {
				continue
			}
			if uses == nil {
				uses = new(cfg.Uses).Build(f)
				l.graph.Build(f)
			}
			if l.graph.Loops().Depth(b) > 0 && !l.isFreedInLoop(v) && l.mayOutliveIteration(v, uses) {
				ir.Refuse(f.Errorf(v, "SPIR-V has no dynamic stack, and a later iteration of the loop may still use this alloca").
					WithHint("move it to the entry block, or end its life with llvm.lifetime.end or llvm.stackrestore"))
			}
		}
	}
}

// isFreedInLoop reports whether every way from the alloca back to itself frees it.
func (l *Legalizer) isFreedInLoop(alloca ir.Value) bool {
	f, home := l.b.Func, l.b.Inst(alloca).Block
	place := slices.Index(f.Blocks[home].Insts, alloca)
	frees := func(v ir.Value) bool {
		switch f.Inst(v).Intrinsic() {
		case ir.LifetimeEnd:
			return f.Arg(v, 0) == alloca
		case ir.Stackrestore:
			save := f.Inst(f.Arg(v, 0))
			return save.Intrinsic() == ir.Stacksave && l.graph.Dom().Dominates(save.Block, home) &&
				!slices.Contains(f.Blocks[home].Insts[place:], f.Arg(v, 0))
		}
		return false
	}
	if slices.ContainsFunc(f.Blocks[home].Insts[place:], frees) {
		return true
	}
	seen, stack := make([]bool, len(f.Blocks)), slices.Clone(f.Succs(home))
	for len(stack) > 0 {
		b := dense.Pop(&stack)
		if b == home {
			return false
		}
		if !seen[b] && !slices.ContainsFunc(f.Blocks[b].Insts, frees) {
			seen[b], stack = true, append(stack, f.Succs(b)...)
		}
	}
	return true
}

// mayOutliveIteration reports whether an address in the alloca crosses a back edge, or gets where it cannot be followed.
func (l *Legalizer) mayOutliveIteration(alloca ir.Value, uses *cfg.Uses) bool {
	f, loops := l.b.Func, l.graph.Loops()
	derived := []ir.Value{alloca}
	for i := 0; i < len(derived); i++ {
		for _, user := range uses.Of(derived[i]) {
			switch in := f.Inst(user); {
			case in.Op == ir.OpPhi && loops.IsHeader(in.Block) && loops.Contains(loops.Of(in.Block), f.Inst(alloca).Block),
				in.Op == ir.OpPtrToInt, in.Op == ir.OpCall && captures(f, user, derived[i]),
				(in.Op == ir.OpStore || in.Op == ir.OpAtomicRMW || in.Op == ir.OpCmpXchg) && slices.Contains(f.Args(user)[1:], derived[i]):
				return true
			case (in.Type.IsPtr() || in.Type.IsAggregate()) && in.Op != ir.OpLoad && !slices.Contains(derived, user):
				derived = append(derived, user)
			}
		}
	}
	return false
}

func captures(f *ir.Func, call, pointer ir.Value) bool {
	for i, arg := range f.Args(call) {
		callee := f.Callee(call)
		if arg == pointer && f.SiteOf(call).AttrsOf(i).Value("captures") != "none" && (callee == nil || callee.AttrsOf(i).Value("captures") != "none") {
			return true
		}
	}
	return false
}

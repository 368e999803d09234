// Package simplify is instruction combining, global value numbering (GVN) and
// dead code elimination, in one walk down the dominator tree. The numbering is
// Briggs, Cooper and Simpson's dominator-based one (1997). A load is numbered with
// the last write that may reach it, as in memory SSA, which gives store forwarding
// and redundant load elimination. On the way the pass folds constants, applies the
// identities of rules.txt, tracks known bits, and removes trivial phis, decided
// branches and overwritten stores.
//
// It never turns an operation into poison, and reads an undefined operand of
// arithmetic as zero, so one undefined part never spoils a value's other parts.
package simplify

//go:generate go run ./gen

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/fold"
)

// Simplifier holds buffers that are reused from function to function. The zero
// value is ready.
type Simplifier struct {
	Target analysis.Target // may be nil
	Spaces alias.Spaces
	// Legal says that the IR has been legalised, and must stay so.
	Legal bool

	f       *ir.Func
	mode    fold.Mode
	graph   *cfg.Graph
	aliases alias.Analysis
	dom     *cfg.Tree

	values  []valueInfo
	blocks  []blockInfo
	numbers numbering
	memory  memory

	block   ir.Block
	out     []ir.Value // the block's instructions so far
	root    ir.Inst    // the instruction whose replacement is being made
	depth   int        // of replacements within replacements
	cut     bool       // an edge is gone
	stack   []ir.Value
	order   []ir.Block
	onFired func(line int) // for tests
}

type valueInfo struct {
	known lattice.KnownBits
	// uses only guides choices; it may be off.
	uses int32
	// state is the memory that a load or the like reads.
	state state
	// A condition has the value decision wherever decidedIn dominates, if that
	// is not the entry.
	decidedIn ir.Block
	decision  bool
	live      bool
}

type blockInfo struct {
	entries int32 // edges that lead here, other than from blocks that it dominates
	visited bool
	exit    state
}

// Run simplifies f.
func (s *Simplifier) Run(f *ir.Func) {
	s.f, s.mode, s.cut, s.graph = f, fold.ModeOf(f), false, cfg.Borrow(f)
	s.dom = s.graph.Dom()
	s.aliases.Spaces = s.Spaces
	s.aliases.Run(f, s.graph)
	s.survey()
	for _, b := range s.dom.Preorder() {
		s.visitBlock(b)
	}
	s.dropUnreachable()
	s.revisitPhis()
	s.removeDead()
	s.f = nil
	s.graph.Release()
	s.aliases.Release()
	dense.Recycle(&s.values)
	dense.Recycle(&s.numbers.first)
	dense.Recycle(&s.numbers.slots)
	dense.Recycle(&s.memory.writes)
	dense.Recycle(&s.out)
}

func (s *Simplifier) survey() {
	f := s.f
	s.values = dense.Zeroed(dense.Emptied(s.values, f.NumValues()+f.NumValues()/8), f.NumValues())
	s.blocks = dense.Zeroed(s.blocks, len(f.Blocks))
	s.memory.reset()
	for b := range ir.Block(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Insts {
			for _, arg := range f.Args(v) {
				s.values[arg].uses++
			}
			if !f.Op(v).IsPure() && len(f.Blocks) > 1 {
				s.memory.written |= s.aliases.Writes(v)
			}
		}
		for _, to := range s.graph.Succs(b) {
			if !s.dom.Dominates(to, b) {
				s.blocks[to].entries++
			}
		}
	}
	s.numbers.reset(f.NumValues(), f.Size())
}

// info returns v's record, until a value is added.
func (s *Simplifier) info(v ir.Value) *valueInfo {
	for int(v) >= len(s.values) {
		s.values = append(dense.Roomy(s.values), valueInfo{})
	}
	return &s.values[v]
}

func (s *Simplifier) visitBlock(b ir.Block) {
	f := s.f
	s.block, s.out = b, dense.Emptied(s.out, len(f.Blocks[b].Insts))
	s.enterMemory()
	if b != ir.Entry && s.blocks[b].entries == 0 {
		s.keepOnlyEdge(-1)
	} else {
		s.learnFromEdge()
		for _, v := range f.Blocks[b].Insts {
			s.root = *f.Inst(v)
			s.visit(v)
		}
		f.Blocks[b].Insts = append(f.Blocks[b].Insts[:0], s.out...)
	}
	s.blocks[b].visited, s.blocks[b].exit = true, s.memory.now
}

// visit returns what stands for v: a simpler value, or v, now placed in the block.
func (s *Simplifier) visit(v ir.Value) ir.Value {
	s.updateArgs(v)
	with := s.simpler(v)
	if with == ir.None {
		s.out = append(s.out, v)
		return v
	}
	uses := s.info(v).uses
	s.info(with).uses += uses
	s.release(v, maxReleaseDepth)
	s.f.Replace(v, with)
	return with
}

func (s *Simplifier) updateArgs(v ir.Value) {
	f := s.f
	for i, arg := range f.Args(v) {
		switch in := f.Inst(arg); {
		case in.Block != ir.NoBlock:
		case in.Op == ir.OpReplaced:
			f.SetArg(v, i, f.Resolve(arg))
		case in.Op == ir.OpAggregate || in.Op > ir.OpParam:
			f.SetArg(v, i, s.internConstant(arg))
		}
	}
}

// simpler returns a value that can take v's place, or None.
func (s *Simplifier) simpler(v ir.Value) ir.Value {
	switch in := s.f.Inst(v); {
	case in.Op == ir.OpPhi:
		return s.visitPhi(v)
	case in.Op.IsTerminator():
		s.visitTerminator(v)
		return ir.None
	case !in.Op.IsPure() && (in.Op != ir.OpIntrinsic || in.Intrinsic().Is(ir.Effect|ir.Reads|ir.Convergent)):
		return s.visitEffect(v)
	}
	if with := s.algebra(v); with != ir.None {
		return with
	}
	return s.decided(s.number(v))
}

// maxDepth bounds the rewriting of what rules make.
const maxDepth = 12

// algebra simplifies the pure instruction v by itself.
func (s *Simplifier) algebra(v ir.Value) ir.Value {
	if with := s.constant(v); with != ir.None {
		return with
	}
	s.orderOperands(v)
	t := s.f.Type(v)
	if isInteger(t) {
		k := s.derive(v)
		if k.One == k.Most(t.Bits()) {
			return s.f.Const(t, k.One)
		}
		s.info(v).known = k
		s.inferFlags(v)
	}
	if s.depth >= maxDepth {
		return ir.None
	}
	if with := s.structure(v); with != ir.None || !fold.IsNumber(t) && (!t.IsPtr() || t.IsVector()) {
		return with
	}
	return s.rewrite(v)
}

// constant folds an instruction whose arguments are all numbers.
func (s *Simplifier) constant(v ir.Value) ir.Value {
	f, args := s.f, s.f.Args(v)
	var bits [3]uint64
	if len(args) == 0 || len(args) > len(bits) {
		return ir.None
	}
	op, all := f.Op(v), true
	for i, arg := range args {
		in := f.Inst(arg)
		switch {
		case in.Op == ir.OpInt || in.Op == ir.OpFloat:
			bits[i], all = in.Aux, all && in.Type.Bits() <= 64
		case !f.IsUndefined(arg) || !fold.IsNumber(in.Type) || op == ir.OpBitcast || op == ir.OpSelect:
			all = false
		case op.IsBinary():
			f.SetArg(v, i, f.Const(in.Type, 0))
		}
	}
	if !all {
		return ir.None
	}
	result, ok := s.mode.Scalar(f.Inst(v), f.Type(args[0]), bits)
	if target, folds := s.Target.(fold.Folder); !ok && folds && fold.IsNumber(f.Type(v)) {
		result, ok = target.Fold(f.Inst(v).Intrinsic(), s.width(args[0]), bits)
	}
	if !ok {
		return ir.None
	}
	return f.Const(f.Type(v), result)
}

// orderOperands moves a constant to the right.
func (s *Simplifier) orderOperands(v ir.Value) {
	in, args := s.f.Inst(v), s.f.Args(v)
	if len(args) < 2 || !s.f.IsConstant(args[0]) || s.f.IsConstant(args[1]) {
		return
	}
	switch {
	case in.Op == ir.OpICmp || in.Op == ir.OpFCmp:
		in.Sub = uint8(in.Pred().Swapped())
	case !commutes(in):
		return
	}
	args[0], args[1] = args[1], args[0]
}

// commutes reports whether the first two arguments may trade places.
func commutes(in *ir.Inst) bool {
	switch in.Intrinsic() {
	case ir.SMin, ir.SMax, ir.UMin, ir.UMax, ir.FMA, ir.FMulAdd, ir.UMulHi, ir.SMulHi:
		return true
	}
	return in.Op.IsCommutative() || in.Op == ir.OpICmp && in.Pred() <= ir.NE
}

// make simplifies a new instruction and places it before the one being visited.
func (s *Simplifier) make(in ir.Inst, args ...ir.Value) ir.Value {
	in.Pos = s.root.Pos
	v := s.f.New(in, args...)
	s.f.Inst(v).Block = s.block
	for _, arg := range args {
		s.info(arg).uses++
	}
	s.depth++
	v = s.visit(v)
	s.depth--
	return v
}

const maxReleaseDepth = 3

// release takes back the uses that v makes.
func (s *Simplifier) release(v ir.Value, depth int) {
	for _, arg := range s.f.Args(v) {
		info := s.info(arg)
		if info.uses--; info.uses == 0 && depth > 0 && s.f.Inst(arg).Block != ir.NoBlock && s.f.Op(arg).IsPure() {
			s.release(arg, depth-1)
		}
	}
}

// removeDead keeps only what effects depend on.
func (s *Simplifier) removeDead() {
	f := s.f
	s.info(ir.Value(f.NumValues()))
	for v := range f.Instructions {
		if f.Op(v) != ir.OpReplaced && f.HasEffect(v) && !s.isIdle(v) {
			s.markLive(v)
		}
	}
	for b := range f.Blocks {
		f.Blocks[b].Insts = slices.DeleteFunc(f.Blocks[b].Insts, func(v ir.Value) bool {
			if !s.values[v].live && f.Op(v) != ir.OpReplaced {
				f.Remove(v)
			}
			return !s.values[v].live
		})
	}
}

// isIdle reports whether v is a hint that says nothing.
func (s *Simplifier) isIdle(v ir.Value) bool {
	id := s.f.Inst(v).Intrinsic()
	return id == ir.Donothing || id == ir.Assume && s.f.IsConstant(s.f.Resolve(s.f.Arg(v, 0)))
}

func (s *Simplifier) markLive(v ir.Value) {
	s.values[v].live = true
	for s.stack = append(s.stack[:0], v); len(s.stack) > 0; {
		for _, arg := range s.f.ResolveArgs(dense.Pop(&s.stack)) {
			if !s.values[arg].live {
				s.values[arg].live = true
				s.stack = append(s.stack, arg)
			}
		}
	}
}

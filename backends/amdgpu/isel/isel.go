// Package isel translates legal IR, in the form that shape.Structure leaves,
// into machine SSA on the per-lane graph.
//
// A value becomes a list of 32-bit words, each a register or a constant, so
// taking values apart and putting them together costs nothing. An operation
// whose words are all scalar runs on the scalar unit if that can do it. Every
// i1 is a lane mask, whose bits count only for the lanes that computed it.
//
// The method is macro expansion and then peephole combining (Davidson and Fraser,
// "Code Selection through Object Code Optimization", 1984):
//
//  1. The Selector emits code for every value. A pattern may look through its
//     operands' instructions, whose own code is then perhaps dead.
//  2. liveness finds the dead code, and counts uses.
//  3. The combiner fuses instructions, the vectoriser packs pairs of them, and the
//     constantPool hoists constants.
//  4. The placer copies each operand to where its instruction can read it.
//
// So for "%s = shl %x, 2; %r = add %s, %y" step 1 emits v_lshlrev_b32 and
// v_add_nc_u32, and step 3 makes v_lshl_add_u32 of them if %s has no other use.
package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Facts answers the selector's questions about values. The least precise
// answers (true, zero, false) give slower code that is still right.
type Facts interface {
	Divergent(v ir.Value) bool
	// Zeros returns the bits of an integer or pointer that are always clear.
	Zeros(v ir.Value) uint64
	// FitsSigned reports whether v is the sign extension of its low n bits.
	FitsSigned(v ir.Value, n int) bool
	// SameObject reports whether a GEP's base and result lie in one object.
	SameObject(gep ir.Value) bool
}

// Context is what the function's place in its module adds.
type Context struct {
	Graph *cfg.Graph
	Facts Facts
	// InputsOf returns the inputs that a callee needs.
	InputsOf func(callee *ir.Func) target.Inputs
	// ImplicitOffset is where a kernel's callees find the implicit arguments.
	ImplicitOffset int
	// Mods are the modifiers of the instructions that legalisation chose.
	Mods []isa.Mods
	// KeepsNaN is set if the function may run in the mode where a clamp lets NaN by.
	KeepsNaN bool
	// Selected, if set, is called once Facts will be asked no more.
	Selected func()
	// NoCombine turns fusion off.
	NoCombine bool
	// Unfolded, if set, hears of each constant offset that needs an addition.
	Unfolded func(*ir.Func, Unfolded)
}

// Selector matches the IR's instructions. It and its parts hold buffers that
// are reused from function to function.
type Selector struct {
	valueMap
	conds  conditions
	memory addresser
	abi    convention
	phis   phiLowering

	liveness   liveness
	vectoriser vectoriser
	constants  constantPool
	placer     placer

	diverges bool   // at some branch
	decisive []bool // by value, once a volatile load has asked
}

// connect points the parts at what they share.
func (s *Selector) connect() {
	s.conds.valueMap, s.memory.valueMap, s.abi.valueMap, s.phis.valueMap = &s.valueMap, &s.valueMap, &s.valueMap, &s.valueMap
	s.abi.memory, s.liveness.emitter = &s.memory, &s.emitter
	s.vectoriser.liveness = &s.liveness
	s.constants.liveness, s.placer.liveness, s.placer.constants = &s.liveness, &s.liveness, &s.constants
}

// Run selects m.IR into m, which is freshly reset and has its Inputs.
func (s *Selector) Run(m *mir.Func, ctx Context) error {
	s.Context, s.f, s.m, s.t, s.err = ctx, m.IR, m, m.Target, nil
	s.decisive = nil
	s.connect()
	defer s.recycle()
	s.values = dense.Zeroed(s.values, s.f.NumValues())
	s.survey()
	size := s.f.Size()
	s.words, s.code = dense.Emptied(s.words, 2*size), dense.Emptied(s.code, size+size/4+32)
	s.starts, m.Regs = s.starts[:0], append(dense.Emptied[mir.RegInfo](nil, 2*size), m.Regs...)
	s.copyGraph()
	s.phis.planPhis()
	for b := range s.f.Blocks {
		s.selectBlock(ir.Block(b))
		if s.err != nil {
			return s.err
		}
	}
	s.starts = append(s.starts, int32(len(s.code)))
	s.recycleValues()
	s.liveness.heads, s.constants.shared = s.phis.heads, s.constants.shared[:0]
	s.liveness.findLive()
	s.placer.rebasings = nil
	if !ctx.NoCombine {
		cb := combiner{liveness: &s.liveness}
		cb.combine()
		s.placer.rebasings = cb.rebase()
		cb.pairAccesses()
		s.vectoriser.run()
		s.constants.shareConstants()
	}
	s.placer.finish()
	return nil
}

// recycleValues gives up what is known of the IR, so that the later steps have its memory.
func (s *Selector) recycleValues() {
	dense.Recycle(&s.values)
	dense.Recycle(&s.words)
	if s.Selected != nil {
		s.Selected()
	}
}

func (s *Selector) recycle() {
	dense.Recycle(&s.code)
	dense.Recycle(&s.liveness.uses)
	dense.Recycle(&s.liveness.defs)
	dense.Recycle(&s.liveness.earlier)
}

// survey counts uses, finds calls and guesses at banks.
func (s *Selector) survey() {
	s.diverges, s.phis.freezes = false, false
	for b := range s.f.Blocks {
		for _, v := range s.f.Blocks[b].Insts {
			in, args := s.f.Inst(v), s.f.Args(v)
			vector := in.Type != ir.I1 && (s.Facts.Divergent(v) || s.needsVectorUnit(v))
			for _, arg := range args {
				s.values[arg].uses++
				vector = vector || s.values[arg].vector && in.Type != ir.I1 && !returnsToSGPR(in)
			}
			s.values[v].vector = vector
			switch {
			case in.Op == ir.OpCall && s.f.Op(args[len(args)-1]) != ir.OpAsm:
				s.m.Frame.HasCalls = true
			case in.Op == ir.OpCondBr:
				s.diverges = s.diverges || s.Facts.Divergent(v)
			case in.Op == ir.OpFreeze:
				s.phis.freezes = s.phis.freezes || !s.Facts.Divergent(v)
			case in.Intrinsic() == ir.Stackrestore:
				s.m.Frame.Dynamic = true
			case in.Op == ir.OpSExt && s.f.Op(args[0]) == ir.OpLoad:
				s.values[args[0]].extra = 1
			}
		}
	}
}

func (s *Selector) copyGraph() {
	loops := s.Graph.Loops()
	s.m.Blocks = make([]mir.Block, len(s.f.Blocks))
	numEdges := 0
	for b := range s.f.Blocks {
		numEdges += len(s.Graph.Succs(ir.Block(b)))
	}
	edges := make([]int32, 0, 2*numEdges)
	list := func(blocks []ir.Block) []int32 {
		start := len(edges)
		for _, b := range blocks {
			edges = append(edges, int32(b))
		}
		return edges[start:len(edges):len(edges)]
	}
	for i := range s.m.Blocks {
		b, block := ir.Block(i), &s.m.Blocks[i]
		block.Preds, block.Succs, block.Loop = list(s.Graph.Preds(b)), list(s.f.Succs(b)), -1
		if depth := loops.Depth(b); depth > 0 {
			block.Loop, block.Depth = int32(loops.Header(loops.Of(b))), int32(depth)
		}
	}
}

func (s *Selector) selectBlock(b ir.Block) {
	s.block, s.value, s.pos = b, ir.None, 0
	s.starts = append(s.starts, int32(len(s.code)))
	s.copies.forget(len(s.code))
	if b == ir.Entry {
		s.abi.enter()
	}
	for _, v := range s.f.Blocks[b].Insts {
		in := s.f.Inst(v)
		s.value, s.pos = v, in.Pos
		s.selectInst(v, in)
		if s.err != nil {
			return
		}
		if in.Type == ir.I64 && s.Facts.Zeros(v)>>32 == 1<<32-1 {
			s.wordsOf(v)[1] = zero
		}
	}
}

func (s *Selector) selectInst(v ir.Value, in *ir.Inst) {
	switch op := in.Op; {
	case op == ir.OpFNeg, op.IsBinary() && in.Type.IsFloat():
		s.floatArithmetic(v, in)
	case op.IsBinary() && in.Type == ir.I1:
		s.maskLogic(v, in)
	case op.IsBinary(), op == ir.OpGEP:
		s.integerArithmetic(v, in)
	case op.IsCast():
		s.cast(v, in)
	case op.IsTerminator():
		s.terminator(v, in)
	case op == ir.OpIntrinsic:
		s.intrinsic(v, in)
	case selectors[op] != nil:
		selectors[op](s, v, in)
	default:
		s.unsupported()
	}
}

var selectors = [ir.NumOps]func(*Selector, ir.Value, *ir.Inst){
	ir.OpICmp:           (*Selector).compare,
	ir.OpFCmp:           (*Selector).floatCompare,
	ir.OpSelect:         (*Selector).choose,
	ir.OpFreeze:         (*Selector).freeze,
	ir.OpExtractElement: (*Selector).extract,
	ir.OpBuildVector:    (*Selector).build,
	ir.OpPhi:            func(s *Selector, v ir.Value, in *ir.Inst) { s.phis.phi(v, in) },
	ir.OpAlloca:         (*Selector).alloca,
	ir.OpLoad:           (*Selector).load,
	ir.OpStore:          (*Selector).store,
	ir.OpAtomicRMW:      (*Selector).atomic,
	ir.OpCmpXchg:        (*Selector).atomic,
	ir.OpFence:          (*Selector).fence,
	ir.OpCall:           (*Selector).call,
}

func (s *Selector) terminator(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpRet:
		s.abi.leave(v)
	case ir.OpBr:
		s.phis.feedSuccessors(false)
		s.emit(isa.S_BRANCH, none)
	case ir.OpCondBr:
		s.branch(s.f.Arg(v, 0))
	default:
		s.unsupported()
	}
}

func (s *Selector) branch(cond ir.Value) {
	divergent := s.Facts.Divergent(cond)
	s.phis.feedSuccessors(divergent)
	cond, negated := s.withoutNot(cond)
	if negated {
		slices.Reverse(s.m.Blocks[s.block].Succs)
	}
	if divergent {
		s.emit(mir.Split, none, s.inBank(mir.SGPR, s.wordsOf(cond)...))
		return
	}
	s.conds.setSCC(cond)
	s.emit(isa.S_CBRANCH_SCC1, none)
}

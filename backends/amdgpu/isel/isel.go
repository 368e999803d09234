// Package isel translates legal IR, in the form that shape.Structure leaves,
// into machine SSA on the per-lane graph.
//
// A value becomes a list of 32-bit words, each a register or a constant, so
// taking values apart and putting them together costs nothing. An operation
// whose words are all scalar runs on the scalar unit if that can do it. Every
// i1 is a lane mask, whose bits count only for the lanes that computed it.
//
// Selection emits code for every value and lets patterns look through their
// operands. What that leaves unused is dropped; then neighbours are fused, and
// last each operand is moved to where its instruction can read it.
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
	// NoCombine turns fusion off.
	NoCombine bool
	// Unfolded, if set, hears of each constant offset that needs an addition.
	Unfolded func(*ir.Func, Unfolded)
}

// Selector holds buffers that are reused from function to function.
type Selector struct {
	Context
	f      *ir.Func
	m      *mir.Func
	t      *target.Target
	err    error
	block  ir.Block
	value  ir.Value // being selected
	pos    ir.Pos
	inputs [target.NumInputs]mir.Operand
	// returnAddress is absent in a kernel.
	returnAddress mir.Operand
	diverges      bool // at some branch
	freezes       bool // some uniform value

	values     []valueInfo
	words      []word
	joins      []join
	phis       []phiInfo
	phiRegs    []mir.Reg
	regs       []mir.Reg // scratch space for tuples
	shared     []sharedConstant
	scc        mir.Inst // the compare whose result SCC still holds, while finishing
	copies     copyCache
	code       []mir.Inst
	spare      []mir.Inst
	starts     []int32 // of each block in code, and then its end
	defs       []int32 // by register: see definitions
	earlier    []int32
	uses       []int32
	live       []bool
	worklist   []mir.Reg
	vectorPhis []mir.Phi
	heads      []mir.Reg // by register: the first word of its variable
	blockStart int32     // in code, of the block being combined

	nextAGPR isa.Reg // for the operands of the inline assembly in hand
}

type valueInfo struct {
	words int32 // one more than the index of its first word
	uses  int32
	// extra is an alloca's frame offset, a phi's index in phis, where the
	// words of a global or of a second result are, or 1 for a signed load.
	extra  int32
	vector bool // likely to end up in VGPRs
}

// Run selects m.IR into m, which is freshly reset and has its Inputs. The
// result uses the selector's memory until the next Run.
func (s *Selector) Run(m *mir.Func, ctx Context) error {
	s.Context, s.f, s.m, s.t, s.err = ctx, m.IR, m, m.Target, nil
	s.values = dense.Zeroed(s.values, s.f.NumValues())
	size := s.survey()
	s.words, s.code = dense.Emptied(s.words, 2*size), dense.Emptied(s.code, size+size/4+32)
	s.starts, s.phiRegs, m.Regs = s.starts[:0], s.phiRegs[:0], slices.Grow(m.Regs, 2*size)
	s.copyGraph()
	s.planPhis()
	for b := range s.f.Blocks {
		s.selectBlock(ir.Block(b))
		if s.err != nil {
			return s.err
		}
	}
	s.starts = append(s.starts, int32(len(s.code)))
	s.findLive()
	s.shared = s.shared[:0]
	if !ctx.NoCombine {
		s.combine()
		s.shareConstants()
	}
	s.finish()
	return nil
}

// survey counts uses, finds calls and guesses at banks. It returns the number of instructions.
func (s *Selector) survey() (size int) {
	s.diverges, s.freezes = false, false
	for b := range s.f.Blocks {
		size += len(s.f.Blocks[b].Insts)
		for _, v := range s.f.Blocks[b].Insts {
			in, args := s.f.Inst(v), s.f.Args(v)
			vector := in.Type != ir.I1 && (s.Facts.Divergent(v) || s.needsVectorUnit(v))
			for _, arg := range args {
				s.values[arg].uses++
				vector = vector || s.values[arg].vector && in.Type != ir.I1 && !readsBack(in)
			}
			s.values[v].vector = vector
			switch {
			case in.Op == ir.OpCall && s.f.Op(args[len(args)-1]) != ir.OpAsm:
				s.m.Frame.HasCalls = true
			case in.Op == ir.OpCondBr:
				s.diverges = s.diverges || s.Facts.Divergent(v)
			case in.Op == ir.OpFreeze:
				s.freezes = s.freezes || !s.Facts.Divergent(v)
			case in.Intrinsic() == ir.Stackrestore:
				s.m.Frame.Dynamic = true
			case in.Op == ir.OpSExt && s.f.Op(args[0]) == ir.OpLoad:
				s.values[args[0]].extra = 1
			}
		}
	}
	return size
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
		s.enter()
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
	ir.OpPhi:            (*Selector).phi,
	ir.OpAlloca:         (*Selector).alloca,
	ir.OpLoad:           (*Selector).load,
	ir.OpStore:          (*Selector).store,
	ir.OpAtomicRMW:      (*Selector).atomic,
	ir.OpCmpXchg:        (*Selector).atomic,
	ir.OpFence:          (*Selector).fence,
	ir.OpCall:           (*Selector).call,
	ir.OpIntrinsic:      (*Selector).intrinsic,
}

func (s *Selector) failf(format string, args ...any) {
	if s.err == nil {
		s.err = s.f.Errorf(s.value, format, args...)
	}
}

func (s *Selector) unsupported() {
	in := s.f.Inst(s.value)
	if id := in.Intrinsic(); id != ir.NotIntrinsic {
		s.failf("llvm.%s is not supported in this form on %s, and @%s uses it", id.Name(), s.t.Name, s.f.Origin(s.value).Name)
		return
	}
	s.failf("this form of %s is not supported on %s", in.Op, s.t.Name)
}

// emit appends an instruction, and returns it until the next one.
func (s *Selector) emit(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	if op < isa.NumOps && !s.t.Supports(op) {
		s.unsupported()
	}
	s.code = append(dense.Roomy(s.code), mir.Inst{Op: op, Pos: s.pos})
	in := s.last()
	in.Dst[0] = dst
	copy(in.Src[:], src)
	return in
}

func (s *Selector) last() *mir.Inst { return &s.code[len(s.code)-1] }

// op emits an instruction with new registers for its results, and returns the first.
func (s *Selector) op(op isa.Op, src ...mir.Operand) mir.Operand {
	in, info := s.emit(op, none, src...), op.Info()
	for i := range int(info.NumDst) {
		bank := mir.SGPR
		if info.Dst[i].Class&isa.MayVGPR != 0 {
			bank = mir.VGPR
		}
		in.Dst[i] = s.m.NewTuple(bank, info.Dst[i].Regs(s.t.Wave64))
	}
	for i := range int(info.NumSrc) {
		if in.Src[i] == none && info.Src[i].Class&isa.MayBeAbsent == 0 {
			in.Src[i] = zero // an undefined word
		}
		if o := &in.Src[i]; o.Kind == mir.Constant && o.Val+0x8000 > 0x17fff && info.Src[i].Type.Bits() == 16 {
			o.Val &= 0xffff // the rest is not read, and cannot be encoded
		}
	}
	return in.Dst[0]
}

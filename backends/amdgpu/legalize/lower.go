package legalize

import (
	"slices"
	"sync"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A lowerer rewrites one function, block by block in reverse post-order. Each
// value of the input becomes a list of scalars: see values.go.
type lowerer struct {
	builder
	plan   *Plan
	target *target.Target
	attrs  target.Attributes
	kernel *Kernel // nil in a callee
	graph  cfg.Graph

	values
	uses     []int32    // by value of the input
	last     []ir.Block // by block of the input: where its terminator went
	phis     []value    // of the input
	deferred []phiEdge
	retired  []value // the instructions that were not kept
	allocas  []value
	stack    stack

	at      value   // the instruction being lowered
	pending []value // it, and those after it in its block
	op      operation
	bits    bitString
	words   []value

	resultAddress value // where a result too large for registers goes
	lastDivision  division
	merger        merger
}

var lowerers = sync.Pool{New: func() any { return new(lowerer) }}

func (l *lowerer) run(p *Plan, f *ir.Func) {
	l.start(p, f)
	for _, b := range l.graph.RPO() {
		l.block(b)
	}
	l.finishPhis()
	for _, v := range l.retired {
		f.Remove(v)
	}
	f.Blocks[ir.Entry].Insts = slices.Insert(f.Blocks[ir.Entry].Insts, 0, l.allocas...)
	if len(f.Blocks) > len(l.last) {
		f.Reorder(l.graph.Build(f).RPO())
	}
	if l.target.Optimize {
		l.mergeAccesses()
	}
	l.Func, l.plan, l.kernel = nil, nil, nil
	dense.Recycle(&l.uses)
	dense.Recycle(&l.lowered)
	dense.Recycle(&l.whole)
	dense.Recycle(&l.lists)
	dense.Recycle(&l.retired)
}

func (l *lowerer) start(p *Plan, f *ir.Func) {
	l.Builder, l.plan, l.target, l.kernel = ir.Builder{Func: f}, p, p.Target, p.Of(f).Kernel
	l.hooks = hooks.For(p.Target)
	l.attrs = target.AttributesOf(f)
	l.flushF32, l.flushF64 = l.attrs.FlushF32, l.attrs.FlushF64
	l.hasSharedScratch = p.Target.Has(feature.SharedScratch)
	l.convertsBFloats = p.Target.Supports(isa.V_CVT_PK_BF16_F32)
	l.dynamicF32, l.dynamicF64 = l.attrs.DynamicF32, l.attrs.DynamicF64
	if order := l.graph.Build(f).RPO(); len(order) < len(f.Blocks) {
		f.Reorder(order)
		l.graph.Build(f)
	}
	clear(l.recent[:])
	l.resetValues(f.NumValues())
	l.uses, l.last = dense.Zeroed(l.uses, f.NumValues()), dense.Zeroed(l.last, len(f.Blocks))
	l.phis, l.retired, l.allocas = l.phis[:0], dense.Emptied(l.retired, f.NumValues()), l.allocas[:0]
	l.at, l.pending, l.resultAddress = ir.None, nil, ir.None
	l.stack = stack{grows: p.Of(f).hasAllocas && l.hasDynamicAlloca()}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Insts {
			needsLanes := !takesWholeVectors(f.Inst(v))
			for _, arg := range f.Args(v) {
				l.uses[arg]++
				l.needsLanes[arg] = l.needsLanes[arg] || needsLanes
			}
		}
	}
	size := f.Size()
	f.Reserve(size+size/2, 3*size)
}

// fail refuses the instruction being lowered.
func (l *lowerer) fail(format string, args ...any) { l.failWithHint("", format, args...) }

func (l *lowerer) failWithHint(hint, format string, args ...any) {
	for _, v := range slices.Concat(l.retired, l.pending) { // so that the report can name them
		l.Keep(v)
	}
	ir.Refuse(l.Errorf(l.at, format, args...).WithHint(hint))
}

func (l *lowerer) block(b ir.Block) {
	insts := l.Reopen(b)
	l.lastDivision, l.pending = division{}, insts
	l.forgetExpressions()
	if b == ir.Entry {
		l.enter()
	}
	for i, v := range insts {
		l.at, l.pending, l.Pos = v, insts[i:], l.Inst(v).Pos
		if l.isLegal(v) {
			l.keep(v)
		} else {
			l.retired = append(dense.Roomy(l.retired), v)
			l.lower(v)
		}
		if l.Op(v) == ir.OpPhi && l.Op(insts[i+1]) != ir.OpPhi {
			l.unpackPhis(insts[:i+1])
		}
	}
	l.last[b], l.pending = l.Block, nil
	dense.Recycle(&insts)
}

func (l *lowerer) enter() {
	if l.kernel != nil {
		l.loadKernelArgs()
	} else {
		l.receiveArgs()
	}
	if l.stack.grows {
		l.openStack()
	}
}

// isLegal reports whether v can stay, once its arguments are lowered.
func (l *lowerer) isLegal(v value) bool {
	in := l.Inst(v)
	switch in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpLShr, ir.OpAShr:
		return isWord(in.Type)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return isWord(in.Type) || in.Type == ir.I1
	case ir.OpFAdd, ir.OpFSub:
		return isFloat(in.Type) && !in.Has(ir.AllowContract)
	case ir.OpFMul, ir.OpFNeg:
		return isFloat(in.Type)
	case ir.OpICmp:
		t := l.Type(l.Arg(v, 0))
		return isWord(t) || isPointer(t)
	case ir.OpFCmp:
		return isFloat(l.Type(l.Arg(v, 0))) && in.Pred() != ir.FFalse && in.Pred() != ir.FTrue
	case ir.OpSelect, ir.OpPhi:
		return isScalar(in.Type)
	case ir.OpLoad:
		return l.isLegalAccess(v, in.Type)
	case ir.OpStore:
		return l.isLegalAccess(v, l.Type(l.Arg(v, 1)))
	case ir.OpSwitch:
		return isWord(l.Type(l.Arg(v, 0)))
	case ir.OpBr, ir.OpCondBr, ir.OpUnreachable, ir.OpFence:
		return true
	}
	return false
}

func isWord(t ir.Type) bool  { return t == ir.I32 || t == ir.I64 }
func isFloat(t ir.Type) bool { return t == ir.F32 || t == ir.F64 || t == ir.F16 }

func isPointer(t ir.Type) bool {
	return t.IsPtr() && !t.IsVector() && t.Space() <= target.Private && t.Space() != target.Region
}

func isScalar(t ir.Type) bool { return isWord(t) || isFloat(t) || t == ir.I1 || isPointer(t) }

func (l *lowerer) keep(v value) {
	if l.Op(v) == ir.OpPhi {
		l.phis = append(l.phis, v)
	} else {
		for i, arg := range l.Args(v) {
			if x := l.one(arg); x != arg {
				l.SetArg(v, i, x)
			}
		}
	}
	l.lowered[v] = v
	l.Keep(v)
}

// lower defines v, an instruction or a constant expression, with new code.
func (l *lowerer) lower(v value) {
	switch l.Op(v) {
	case ir.OpPhi:
		l.splitPhi(v)
	case ir.OpBitcast:
		l.lowerBitcast(v)
	case ir.OpGEP:
		l.lowerGEP(v)
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle, ir.OpExtractValue, ir.OpInsertValue, ir.OpBuildVector:
		l.rearrange(v)
	case ir.OpAlloca:
		l.lowerAlloca(v)
	case ir.OpLoad:
		l.lowerLoad(v)
	case ir.OpStore:
		l.lowerStore(v)
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		l.lowerAtomic(v)
	case ir.OpCall:
		l.lowerCall(v)
	case ir.OpIntrinsic:
		l.lowerIntrinsic(v)
	case ir.OpSwitch:
		l.lowerSwitch(v)
	case ir.OpRet:
		l.lowerRet(v)
	default:
		l.lanewise(v)
	}
}

// An operation is one lane of an instruction.
type operation struct {
	ir.Inst         // as in the input
	v       value   // of the input
	to      ir.Type // the scalar type of the (first) result
	from    ir.Type // and of the first argument
	x, y, z value   // the lowered arguments
	second  value   // where an intrinsic that has two results puts the other
}

// lanewise lowers an instruction that treats each of its scalars alone.
func (l *lowerer) lanewise(v value) {
	args := l.Args(v)
	var operands [3][]value
	for i, arg := range args {
		operands[i] = l.scalars(arg)
	}
	lane := func(arg, i int) value {
		if n := len(operands[arg]); n > 0 {
			return operands[arg][min(i, n-1)]
		}
		return ir.None
	}
	in, out := *l.Inst(v), l.define(v)
	to, seconds := in.Type, []value(nil)
	if in.Op == ir.OpIntrinsic && to.IsAggregate() {
		to, out, seconds = l.Module.Types.Member(to, 0), out[:len(out)/2], out[len(out)/2:]
	}
	for i := 0; i < len(out); i++ {
		if hasPairs(in.Type) && i%2 == 0 && i+1 < len(out) {
			if word := l.computePair(v, &operands, i); word != ir.None {
				l.scatterPair(word, to.Scalar(), out[i:])
				i++
				continue
			}
		}
		l.op = operation{Inst: in, v: v, to: to.Scalar(), from: l.Type(args[0]).Scalar(), x: lane(0, i), y: lane(1, i), z: lane(2, i)}
		out[i] = l.compute(&l.op)
		if seconds != nil {
			seconds[i] = l.op.second
		}
	}
}

func (l *lowerer) compute(o *operation) value {
	switch {
	case o.Op == ir.OpSelect:
		return l.choose(o.x, o.y, o.z)
	case o.Op == ir.OpFreeze:
		return l.freeze(o.x)
	case o.Op.IsCast():
		return l.convert(o)
	case o.from.IsFloat():
		return l.computeFloat(o)
	case o.Intrinsic() == ir.PtrMask:
		return l.fromInt(l.and(l.toInt(o.x), o.y), o.to)
	case o.from.IsPtr():
		return l.icmp(o.Pred(), o.x, o.y)
	}
	return l.computeInt(o)
}

// lowerSwitch switches on a legal integer: the value, or else the case's number.
func (l *lowerer) lowerSwitch(v value) {
	old := l.Args(v)
	bits := l.width(old[0])
	widened := func(arg value) value { return l.zeroExtend(l.toInt(l.one(arg)), bits) }
	x := widened(old[0])
	args := make([]value, len(old))
	args[0] = pick(bits > 64, l.i32(0), x)
	for i := 1; i < len(old); i++ {
		if args[i] = widened(old[i]); bits > 64 {
			args[0], args[i] = l.choose(l.icmp(ir.EQ, x, args[i]), l.i32(i), args[0]), l.i32(i)
		}
	}
	l.Emit(*l.Inst(v), args...)
}

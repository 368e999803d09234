// Package legalize rewrites IR into what SPIR-V can say, by type and operation legalisation
// in the manner of LLVM's SelectionDAG, in one pass over the blocks in reverse post-order.
//
// Only legal types (see machine.IsNative) are computed with. A narrow integer of another
// width is promoted, a wide one is expanded into 64-bit limbs, and an illegal vector is
// scalarised. Unlike in LLVM, such a value stays one value, which is only moved, built and
// taken apart: by zext and trunc, or by constant lanes. For example
//
//	%z = add i24 %x, %y
//
// becomes a zext of each operand to i32, an add, and a trunc that the emitter writes as a mask.
//
// Afterwards memory holds only storable types. No intrinsic, atomic or constant expression
// is left, accesses are aligned to their types, allocas start the entry block, loops are
// reducible, and blocks are in reverse post-order.
package legalize

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
	"github.com/wavec-dev/wavec/lowering/shape"
)

// Legalizer holds buffers that are reused from function to function.
type Legalizer struct {
	Environment *machine.Environment
	// HasBuiltInVariables says that some global of the module IsBuiltInVariable.
	HasBuiltInVariables bool

	b     machine.Builder
	m     *ir.Module
	size  ir.Type
	graph cfg.Graph

	allocas, phis, stack []ir.Value
	lastBlock            []ir.Block // of each original block, which may be split
	frozen               []bool
}

// Run legalises f, whose builtins have been lowered.
func (l *Legalizer) Run(f *ir.Func) (err error) {
	defer ir.Catch(&err)
	l.b, l.m, l.size = machine.Builder{}, f.Module, machine.SizeType(f.Module)
	l.b.Func, l.allocas, l.phis = f, l.allocas[:0], l.phis[:0]
	if len(f.Blocks) > 2 && l.graph.Build(f).Loops().Irreducible { // which a driver need not accept
		shape.MakeReducible(f)
	}
	l.checkAllocasInLoops()
	l.readVariables()
	l.findFrozen()
	l.prepareEntry()
	l.lastBlock = dense.Zeroed(l.lastBlock, len(f.Blocks))
	for _, b := range l.graph.Build(f).RPO() {
		l.block(b)
	}
	for _, phi := range l.phis {
		for i, pred := range f.Targets(phi) {
			f.Targets(phi)[i] = max(pred, l.lastBlock[pred])
		}
	}
	for _, v := range l.allocas {
		f.Inst(v).Block = ir.Entry
	}
	f.Blocks[ir.Entry].Insts = append(l.allocas[:len(l.allocas):len(l.allocas)], f.Blocks[ir.Entry].Insts...)
	f.Reorder(l.graph.Build(f).RPO())
	f.Prune(f.HasEffect)
	return nil
}

func (l *Legalizer) block(b ir.Block) {
	for _, v := range l.b.Reopen(b) {
		l.b.Blame, l.b.Pos = v, l.b.Inst(v).Pos
		if l.b.Op(v) == ir.OpPhi {
			l.phis = append(l.phis, v)
			l.b.Keep(v)
			continue
		}
		for i, arg := range l.b.ResolveArgs(v) {
			if l.isExpression(arg) {
				arg = l.expand(arg, l.emit)
				l.b.SetArg(v, i, arg)
			}
		}
		if result := l.legalise(v); result != v {
			l.b.Replace(v, result)
		}
	}
	l.lastBlock[b] = l.b.Block
}

func (l *Legalizer) isExpression(v ir.Value) bool {
	in := l.b.Inst(v)
	return in.Block == ir.NoBlock && in.Op > ir.OpParam && in.Op < ir.OpAlloca
}

// expand turns a constant expression into instructions. The readers bound its depth.
func (l *Legalizer) expand(v ir.Value, emit func(ir.Inst, ...ir.Value) ir.Value) ir.Value {
	if !l.isExpression(v) {
		return v
	}
	var args []ir.Value
	for _, arg := range l.b.Args(v) {
		args = append(args, l.expand(arg, emit))
	}
	return emit(*l.b.Inst(v), args...)
}

// emit appends the legal form of a new instruction.
func (l *Legalizer) emit(in ir.Inst, args ...ir.Value) ir.Value {
	in.Pos = l.b.Pos
	return l.legalise(l.b.New(in, args...))
}

// legalise appends v if it is legal, and otherwise what stands for it.
func (l *Legalizer) legalise(v ir.Value) ir.Value {
	if l.b.Op(v) == ir.OpAlloca {
		return l.alloca(v)
	}
	result := l.lower(v)
	if result == v {
		l.b.Keep(v)
	}
	return result
}

// lower returns v if it is legal, perhaps after a change of its arguments.
func (l *Legalizer) lower(v ir.Value) ir.Value {
	if l.isFrozen(v) || l.shiftsTooFar(v) {
		if result := l.defineOutOfRange(v); result != v {
			return result
		}
	}
	in, args := l.b.Inst(v), l.b.Args(v)
	if l.needsScalars(in, args) {
		return l.scalarise(*in, args)
	}
	switch op := in.Op; {
	case l.computesOnBFloat(in, args):
		return l.promoteBFloat(*in, args)
	case op.IsBinary() && in.Type.IsInt():
		return l.integer(v, op, args[0], args[1])
	case op.IsCast():
		return l.conversion(v, op, args[0], in.Type)
	}
	switch in.Op {
	case ir.OpICmp:
		return l.comparison(v, in.Pred(), args[0], args[1])
	case ir.OpFCmp:
		if pred := in.Pred(); pred == ir.FFalse || pred == ir.FTrue {
			return l.b.Const(in.Type, uint64(pred&1))
		}
	case ir.OpSelect:
		return l.legaliseSelect(v, args[0], args[1], args[2])
	case ir.OpFDiv:
		if needsCorrecting(in, divisionULPs) {
			return l.correctedQuotient(args[0], args[1])
		}
	case ir.OpFRem: // OpFRem has no stated accuracy, nor a value for a divisor of zero
		return l.b.Std(spec.StdFmod, in.Type, ir.Void, args...)
	case ir.OpFreeze:
		return args[0]
	case ir.OpGEP:
		return l.legaliseGEP(v)
	case ir.OpExtractElement, ir.OpInsertElement:
		return l.element(v)
	case ir.OpShuffle:
		return l.shuffle(v)
	case ir.OpExtractValue:
		if i, _ := l.b.Uint(args[1]); len(args) == 2 && l.b.Op(args[0]) == ir.OpBuildVector {
			return l.b.Arg(args[0], int(i))
		}
	case ir.OpLoad:
		return l.load(v, *in, args[0])
	case ir.OpStore:
		return l.store(v, *in, args[0], args[1])
	case ir.OpAtomicRMW:
		return l.legaliseAtomicRMW(*in, args[0], args[1])
	case ir.OpCmpXchg:
		return l.compareExchange(*in, args[0], args[1], args[2])
	case ir.OpFence:
		order := in.Order
		return l.b.Do(spec.OpMemoryBarrier, ir.Void, l.b.Scope(in.Scope), l.b.Semantics(order))
	case ir.OpIntrinsic:
		return l.intrinsic(v, *in, args)
	case ir.OpSwitch:
		l.promoteSwitch(v)
	case ir.OpCall:
		l.checkCall(v)
	case ir.OpMachine:
		if machine.Opcode(in) == spec.OpAbortKHR {
			return l.abort(args[0])
		}
	}
	return v
}

func (l *Legalizer) checkCall(v ir.Value) {
	args, callee := l.b.Args(v), l.b.Callee(v)
	switch {
	case l.b.Op(args[len(args)-1]) == ir.OpAsm:
		l.b.Refuse("SPIR-V has no inline assembly")
	case callee == nil:
		l.b.Refuse("SPIR-V has no calls through pointers")
	case callee.Attrs.Has("dontcall-error"):
		l.b.Refuse(`call of @%s, which is marked "dontcall-error"`, callee.Name)
	case callee.Signature().Variadic:
		l.b.Refuse("@%s is variadic, which in SPIR-V only printf can be", callee.Name)
	case callee.IsKernel():
		l.b.Refuse("the kernel @%s is called, but not defined", callee.Name)
	}
}

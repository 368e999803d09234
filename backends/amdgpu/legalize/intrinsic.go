package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

var vectorReducers = [ir.NumIntrinsics]reducer{
	ir.ReduceAdd: {op: ir.OpAdd}, ir.ReduceMul: {op: ir.OpMul}, ir.ReduceFAdd: {op: ir.OpFAdd}, ir.ReduceFMul: {op: ir.OpFMul},
	ir.ReduceAnd: {op: ir.OpAnd}, ir.ReduceOr: {op: ir.OpOr}, ir.ReduceXor: {op: ir.OpXor},
	ir.ReduceSMin: {id: ir.SMin}, ir.ReduceSMax: {id: ir.SMax}, ir.ReduceUMin: {id: ir.UMin}, ir.ReduceUMax: {id: ir.UMax},
	ir.ReduceFMin: {id: ir.MinNum}, ir.ReduceFMax: {id: ir.MaxNum},
	ir.ReduceFMinimum: {id: ir.Minimum}, ir.ReduceFMaximum: {id: ir.Maximum},
}

// laneData marks, a bit for each, the arguments of a cross-lane intrinsic that
// have the type of its result.
var laneData = [ir.NumIntrinsics]uint8{
	ir.AMDReadFirstLane: 0b1, ir.AMDReadLane: 0b1, ir.AMDWriteLane: 0b101,
	ir.AMDUpdateDPP: 0b11, ir.AMDMovDPP: 0b1, ir.AMDMovDPP8: 0b1,
	ir.AMDPermlane16: 0b11, ir.AMDPermlanex16: 0b11, ir.AMDPermlane64: 0b1,
}

func (l *lowerer) lowerIntrinsic(v value) {
	switch id := l.Inst(v).Intrinsic(); {
	case needsLibrary[id] && l.Type(v).Scalar() == ir.F64:
		l.failWithHint("call the device library's function, __ocml_"+id.Name()+"_f64", "AMDGPU has no llvm.%s for double", id.Name())
	case id == ir.PtrMask && l.width(l.Arg(v, 1)) != l.Module.ScalarBits(l.Type(v)):
		l.fail("the mask of llvm.ptrmask must be as wide as the pointer")
	case id == ir.Powi && l.width(l.Arg(v, 1)) > 32:
		l.fail("the exponent of llvm.powi can have at most 32 bits")
	case intExpansions[id] != nil, floatExpansions[id] != nil, id == ir.PtrMask:
		l.lanewise(v)
	case vectorReducers[id] != reducer{}:
		l.lowerReduction(v, vectorReducers[id])
	case laneData[id] != 0:
		l.lowerCrossLane(v, laneData[id])
	case ir.Memcpy <= id && id <= ir.MemsetInline:
		l.lowerTransfer(v)
	case id == ir.Expect, id == ir.LaunderInvariantGroup, id == ir.StripInvariantGroup:
		l.set(v, l.scalars(l.Arg(v, 0))...)
	case id.Is(ir.Hint), id == ir.Returnaddress && (l.IsKernel() || l.Inst(l.Arg(v, 0)).Aux != 0):
		if t := l.Type(v); t != ir.Void {
			l.set(v, l.Zero(t))
		}
	case id == ir.Stackrestore:
		l.restoreStack(l.one(l.Arg(v, 0)))
	default:
		if x := l.answer(v, id); x != ir.None {
			l.set(v, x)
		} else {
			l.passOn(v)
		}
	}
}

// answer returns the result of an intrinsic that asks about the program or
// the target, or else None.
func (l *lowerer) answer(v value, id ir.Intrinsic) value {
	t := l.Type(v)
	arg := func(i int) value { return l.one(l.Arg(v, i)) }
	switch id {
	case ir.IsConstant:
		return l.Bool(l.IsManifest(l.Arg(v, 0)))
	case ir.Objectsize:
		return l.number(container(t), pick[int64](l.is(arg(1), 1), 0, -1)) // unknown
	case ir.Stacksave:
		return l.castSpace(l.saveStack(), t.Space(), true)
	case ir.AMDWavefrontsize:
		return l.i32(l.target.WaveSize())
	case ir.AMDIsShared, ir.AMDIsPrivate:
		return l.isIn(pick(id == ir.AMDIsShared, target.Local, target.Private), arg(0))
	case ir.AMDAddrspacecastNonnull:
		return l.castSpace(arg(0), t.Space(), true)
	case ir.AMDBallot:
		return l.ballot(arg(0), t)
	case ir.AMDICmp, ir.AMDFCmp:
		return l.ballot(l.compareForBallot(v, id), t)
	case ir.AMDInverseBallot:
		return l.Intrinsic(id, ir.I1, l.zext(arg(0), ir.Int(l.target.WaveSize())))
	case ir.AMDMulI24, ir.AMDMulU24:
		if t == ir.I64 {
			high := pick(id == ir.AMDMulI24, ir.AMDMulHiI24, ir.AMDMulHiU24)
			return l.join(l.apply(id, arg(0), arg(1)), l.apply(high, arg(0), arg(1)))
		}
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		if l.kernel != nil && l.attrs.MaxWorkItemID(int(id-ir.AMDWorkitemIDX)) == 0 {
			return l.i32(0)
		}
	case ir.AMDImplicitargPtr:
		if l.kernel != nil {
			return l.kernargAddress(l.kernel.ImplicitOffset)
		}
	case ir.AMDKernargSegmentPtr:
		if l.kernel == nil {
			return l.Zero(t) // as in LLVM: only kernels have the segment
		}
		return l.kernargAddress(0)
	case ir.AMDGroupstaticsize:
		if l.kernel == nil {
			l.fail("llvm.%s is only supported in kernels", id.Name())
		}
		return l.i32(l.kernel.LDSSize)
	}
	return ir.None
}

func (l *lowerer) ballot(cond value, t ir.Type) value {
	return l.zext(l.Intrinsic(ir.AMDBallot, ir.Int(l.target.WaveSize()), cond), container(t))
}

func (l *lowerer) activeLanes() value { return l.ballot(l.Bool(true), ir.Int(l.target.WaveSize())) }

func (l *lowerer) compareForBallot(v value, id ir.Intrinsic) value {
	args := l.Args(v)
	pred, ok := l.Uint(args[2])
	if !ok || pick(id == ir.AMDICmp, pred < uint64(ir.EQ) || pred > uint64(ir.SLE), pred > uint64(ir.FTrue)) {
		l.fail("llvm.%s has no such predicate", id.Name())
	}
	if l.Type(args[0]).IsVector() {
		l.fail("llvm.%s does not compare vectors", id.Name())
	}
	x, y, t := l.one(args[0]), l.one(args[1]), l.Type(args[0])
	if t == ir.I1 && ir.Pred(pred) == ir.NE {
		return l.xor(x, y)
	}
	in := ir.Inst{Op: pick(id == ir.AMDICmp, ir.OpICmp, ir.OpFCmp), Sub: uint8(pred), Type: ir.I1}
	l.op = operation{Inst: in, v: v, to: ir.I1, from: t, x: x, y: y}
	return l.compute(&l.op)
}

// passOn re-emits an intrinsic that is one instruction.
func (l *lowerer) passOn(v value) {
	in := *l.Inst(v)
	if in.Intrinsic() == ir.ReadRegister {
		l.set(v, l.readRegister(v))
		return
	}
	if !isNative(in.Intrinsic()) || in.Type.IsVector() && in.Intrinsic().Is(ir.Lanewise) || in.Type == ir.BF16 {
		l.fail("llvm.%s is not supported in this form", in.Intrinsic().Name())
	}
	if in.Type.IsInt() && in.Type != ir.I32 && in.Type != ir.I1 && in.Intrinsic().Is(ir.Lanewise) {
		l.fail("llvm.%s is only supported on i32", in.Intrinsic().Name())
	}
	operands := make([]value, 0, 8)
	for _, arg := range l.Args(v) {
		if t := l.Type(arg); t.Scalar() == ir.BF16 || (t.IsVector() || t.IsInt()) && l.Module.BitsOf(t) > 32 {
			l.fail("llvm.%s is not supported in this form", in.Intrinsic().Name())
		}
		operands = append(operands, l.asOperand(arg))
	}
	l.emitWithOperands(v, in, operands)
	if r, ok := l.Ranges[v]; ok && isWord(in.Type) {
		l.Ranges[l.one(v)] = r
	}
}

// readRegister supports the names of the execution mask.
func (l *lowerer) readRegister(v value) value {
	name, t := "", l.Type(v)
	if arg := l.Arg(v, 0); l.Op(arg) == ir.OpMetadata {
		name = string(l.Data(arg))
	}
	switch name {
	case "exec", "exec_lo":
		return l.ballot(l.Bool(true), t)
	case "exec_hi":
		return l.zext(l.high(l.ballot(l.Bool(true), ir.I64)), container(t))
	}
	l.fail("llvm.read_register can only read exec, exec_lo and exec_hi")
	return ir.None
}

func (l *lowerer) lowerReduction(v value, r reducer) {
	result := ir.None
	for _, arg := range l.Args(v) {
		for _, x := range l.scalars(arg) {
			if result != ir.None {
				x = l.reduce(r, l.Inst(v).Flags, l.Type(v), result, x)
			}
			result = x
		}
	}
	l.set(v, result)
}

// lowerCrossLane moves a value of any type a dword at a time.
func (l *lowerer) lowerCrossLane(v value, data uint8) {
	in, args := *l.Inst(v), l.Args(v)
	t := in.Type
	if t.IsAggregate() {
		l.fail("llvm.%s is not supported on aggregates", in.Intrinsic().Name())
	}
	whole := make([]value, len(args))
	for i, arg := range args {
		if whole[i] = l.asOperand(arg); data>>i&1 != 0 && !l.Type(whole[i]).IsVector() {
			whole[i] = l.toInt(whole[i])
		}
	}
	in.Type, in.Extra, in.Flags = ir.I32, 0, 0
	operands := make([]value, len(args))
	l.bits.reset()
	for w := range (l.Module.BitsOf(t) + 31) / 32 {
		for i, x := range whole {
			switch {
			case data>>i&1 == 0:
			case l.Type(x).IsVector():
				x = l.element(x, w)
			default:
				x = l.word(x, w)
			}
			operands[i] = x
		}
		l.bits.addWord(l.Emit(in, operands...), 32)
	}
	l.unpack(&l.bits, 0, t, l.define(v))
}

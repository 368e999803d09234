package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/lowering/arith"
)

// lowerIntrinsic follows the intrinsic's row in internal/ir/intrinsics.txt.
func (l *lowerer) lowerIntrinsic(v value) {
	id := l.Inst(v).Intrinsic()
	switch row, expand := intrinsic.Of(id), expansionOf(id); {
	case !row.IsOn(l.target):
		l.fail("%s has no instruction for llvm.%s, and @%s uses it", l.target.Name, id.Name(), l.Origin(v).Name)
	case row.Wave64Only && !l.target.Wave64:
		l.firstArgument(v)
	case expand != nil:
		expand(l, v)
	case laneExpansionOf(id) != nil:
		l.lanewise(v)
	case id.Is(ir.Hint):
		l.drop(v)
	default:
		l.passOn(v)
	}
}

// arg returns what the scalar argument i of v became.
func (l *lowerer) arg(v value, i int) value { return l.one(l.Arg(v, i)) }

func (l *lowerer) nameOf(v value) string { return "llvm." + l.Inst(v).Intrinsic().Name() }

func (l *lowerer) drop(v value) {
	if t := l.Type(v); t != ir.Void {
		l.set(v, l.Zero(t))
	}
}

func (l *lowerer) firstArgument(v value) { l.set(v, l.scalars(l.Arg(v, 0))...) }

// passOn re-emits an intrinsic that instruction selection takes.
func (l *lowerer) passOn(v value) {
	in := *l.Inst(v)
	id, row := in.Intrinsic(), intrinsic.Of(in.Intrinsic())
	if !row.Legal {
		l.refuseIntrinsic(l.nameOf(v))
	}
	if id.Is(ir.Lanewise) && in.Type == ir.BF16 && row.Ops != nil && len(l.Args(v)) == 1 {
		l.checkInstruction(v, row)
		l.onBFloat(v, row.Instruction(l.target, l.Func, v))
		return
	}
	isOdd := func(x value) bool { return l.Type(x).IsVector() || l.Type(x) == ir.BF16 }
	if id.Is(ir.Lanewise) && (isOdd(v) || slices.ContainsFunc(l.Args(v), isOdd)) {
		l.fail("%s is not supported in this form", l.nameOf(v))
	}
	if row.Ops != nil {
		l.checkInstruction(v, row)
	}
	operands := make([]value, 0, 12)
	for _, arg := range l.Args(v) {
		operands = append(operands, l.asOperand(arg))
	}
	if takesWholeVectors(&in) && l.staysWhole(v) {
		in.Type = dwords(l.Module.BitsOf(in.Type) / 32)
		l.whole[v] = l.Emit(in, operands...)
		return
	}
	l.emitWithOperands(v, in, operands)
	if r, ok := l.Ranges[v]; ok && isWord(in.Type) {
		l.Ranges[l.one(v)] = r
	}
}

// onBFloat names the instruction, since the legal form of a bfloat is an integer.
func (l *lowerer) onBFloat(v value, op isa.Op) {
	c := l.hardwareCallOf(v)
	c.choose(op)
	c.source(0)
	c.finish(1)
}

// checkInstruction refuses a call that no instruction of its row can be.
func (l *lowerer) checkInstruction(v value, row *intrinsic.Row) {
	for i, role := range row.Roles {
		if c, _ := l.Uint(l.Arg(v, i)); role.Field >= intrinsic.Imm && c >= role.Limit() {
			l.fail("argument %d of %s must be below %d", i+1, l.nameOf(v), role.Limit())
		}
	}
	if op := row.Instruction(l.target, l.Func, v); op != isa.Invalid {
		if row.Modifiers(op, l.Func, l.Args(v)).OpSel != 0 && op.FlagsOn(l.target.Gen)&isa.HasOpSel == 0 {
			l.fail("%s cannot select a high half on %s", l.nameOf(v), l.target.Name)
		}
		return
	}
	op := row.Ops[slices.IndexFunc(row.Ops, l.target.Supports)]
	if op.Is(isa.MatrixOp) {
		registers := row.Misfit(op, l.target, l.Func, v).Regs(l.target.Wave64)
		l.fail("an operand of %s must take %d registers on %s in wave%d", l.nameOf(v), registers, l.target.Name, l.target.WaveSize())
	}
	l.refuseTypes(v)
}

func (l *lowerer) refuseTypes(v value) {
	l.fail("%s does not take these types on %s, and @%s uses it", l.nameOf(v), l.target.Name, l.Origin(v).Name)
}

func (l *lowerer) belowDouble(v value) {
	if id := l.Inst(v).Intrinsic(); l.Type(v).Scalar() == ir.F64 {
		l.failWithHint("call the device library's function, __ocml_"+id.Name()+"_f64", "AMDGPU has no llvm.%s for double", id.Name())
	}
	l.lanewise(v)
}

func (l *lowerer) ptrMask(v value) {
	if l.width(l.Arg(v, 1)) != l.Module.ScalarBits(l.Type(v)) {
		l.fail("the mask of llvm.ptrmask must be as wide as the pointer")
	}
	l.lanewise(v)
}

func (l *lowerer) powi(v value) {
	if l.width(l.Arg(v, 1)) > 32 {
		l.fail("the exponent of llvm.powi can have at most 32 bits")
	}
	l.lanewise(v)
}

func (l *lowerer) multiply24(v value) {
	if l.Type(v) != ir.I64 {
		l.passOn(v)
		return
	}
	id, x, y := l.Inst(v).Intrinsic(), l.arg(v, 0), l.arg(v, 1)
	l.set(v, l.join(l.apply(id, x, y), l.apply(pick(id == ir.AMDMulI24, ir.AMDMulHiI24, ir.AMDMulHiU24), x, y)))
}

func (l *lowerer) isConstant(v value) { l.set(v, l.Bool(l.IsManifest(l.Arg(v, 0)))) }

// objectSize answers that the size is unknown.
func (l *lowerer) objectSize(v value) {
	l.set(v, l.number(container(l.Type(v)), pick[int64](l.is(l.arg(v, 1), 1), 0, -1)))
}

func (l *lowerer) stackSave(v value)    { l.set(v, l.castSpace(l.saveStack(), l.Type(v).Space(), true)) }
func (l *lowerer) stackRestore(v value) { l.restoreStack(l.arg(v, 0)) }
func (l *lowerer) waveSize(v value)     { l.set(v, l.i32(l.target.WaveSize())) }
func (l *lowerer) castNonNull(v value)  { l.set(v, l.castSpace(l.arg(v, 0), l.Type(v).Space(), true)) }

func (l *lowerer) spaceTest(v value) {
	l.set(v, l.isIn(pick(l.Inst(v).Intrinsic() == ir.AMDIsShared, target.Local, target.Private), l.arg(v, 0)))
}

func (l *lowerer) returnAddress(v value) {
	if l.IsKernel() || !l.is(l.Arg(v, 0), 0) {
		l.drop(v)
	} else {
		l.passOn(v)
	}
}

func (l *lowerer) workItemID(v value) {
	if axis, _ := intrinsic.Axis(l.Inst(v).Intrinsic(), target.WorkItemIDX); l.kernel != nil && l.attrs.MaxWorkItemID(axis) == 0 {
		l.drop(v)
	} else {
		l.passOn(v)
	}
}

func (l *lowerer) implicitArgs(v value) {
	if l.kernel != nil {
		l.set(v, l.kernargAddress(l.kernel.ImplicitOffset))
	} else {
		l.passOn(v)
	}
}

// kernargSegment is null outside a kernel, as in LLVM.
func (l *lowerer) kernargSegment(v value) {
	if l.kernel != nil {
		l.set(v, l.kernargAddress(0))
	} else {
		l.drop(v)
	}
}

func (l *lowerer) staticLDSSize(v value) {
	if l.kernel == nil {
		l.fail("%s is only supported in kernels", l.nameOf(v))
	}
	l.set(v, l.i32(l.kernel.LDSSize))
}

func (l *lowerer) lowerReduction(v value) {
	r, result := arith.Reducers[l.Inst(v).Intrinsic()], ir.None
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

// dead gives a value that no one is to read.
func (l *lowerer) dead(v value) {
	out := l.define(v)
	l.eachScalar(l.Type(v), func(t ir.Type) { out[0], out = l.blank(container(t), ir.OpUndef), out[1:] })
}

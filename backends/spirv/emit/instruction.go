package emit

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/backends/spirv/pointee"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// opcodes has the operations whose arguments are their instruction's operands.
var opcodes = [ir.NumOps]spec.Op{
	ir.OpAdd: spec.OpIAdd, ir.OpSub: spec.OpISub, ir.OpMul: spec.OpIMul,
	ir.OpUDiv: spec.OpUDiv, ir.OpSDiv: spec.OpSDiv, ir.OpURem: spec.OpUMod, ir.OpSRem: spec.OpSRem,
	ir.OpShl: spec.OpShiftLeftLogical, ir.OpLShr: spec.OpShiftRightLogical, ir.OpAShr: spec.OpShiftRightArithmetic,
	ir.OpAnd: spec.OpBitwiseAnd, ir.OpOr: spec.OpBitwiseOr, ir.OpXor: spec.OpBitwiseXor,
	ir.OpFAdd: spec.OpFAdd, ir.OpFSub: spec.OpFSub, ir.OpFMul: spec.OpFMul, ir.OpFDiv: spec.OpFDiv,
	ir.OpFNeg: spec.OpFNegate,
	ir.OpSExt: spec.OpSConvert, ir.OpFPTrunc: spec.OpFConvert, ir.OpFPExt: spec.OpFConvert,
	ir.OpFPToUI: spec.OpConvertFToU, ir.OpFPToSI: spec.OpConvertFToS, ir.OpUIToFP: spec.OpConvertUToF, ir.OpSIToFP: spec.OpConvertSToF,
	ir.OpPtrToInt: spec.OpConvertPtrToU, ir.OpIntToPtr: spec.OpConvertUToPtr, ir.OpBitcast: spec.OpBitcast,
	ir.OpSelect: spec.OpSelect, ir.OpBuildVector: spec.OpCompositeConstruct,
}

var logical = [ir.NumOps]spec.Op{ir.OpAnd: spec.OpLogicalAnd, ir.OpOr: spec.OpLogicalOr, ir.OpXor: spec.OpLogicalNotEqual}

var comparisons = [...]spec.Op{
	ir.FOEQ: spec.OpFOrdEqual, ir.FOGT: spec.OpFOrdGreaterThan, ir.FOGE: spec.OpFOrdGreaterThanEqual,
	ir.FOLT: spec.OpFOrdLessThan, ir.FOLE: spec.OpFOrdLessThanEqual, ir.FONE: spec.OpFOrdNotEqual, ir.FORD: spec.OpOrdered,
	ir.FUEQ: spec.OpFUnordEqual, ir.FUGT: spec.OpFUnordGreaterThan, ir.FUGE: spec.OpFUnordGreaterThanEqual,
	ir.FULT: spec.OpFUnordLessThan, ir.FULE: spec.OpFUnordLessThanEqual, ir.FUNE: spec.OpFUnordNotEqual, ir.FUNO: spec.OpUnordered,
	ir.EQ: spec.OpIEqual, ir.NE: spec.OpINotEqual,
	ir.UGT: spec.OpUGreaterThan, ir.UGE: spec.OpUGreaterThanEqual, ir.ULT: spec.OpULessThan, ir.ULE: spec.OpULessThanEqual,
	ir.SGT: spec.OpSGreaterThan, ir.SGE: spec.OpSGreaterThanEqual, ir.SLT: spec.OpSLessThan, ir.SLE: spec.OpSLessThanEqual,
}

// add appends operands to the instruction being built, after room for its type and result.
func (e *emitter) add(words ...uint32) { e.words = append(e.words, words...) }

// result ends the instruction that defines v.
func (e *emitter) result(op spec.Op, v ir.Value) {
	e.words[0], e.words[1] = e.typeOf(v), e.id(v)
	e.write(&e.code, op, e.words...)
}

// effect ends an instruction that has no result.
func (e *emitter) effect(op spec.Op) { e.write(&e.code, op, e.words[2:]...) }

func (e *emitter) plain(op spec.Op, v ir.Value, args []ir.Value) {
	for _, arg := range args {
		e.add(e.value(arg))
	}
	e.result(op, v)
}

// indices adds constants as literals.
func (e *emitter) indices(args []ir.Value) {
	for _, arg := range args {
		n, _ := e.f.Uint(arg)
		e.add(uint32(n))
	}
}

func (e *emitter) instruction(v ir.Value) {
	f := e.f
	in, args := f.Inst(v), f.Args(v)
	e.words = append(e.words[:0], 0, 0)
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		op := comparisons[in.Pred()]
		if f.Type(args[0]).Scalar() == ir.I1 {
			op = [...]spec.Op{spec.OpLogicalEqual, spec.OpLogicalNotEqual}[in.Pred()-ir.EQ]
		}
		e.plain(op, v, args)
	case ir.OpTrunc, ir.OpZExt:
		e.resize(v, args[0])
	case ir.OpSelect:
		e.add(e.value(args[0]), e.pointer(args[1], e.pointees.Of(v)), e.pointer(args[2], e.pointees.Of(v)))
		e.result(spec.OpSelect, v)
	case ir.OpPtrToInt:
		e.add(e.pointer(args[0], e.pointees.Of(args[0])))
		e.result(spec.OpConvertPtrToU, v)
	case ir.OpAddrSpaceCast:
		if e.add(e.pointer(args[0], e.pointees.Of(v))); in.Type.Space() == machine.Generic {
			e.result(spec.OpPtrCastToGeneric, v)
		} else {
			e.result(spec.OpGenericCastToPtr, v)
		}
	case ir.OpExtractElement, ir.OpExtractValue, ir.OpInsertElement, ir.OpInsertValue:
		e.member(v, in.Op == ir.OpInsertElement || in.Op == ir.OpInsertValue)
	case ir.OpShuffle:
		e.add(e.value(args[0]), e.value(args[1]))
		e.indices(args[2:])
		e.result(spec.OpVectorShuffle, v)
	case ir.OpPhi:
		e.phi(v)
	case ir.OpGEP:
		e.gep(v)
	case ir.OpAlloca:
		e.alloca(v, in)
	case ir.OpLoad:
		e.add(e.pointer(args[0], in.Type), memoryAccess(in), machine.Alignment(in.Align()))
		e.result(spec.OpLoad, v)
	case ir.OpStore:
		e.write(&e.code, spec.OpStore, e.pointer(args[0], f.Type(args[1])), e.value(args[1]), memoryAccess(in), machine.Alignment(in.Align()))
	case ir.OpCall:
		callee := f.Callee(v)
		e.add(e.callee(callee))
		for i, arg := range args[:len(args)-1] {
			e.add(e.argument(arg, callee, i))
		}
		e.call(v, callee)
	case ir.OpMachine:
		e.machine(v)
	default:
		e.arithmetic(v, in, args)
	}
}

// alloca starts a variable as null, for the reason that undef becomes that.
func (e *emitter) alloca(v ir.Value, in *ir.Inst) {
	e.add(spec.StorageClassFunction)
	if t := in.AuxType(); !t.IsPtr() && e.hasNull(t) {
		e.add(e.null(t, ir.I8))
	}
	e.result(spec.OpVariable, v)
	e.decorate(e.id(v), spec.DecorationAlignment, machine.Alignment(in.Align()))
}

// argument and call refuse aggregates whose types have one shape and two names,
// which linking can leave.
func (e *emitter) argument(arg ir.Value, callee *ir.Func, i int) id {
	if e.f.Type(arg) != callee.Signature().Fields[i] {
		e.refuse("argument %d has another struct type than @%s declares", i+1, callee.Name)
	}
	return e.pointer(arg, e.pointees.Param(callee, i))
}

func (e *emitter) call(v ir.Value, callee *ir.Func) {
	if e.f.Type(v) != callee.Signature().Elem {
		e.refuse("the result has another struct type than @%s declares", callee.Name)
	}
	e.result(spec.OpFunctionCall, v)
}

func (e *emitter) arithmetic(v ir.Value, in *ir.Inst, args []ir.Value) {
	switch {
	case in.Op.IsTerminator():
		e.terminator(v)
	case in.Type.Scalar() == ir.I1 && logical[in.Op] != 0:
		e.plain(logical[in.Op], v, args)
	case opcodes[in.Op] == 0:
		panic(diag.Bugf("legalisation left %v", in.Op))
	default:
		e.plain(opcodes[in.Op], v, args)
	}
	if in.Op.IsBinary() && in.Flags&ir.FastMath != 0 {
		e.fastMath(v, in)
	}
}

var fastMathModes = [...]struct {
	flags ir.Flags
	mode  uint32
}{
	{ir.NoNaNs, spec.FPFastMathModeNotNaN}, {ir.NoInfs, spec.FPFastMathModeNotInf}, {ir.NoSignedZeros, spec.FPFastMathModeNSZ},
	{ir.AllowReciprocal, spec.FPFastMathModeAllowRecip}, {ir.FastMath, spec.FPFastMathModeFast},
}

func (e *emitter) fastMath(v ir.Value, in *ir.Inst) {
	var mode uint32
	for _, row := range fastMathModes {
		if in.Has(row.flags) {
			mode |= row.mode
		}
	}
	if mode != 0 {
		e.decorate(e.id(v), spec.DecorationFPFastMathMode, mode)
	}
}

func memoryAccess(in *ir.Inst) uint32 {
	mask := uint32(spec.MemoryAccessAligned)
	if in.Has(ir.Volatile) {
		mask |= spec.MemoryAccessVolatile
	}
	if in.Has(ir.NonTemporal) {
		mask |= spec.MemoryAccessNontemporal
	}
	return mask
}

// resize writes trunc and zext. A promoted integer has zeros above it.
func (e *emitter) resize(v, x ir.Value) {
	from, to := e.f.Type(x), e.f.Type(v)
	op := spec.OpUConvert
	if machine.Container(from.Bits()) == machine.Container(to.Bits()) {
		op = spec.OpCopyObject
	}
	value := e.value(x)
	if to.Bits() > from.Bits() || machine.IsNative(to) {
		e.add(value)
		e.result(op, v)
		return
	}
	if op == spec.OpUConvert {
		value = e.temporary(op, e.typeID(to), value)
	}
	e.add(value, e.number(to, ir.Mask(to.Bits())))
	e.result(spec.OpBitwiseAnd, v)
}

func (e *emitter) member(v ir.Value, inserts bool) {
	args := e.f.Args(v)
	_, isConstant := e.f.Uint(args[len(args)-1])
	switch {
	case !isConstant && inserts:
		e.plain(spec.OpVectorInsertDynamic, v, args)
	case !isConstant:
		e.plain(spec.OpVectorExtractDynamic, v, args)
	case inserts:
		e.add(e.value(args[1]), e.value(args[0]))
		e.indices(args[2:])
		e.result(spec.OpCompositeInsert, v)
	default:
		e.add(e.value(args[0]))
		e.indices(args[1:])
		e.result(spec.OpCompositeExtract, v)
	}
}

func accessChain(gep *ir.Inst) spec.Op {
	if gep.Has(ir.InBounds) {
		return spec.OpInBoundsPtrAccessChain
	}
	return spec.OpPtrAccessChain
}

func (e *emitter) gep(v ir.Value) {
	f := e.f
	in, args := f.Inst(v), f.Args(v)
	if offset, ok := pointee.ByteOffset(&f.Pool, v); ok {
		t, size := e.pointees.Of(v), machine.SizeType(e.m)
		e.add(e.pointer(args[0], t), e.number(size, uint64(offset/int64(e.m.SizeOf(t)))&ir.Mask(size.Bits())))
		e.result(accessChain(in), v)
		return
	}
	e.add(e.pointer(args[0], in.AuxType()))
	e.plain(accessChain(in), v, args[1:])
}

// machine writes an instruction that an earlier stage chose.
func (e *emitter) machine(v ir.Value) {
	f := e.f
	in, args := f.Inst(v), f.Args(v)
	op, target := machine.Opcode(in), machine.Pointee(in)
	switch {
	case op == spec.OpVariable:
		e.add(e.input(uint32(f.Inst(args[0]).Aux), in.Type))
		e.result(spec.OpLoad, v)
		return
	case op == spec.OpSpecConstant:
		e.add(e.specialisationConstant(uint32(f.Inst(args[0]).Aux), f.Inst(args[1])))
		e.result(spec.OpCopyObject, v)
		return
	case op == spec.OpCooperativeMatrixLengthKHR:
		e.add(e.typeID(f.Type(args[0])))
		args = nil
	case op == spec.OpAbortKHR:
		e.add(e.pointerID(f.Type(args[0]), target))
	case op == spec.OpExtInst:
		if e.std == 0 {
			e.std = e.newID()
		}
		e.add(e.std)
	case op == spec.OpGroupAsyncCopy && target == ir.Void:
		target = e.elementOf(args[1], args[2])
	case spec.OpAtomicLoad <= op && op <= spec.OpAtomicXor || op == spec.OpAtomicFlagTestAndSet || op == spec.OpAtomicFlagClear ||
		op == spec.OpAtomicFAddEXT || op == spec.OpAtomicFMinEXT || op == spec.OpAtomicFMaxEXT:
		if f.Type(args[0]).Space() == machine.Constant {
			e.refuse("SPIR-V has no atomics on constant memory")
		}
		if target == ir.I64 {
			e.require(spec.CapabilityInt64Atomics)
		}
	}
	for _, arg := range args {
		if operand := f.Inst(arg); machine.IsLiteral(operand) {
			e.add(uint32(operand.Aux))
		} else {
			e.add(e.pointer(arg, target))
		}
	}
	e.requireOperands(op, in.Type, args)
	switch {
	case op == spec.OpConstantSampler:
		e.require(spec.CapabilityLiteralSampler)
		e.words[1] = e.typeOf(v)
		e.ids[v] = e.unique(op, e.words[1:]...)
	case op.Info().HasResult():
		e.result(op, v)
	default:
		e.effect(op)
	}
	if in.Sub&machine.Rounded != 0 {
		e.decorate(e.id(v), spec.DecorationFPRoundingMode, uint32(in.Sub&machine.RoundingMask))
	}
	if in.Sub&machine.Saturated != 0 {
		e.decorate(e.id(v), spec.DecorationSaturatedConversion)
	}
}

// elementOf returns what a copy moves if its name does not say: the numbers that
// its pointers are otherwise used for, and failing that bytes.
func (e *emitter) elementOf(pointers ...ir.Value) ir.Type {
	element := ir.I8
	for _, p := range pointers {
		t, _ := e.pointees.Known(p)
		for t.Kind() == ir.KindArray {
			t = e.m.Types.Of(t).Elem
		}
		switch {
		case t == ir.Void || t == ir.I8:
		case (t.IsInt() || t.IsFloat()) && (element == ir.I8 || e.m.SizeOf(t) == e.m.SizeOf(element)):
			element = t
		default:
			ir.Refuse(e.f.Errorf(e.at, "the call does not say what it copies, and its pointers are not used for numbers of one size").
				WithHint("give __spirv_GroupAsyncCopy its mangled name"))
		}
	}
	return element
}

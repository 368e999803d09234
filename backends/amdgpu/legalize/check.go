package legalize

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// casts lists the conversions of legal IR that involve no pointer.
var casts = [ir.NumOps][][2]ir.Type{
	ir.OpTrunc:   {{ir.I64, ir.I32}, {ir.I32, ir.I16}, {ir.I32, ir.I8}},
	ir.OpZExt:    {{ir.I32, ir.I64}, {ir.I16, ir.I32}, {ir.I8, ir.I32}, {ir.I1, ir.I32}},
	ir.OpSExt:    {{ir.I32, ir.I64}, {ir.I16, ir.I32}, {ir.I8, ir.I32}, {ir.I1, ir.I32}},
	ir.OpFPTrunc: {{ir.F64, ir.F32}, {ir.F32, ir.F16}},
	ir.OpFPExt:   {{ir.F32, ir.F64}, {ir.F16, ir.F32}},
	ir.OpFPToUI:  {{ir.F32, ir.I32}, {ir.F64, ir.I32}},
	ir.OpFPToSI:  {{ir.F32, ir.I32}, {ir.F64, ir.I32}},
	ir.OpUIToFP:  {{ir.I32, ir.F32}, {ir.I32, ir.F64}},
	ir.OpSIToFP:  {{ir.I32, ir.F32}, {ir.I32, ir.F64}},
}

// Check returns an error that names the first instruction of f, if any, that
// breaks the contract in the package comment.
func Check(f *ir.Func, t *target.Target) error {
	for _, param := range f.Params {
		if f.IsKernel() || f.Type(param) != ir.I32 {
			return f.Errorf(ir.None, "illegal parameter")
		}
	}
	for v := range f.Instructions {
		if !allAre(f.Args(v), func(arg value) bool { return isLegalOperand(f, t, arg) }) {
			return f.Errorf(v, "%v has an illegal operand", f.Op(v))
		}
		if !isLegalInst(f, v) {
			return f.Errorf(v, "illegal %v", f.Op(v))
		}
	}
	return nil
}

func allAre(values []value, test func(value) bool) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return !test(v) })
}

func isLegalOperand(f *ir.Func, t *target.Target, v value) bool {
	switch in := f.Inst(v); in.Op {
	case ir.OpInt, ir.OpFloat, ir.OpUndef, ir.OpPoison, ir.OpAsm:
		return true
	case ir.OpZero:
		return isPointer(in.Type)
	case ir.OpGlobal:
		return !isSegment(in.Type.Space()) && (t.Relocatable || !f.GlobalOf(v).IsAlias)
	case ir.OpParam:
		return in.Aux < uint64(len(f.Params)) && f.Params[in.Aux] == v
	default:
		return in.Block != ir.NoBlock
	}
}

func isDwords(t ir.Type) bool {
	return t.Scalar() == ir.I32 && t.Lanes() <= maxDwords && t == dwords(t.Lanes())
}

func isLegalInst(f *ir.Func, v value) bool {
	in, args := f.Inst(v), f.Args(v)
	t, from := in.Type, ir.Void
	if len(args) > 0 {
		from = f.Type(args[0])
	}
	all := func(args []value, test func(ir.Type) bool) bool {
		return allAre(args, func(arg value) bool { return test(f.Type(arg)) })
	}
	isResultType := func(u ir.Type) bool { return u == t }
	switch in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpLShr, ir.OpAShr:
		return isWord(t) && all(args, isResultType)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return (isWord(t) || t == ir.I1) && all(args, isResultType)
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFNeg:
		return isFloat(t) && all(args, isResultType)
	case ir.OpICmp:
		return (isWord(from) || isPointer(from)) && f.Type(args[1]) == from
	case ir.OpFCmp:
		return isFloat(from) && f.Type(args[1]) == from && in.Pred() != ir.FFalse && in.Pred() != ir.FTrue
	case ir.OpSelect:
		return isScalar(t) && from == ir.I1 && all(args[1:], isResultType)
	case ir.OpPhi, ir.OpFreeze:
		return isScalar(t) && all(args, isResultType)
	case ir.OpBitcast:
		return isLegalBitcast(from, t) || isLegalBitcast(t, from)
	case ir.OpPtrToInt:
		return isPointer(from) && t == indexType(from)
	case ir.OpIntToPtr:
		return isPointer(t) && from == indexType(t)
	case ir.OpAddrSpaceCast:
		return isPointer(t) && !isSegment(t.Space()) && !isSegment(from.Space())
	case ir.OpGEP:
		return isPointer(t) && len(args) == 2 && in.AuxType() == ir.I8 && f.Type(args[1]) == indexType(t)
	case ir.OpExtractElement:
		return isDwords(from) && f.Op(args[1]) == ir.OpInt
	case ir.OpBuildVector:
		return t == dwords(len(args)) && isDwords(t) && all(args, func(u ir.Type) bool { return u == ir.I32 })
	case ir.OpAlloca:
		return isWord(from) && f.Op(args[0]) == ir.OpInt && in.Block == ir.Entry && t.Space() == target.Private
	case ir.OpLoad:
		return isLegalTransfer(f, in, from, t)
	case ir.OpStore:
		return isLegalTransfer(f, in, from, f.Type(args[1]))
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		return (isWord(t) || in.RMW() >= ir.RMWFAdd && isFloat(t)) && all(args[1:], isResultType) && from.Space() != target.Private
	case ir.OpCall:
		if callee := args[len(args)-1]; f.Op(callee) == ir.OpAsm {
			isOperand := func(u ir.Type) bool { return u == ir.Void || isScalar(u) || isDwords(u) }
			return isOperand(t) && all(args[:len(args)-1], isOperand)
		}
		return (t == ir.Void || isDwords(t)) && all(args[:len(args)-1], func(u ir.Type) bool { return u == ir.I32 })
	case ir.OpIntrinsic:
		id := in.Intrinsic()
		isOperand := func(u ir.Type) bool { return u == ir.Void || isScalar(u) || isDwords(u) && !id.Is(ir.Lanewise) }
		isSplit := id.Is(ir.Lanewise) || id.Signature() != nil && id.Signature()[0].IsVariable() && id.Is(ir.Convergent)
		return intrinsic.Of(id).Legal && (t != ir.I64 || !isSplit) && isOperand(t) && all(args, isOperand)
	case ir.OpRet:
		return all(args, isDwords)
	case ir.OpSwitch:
		return isWord(from) && all(args, func(u ir.Type) bool { return u == from })
	case ir.OpBr, ir.OpCondBr, ir.OpUnreachable, ir.OpFence:
		return true
	}
	return slices.Contains(casts[in.Op], [2]ir.Type{from, t})
}

func isLegalBitcast(a, b ir.Type) bool {
	return isFloat(a) && b == ir.Int(a.Bits()) || a == pair && (b == ir.I64 || b == ir.F64)
}

func isLegalTransfer(f *ir.Func, in *ir.Inst, pointer, t ir.Type) bool {
	if t == ir.I1 || t == ir.F16 || !isScalar(t) && !isDwords(t) && t != ir.I8 && t != ir.I16 {
		return false
	}
	size := f.Module.BitsOf(t) / 8
	return isPointer(pointer) && accessSize(in.Op, pointer.Space(), in.Align(), size) == size
}

package builtin

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// spirvRows come last: rows of the other tables take some of these names.
var spirvRows = []row{
	{"__spirv_ocl_*", "*", (*call).namedStd, 0, 0},
	{"__spirv_AtomicFAddEXT", "piir", (*call).namedFloatUpdate, 0, uint64(ir.RMWFAdd)},
	{"__spirv_AtomicFMinEXT", "piir", (*call).namedFloatUpdate, 0, uint64(ir.RMWFMin)},
	{"__spirv_AtomicFMaxEXT", "piir", (*call).namedFloatUpdate, 0, uint64(ir.RMWFMax)},
	{"__spirv_IAddCarry", "*", (*call).carry, 0, uint64(ir.OpAdd)},
	{"__spirv_ISubBorrow", "*", (*call).carry, 0, uint64(ir.OpSub)},
	{"__spirv_UMulExtended", "*", (*call).extended, 0, uint64(spec.StdUMulHi)},
	{"__spirv_SMulExtended", "*", (*call).extended, 0, uint64(spec.StdSMulHi)},
	{"__spirv_*", "*", (*call).namedOp, 0, 0},
}

func (c *call) namedStd() ir.Value {
	name, _, _ := strings.Cut(c.suffix, "_R") // the result's type may follow
	std, ok := spec.StdNamed(name)
	if !ok {
		return c.unknown()
	}
	return c.stdOf(std)
}

func (c *call) namedFloatUpdate() ir.Value {
	c.require(c.result.IsFloat())
	return c.Emit(c.access(ir.RMW(c.n), c.result, c.resize(c.args[1], ir.I32), c.resize(c.args[2], ir.I32)), c.args[0], c.args[3])
}

// pairOperands returns the last two arguments: an sret pointer may precede them.
func (c *call) pairOperands() (x, y ir.Value) {
	c.expect(pick(c.result == ir.Void, "pnn", "nn"))
	x, y = c.args[len(c.args)-2], c.args[len(c.args)-1]
	c.require(c.Type(x) == c.Type(y))
	return x, y
}

func (c *call) pair(low, high ir.Value) ir.Value {
	t := c.Type(low)
	if c.result == ir.Void {
		c.StoreTo(c.args[0], low, c.Module.AlignOf(t))
		return c.StoreTo(c.PtrAdd(c.args[0], c.Word(c.Module.SizeOf(t)), ir.InBounds|ir.NUSW), high, c.Module.AlignOf(t))
	}
	c.require(c.result.Kind() == ir.KindStruct && slices.Equal(c.Module.Types.Of(c.result).Fields, []ir.Type{t, t}))
	return c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: c.result}, low, high)
}

// carry and extended avoid the instructions that they are named after, which PoCL lacks.
func (c *call) carry() ir.Value {
	x, y := c.pairOperands()
	low := c.Binary(ir.Op(c.n), x, y)
	wrapped := c.Compare(pick(ir.Op(c.n) == ir.OpAdd, ir.ULT, ir.UGT), low, x)
	return c.pair(low, c.resize(wrapped, c.Type(x)))
}

func (c *call) extended() ir.Value {
	x, y := c.pairOperands()
	return c.pair(c.Binary(ir.OpMul, x, y), c.Std(spec.Std(c.n), c.Type(x), ir.Void, x, y))
}

// namedOp lowers the spelling __spirv_OpName, by the grammar.
func (c *call) namedOp() ir.Value {
	name, _, _ := strings.Cut(c.suffix, "_")
	op, ok := spec.OpNamed(name)
	signature := signatureOf(op)
	if !ok || signature == nil {
		return c.unknown()
	}
	if c.isMatrix(c.result) {
		return c.componentwise(op)
	}
	c.require(c.fits(signature.result, c.result))
	switch op {
	case spec.OpConvertFToU, spec.OpConvertUToF, spec.OpUConvert, spec.OpConvertFToS, spec.OpConvertSToF, spec.OpSConvert, spec.OpFConvert:
		c.expect(signature.args)
		unsigned := strings.Contains(name, "U")
		return c.conversion(unsigned, unsigned)
	case spec.OpSatConvertSToU, spec.OpSatConvertUToS:
		c.expect(signature.args)
		c.require(c.result.Lanes() == c.Type(c.args[0]).Lanes())
		return c.convertInteger(op == spec.OpSatConvertUToS, op == spec.OpSatConvertSToU, true)
	case spec.OpAtomicCompareExchangeWeak: // 1.4 removed these two
		op = spec.OpAtomicCompareExchange
	case spec.OpLessOrGreater:
		op = spec.OpFOrdNotEqual
	}
	if within(op, spec.OpSDot, spec.OpSUDotAccSat) && len(c.args) == len(op.Info().Operands)-3 && c.Type(c.args[0]) == ir.I32 {
		c.args = append(c.args, c.Word(spec.PackedVectorFormatPackedVectorFormat4x8Bit))
	}
	c.matchOperands(op)
	c.expect(signature.args)
	c.checkRelations(op, op.Info().Name)
	return c.typedOp(op, name)
}

// matchOperands turns into literals the arguments that the grammar wants so.
func (c *call) matchOperands(op spec.Op) {
	in := op.Info()
	operands := in.Operands
	if in.HasResult() {
		operands = operands[2:]
	}
	c.require(in.HasResult() == (c.result != ir.Void))
	c.require(len(c.args) <= len(operands) || len(operands) > 0 && operands[len(operands)-1].Kind == spec.KindImageOperands)
	for i, operand := range operands {
		switch {
		case i >= len(c.args):
			c.require(operand.Optional)
		case operand.Kind == spec.KindIdScope:
			c.args[i] = c.resize(c.args[i], ir.I32)
			c.checkScope(op, i)
		case operand.Kind == spec.KindIdMemorySemantics:
			c.args[i] = c.resize(c.args[i], ir.I32)
			c.checkSemantics(c.args[i], forbiddenOrders(op, i))
		case !operand.Kind.IsID():
			n, enum := c.constant(i), &spec.Enums[operand.Kind]
			c.require(enum.IsMask || enum.Values == nil || operand.Kind.Find(uint32(n)) != nil)
			c.args[i] = c.Literal(n)
		}
	}
}

// typedOp converts between the integers that front ends use for truth and booleans.
func (c *call) typedOp(op spec.Op, name string) ir.Value {
	last := len(c.args) - 1
	switch op {
	case spec.OpAny, spec.OpAll, spec.OpGroupAll, spec.OpGroupAny, spec.OpGroupNonUniformAll, spec.OpGroupNonUniformAny:
		c.args[last] = c.toBool(c.args[last])
		return c.fromBool(c.Do(op, ir.I1, c.args...))
	case spec.OpGroupNonUniformBallot:
		c.args[last] = c.toBool(c.args[last])
	case spec.OpSampledImage:
		c.combined = true
	case spec.OpSelect:
		c.args[0] = c.toBool(c.args[0])
	case spec.OpGroupNonUniformElect, spec.OpGroupNonUniformAllEqual, spec.OpGroupNonUniformInverseBallot,
		spec.OpGroupNonUniformBallotBitExtract, spec.OpIsValidEvent, spec.OpIsValidReserveId:
		return c.fromBool(c.Do(op, ir.I1, c.args...))
	case spec.OpAtomicFlagTestAndSet:
		return c.fromBool(c.atomicOp(op, ir.I1, c.args...))
	}
	switch {
	case strings.HasPrefix(name, "Atomic"):
		return c.atomicOp(op, c.result, c.args...)
	case within(op, spec.OpLogicalEqual, spec.OpLogicalNot):
		for i, arg := range c.args {
			c.args[i] = c.toBool(arg)
		}
		fallthrough
	case within(op, spec.OpIsNan, spec.OpUnordered) || within(op, spec.OpIEqual, spec.OpFUnordGreaterThanEqual):
		return c.fromBool(c.Do(op, c.Type(c.args[0]).WithScalar(ir.I1), c.args...))
	}
	return c.Access(op, c.result, ir.I8, c.args...)
}

package builtin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/backends/spirv/pointee"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// matrixRows has SPV_KHR_cooperative_matrix. The core instructions that it extends come through namedOp.
var matrixRows = []row{
	{"__spirv_CooperativeMatrixLoadKHR*", "pw|iww", (*call).loadMatrix, 0, 0},
	{"__spirv_CooperativeMatrixStoreKHR*", "p.w|iww", (*call).storeMatrix, 0, 0},
	{"__spirv_CooperativeMatrixMulAddKHR*", "...|w", (*call).multiplyMatrices, 0, 0},
	{"__spirv_CooperativeMatrixLengthKHR*", ".", (*call).matrixLength, 0, 0},
	{"__spirv_CompositeConstruct*", "x", (*call).fillMatrix, 0, 0},
	{"__spirv_MatrixTimesScalar*", ".x", (*call).scaleMatrix, 0, 0},
	{"__spirv_AccessChain*", "pi", (*call).matrixComponent, 0, 0},
}

func (c *call) matrix(t ir.Type) machine.Matrix {
	matrix, ok := machine.MatrixOf(c.Module, t)
	c.require(ok)
	return matrix
}

func (c *call) isMatrix(t ir.Type) bool { return c.isOpaque(t, "spirv.CooperativeMatrixKHR") }

func (c *call) loadMatrix() ir.Value {
	return c.moveMatrix(spec.OpCooperativeMatrixLoadKHR, c.result, 1)
}

func (c *call) storeMatrix() ir.Value {
	c.require(c.result == ir.Void && c.Type(c.args[0]).Space() != machine.Constant)
	return c.moveMatrix(spec.OpCooperativeMatrixStoreKHR, c.Type(c.args[1]), 2)
}

// moveMatrix lowers a load or a store whose layout is argument i. The stride that follows counts
// what the mangled name says that the pointer points to, and failing that components.
func (c *call) moveMatrix(op spec.Op, t ir.Type, i int) ir.Value {
	unit := cmp.Or(c.pointee(0), c.matrix(t).Component)
	c.require(c.constant(i) <= spec.CooperativeMatrixLayoutColumnMajorKHR && len(c.args) > i+1 && isInteger(c.Type(c.args[i+1])))
	if len(c.args) > i+2 {
		_, align := c.memoryOperands(i + 2)
		c.args = append(c.args[:i+2], c.Literal(c.constant(i+2)))
		if align != 0 {
			c.args = append(c.args, c.Literal(align))
		}
	}
	return c.Access(op, c.result, unit, c.args...)
}

func (c *call) multiplyMatrices() ir.Value {
	a, b, sum, result := c.matrix(c.Type(c.args[0])), c.matrix(c.Type(c.args[1])), c.matrix(c.Type(c.args[2])), c.matrix(c.result)
	c.require(a.Use == spec.CooperativeMatrixUseMatrixAKHR && b.Use == spec.CooperativeMatrixUseMatrixBKHR && sum.Use == spec.CooperativeMatrixUseMatrixAccumulatorKHR)
	c.require(a.Scope == b.Scope && a.Scope == sum.Scope && a.Columns == b.Rows && a.Rows == sum.Rows && b.Columns == sum.Columns && sameShape(sum, result))
	if len(c.args) == 4 {
		mask := c.constant(3)
		c.require(mask < 2*spec.CooperativeMatrixOperandsSaturatingAccumulationKHR)
		c.args[3] = c.Literal(mask)
	}
	return c.Do(spec.OpCooperativeMatrixMulAddKHR, c.result, c.args...)
}

func sameShape(a, b machine.Matrix) bool {
	a.Component = b.Component
	return a == b
}

// matrixLength hands on a matrix, of which the emitter writes the type.
func (c *call) matrixLength() ir.Value {
	c.matrix(c.Type(c.args[0]))
	return c.Do(spec.OpCooperativeMatrixLengthKHR, ir.I32, c.args[0])
}

func (c *call) fillMatrix() ir.Value { return c.filled(c.args[0]) }

func (c *call) filled(x ir.Value) ir.Value {
	c.require(c.matrix(c.result).Component == c.Type(x))
	return c.Do(spec.OpCompositeConstruct, c.result, x)
}

// scaleMatrix does without OpMatrixTimesScalar, whose capability is for shaders.
func (c *call) scaleMatrix() ir.Value {
	c.require(c.Type(c.args[0]) == c.result)
	return c.Do(pick(c.Type(c.args[1]).IsFloat(), spec.OpFMul, spec.OpIMul), c.result, c.args[0], c.filled(c.args[1]))
}

// matrixComponent returns the address of one of the work-item's components of a variable.
func (c *call) matrixComponent() ir.Value {
	c.require(c.fits('p', c.result) && isInteger(c.Type(c.args[1])))
	variable := c.args[0]
	for c.Op(variable) == ir.OpAddrSpaceCast {
		variable = c.Resolve(c.Arg(variable, 0))
	}
	var t ir.Type
	if c.Op(variable) == ir.OpAlloca {
		t = c.Inst(variable).AuxType()
	} else if c.Op(variable) == ir.OpGEP {
		t = pointee.Target(c.Module, &c.Pool, variable)
	}
	for t.IsAggregate() && c.Module.Types.NumMembers(t) > 0 {
		t = c.Module.Types.Member(t, 0)
	}
	if _, ok := machine.MatrixOf(c.Module, t); !ok {
		c.Refuse("the first argument of %s must be an alloca or a getelementptr that gives a cooperative matrix", c.name)
	}
	return c.inSpace(c.Access(spec.OpAccessChain, c.Type(variable), t, variable, c.args[1]), c.result.Space())
}

var matrixArithmetic = []spec.Op{
	spec.OpSNegate, spec.OpFNegate, spec.OpIAdd, spec.OpFAdd, spec.OpISub, spec.OpFSub, spec.OpIMul, spec.OpFMul, spec.OpUDiv, spec.OpSDiv, spec.OpFDiv,
}

// componentwise lowers arithmetic on matrices, or a conversion of one.
func (c *call) componentwise(op spec.Op) ir.Value {
	c.require(len(c.args) == len(op.Info().Operands)-2)
	from, to, name := c.matrix(c.Type(c.args[0])), c.matrix(c.result), op.Info().Name
	isFloat := name[0] == 'F'
	switch {
	case slices.Contains(matrixArithmetic, op):
		c.require(from == to && c.Type(c.args[len(c.args)-1]) == c.result && isFloat == to.Component.IsFloat())
	case within(op, spec.OpConvertFToU, spec.OpConvertUToF):
		c.require(strings.HasPrefix(name, "ConvertF") == from.Component.IsFloat() && from.Component.IsFloat() != to.Component.IsFloat())
	default:
		c.require(within(op, spec.OpUConvert, spec.OpFConvert) && from.Component.Bits() != to.Component.Bits())
		c.require(isFloat == from.Component.IsFloat() && isFloat == to.Component.IsFloat())
	}
	c.require(sameShape(from, to) && decorations(c.suffix) == 0)
	return c.Do(op, c.result, c.args...)
}

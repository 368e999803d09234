package builtin

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var constantRows = []row{
	{"__spirv_SpecConstantComposite*", "*", (*call).composite, 0, 0},
	{"__spirv_SpecConstant*", "wx", (*call).specialisationConstant, 0, 0},
}

// specialisationConstant takes an id and a default. SYCL passes a boolean's as a byte.
func (c *call) specialisationConstant() ir.Value {
	t, value := c.result, c.Inst(c.args[1])
	if value.Op != ir.OpInt && value.Op != ir.OpFloat {
		c.Refuse("the default of %s must be a constant number", c.name)
	}
	bits := value.Aux
	c.require(t == value.Type || t == ir.I1 && value.Op == ir.OpInt)
	if t == ir.I1 {
		bits = min(bits, 1)
	}
	return c.Do(spec.OpSpecConstant, t, c.Literal(c.constant(0)), c.Const(t, bits))
}

// composite builds its value where it is used, which a driver folds once it has specialised.
func (c *call) composite() ir.Value {
	t, types := c.result, &c.Module.Types
	c.require((t.IsAggregate() || t.IsVector() && machine.IsNative(t)) && types.NumMembers(t) == uint64(len(c.args)) && len(c.args) > 0)
	for i, arg := range c.args {
		c.require(c.Type(arg) == types.Member(t, uint64(i)))
	}
	return c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: t}, c.args...)
}

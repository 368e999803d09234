package builtin

import (
	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

var workItemRows = []row{
	{"get_global_id", "i", (*call).query, 0, spec.BuiltInGlobalInvocationId},
	{"get_local_id", "i", (*call).query, 0, spec.BuiltInLocalInvocationId},
	{"get_group_id", "i", (*call).query, 0, spec.BuiltInWorkgroupId},
	{"get_global_offset", "i", (*call).query, 0, spec.BuiltInGlobalOffset},
	{"get_global_size", "i", (*call).query, 0, spec.BuiltInGlobalSize},
	{"get_local_size", "i", (*call).query, 0, spec.BuiltInWorkgroupSize},
	{"get_enqueued_local_size", "i", (*call).query, 0, spec.BuiltInEnqueuedWorkgroupSize},
	{"get_num_groups", "i", (*call).query, 0, spec.BuiltInNumWorkgroups},
	{"get_work_dim", "", (*call).query, 0, spec.BuiltInWorkDim},
	{"get_global_linear_id", "", (*call).query, 0, spec.BuiltInGlobalLinearId},
	{"get_local_linear_id", "", (*call).query, 0, spec.BuiltInLocalInvocationIndex},
	{"get_sub_group_size", "", (*call).query, 0, spec.BuiltInSubgroupSize},
	{"get_max_sub_group_size", "", (*call).query, 0, spec.BuiltInSubgroupMaxSize},
	{"get_num_sub_groups", "", (*call).query, 0, spec.BuiltInNumSubgroups},
	{"get_enqueued_num_sub_groups", "", (*call).query, 0, spec.BuiltInNumEnqueuedSubgroups},
	{"get_sub_group_id", "", (*call).query, 0, spec.BuiltInSubgroupId},
	{"get_sub_group_local_id", "", (*call).query, 0, spec.BuiltInSubgroupLocalInvocationId},
	{"get_sub_group_eq_mask", "", (*call).query, 0, spec.BuiltInSubgroupEqMask},
	{"get_sub_group_ge_mask", "", (*call).query, 0, spec.BuiltInSubgroupGeMask},
	{"get_sub_group_gt_mask", "", (*call).query, 0, spec.BuiltInSubgroupGtMask},
	{"get_sub_group_le_mask", "", (*call).query, 0, spec.BuiltInSubgroupLeMask},
	{"get_sub_group_lt_mask", "", (*call).query, 0, spec.BuiltInSubgroupLtMask},
	{machine.BuiltInPrefix + "*", "|i", (*call).namedQuery, 0, 0},
}

// VariableType returns the type of a built-in variable, or Void if kernels do
// not have it.
func VariableType(m *ir.Module, variable uint32) ir.Type {
	switch variable {
	case spec.BuiltInGlobalInvocationId, spec.BuiltInLocalInvocationId, spec.BuiltInWorkgroupId, spec.BuiltInGlobalOffset,
		spec.BuiltInGlobalSize, spec.BuiltInWorkgroupSize, spec.BuiltInEnqueuedWorkgroupSize, spec.BuiltInNumWorkgroups:
		return ir.Vector(machine.SizeType(m), 3)
	case spec.BuiltInGlobalLinearId, spec.BuiltInLocalInvocationIndex:
		return machine.SizeType(m)
	case spec.BuiltInWorkDim, spec.BuiltInSubgroupSize, spec.BuiltInSubgroupMaxSize, spec.BuiltInNumSubgroups,
		spec.BuiltInNumEnqueuedSubgroups, spec.BuiltInSubgroupId, spec.BuiltInSubgroupLocalInvocationId:
		return ir.I32
	case spec.BuiltInSubgroupEqMask, spec.BuiltInSubgroupGeMask, spec.BuiltInSubgroupGtMask,
		spec.BuiltInSubgroupLeMask, spec.BuiltInSubgroupLtMask:
		return ir.Vector(ir.I32, 4)
	}
	return ir.Void
}

func (c *call) query() ir.Value { return c.read(uint32(c.n)) }

func (c *call) namedQuery() ir.Value {
	variable, _ := spec.KindBuiltIn.Named(c.suffix)
	return c.read(variable)
}

// read returns a built-in variable, or the dimension of it that the call names.
func (c *call) read(variable uint32) ir.Value {
	t := VariableType(c.Module, variable)
	if t == ir.Void {
		return c.unknown()
	}
	all := c.Do(spec.OpVariable, t, c.Literal(uint64(variable)))
	if len(c.args) == 0 {
		return c.resize(all, c.result)
	}
	c.require(t.Lanes() == 3)
	beyond := c.Const(t.Scalar(), 0) // the answer for a dimension that does not exist
	switch variable {
	case spec.BuiltInGlobalSize, spec.BuiltInWorkgroupSize, spec.BuiltInEnqueuedWorkgroupSize, spec.BuiltInNumWorkgroups:
		beyond = c.Const(t.Scalar(), 1)
	}
	dim := c.resize(c.args[0], ir.I32)
	if n, ok := c.Uint(dim); ok && n < 3 {
		return c.resize(c.lane(all, dim), c.result)
	}
	exists := c.Compare(ir.ULT, dim, c.Word(3))
	return c.resize(c.Select(exists, c.lane(all, c.Select(exists, dim, c.Word(0))), beyond), c.result)
}

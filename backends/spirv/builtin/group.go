package builtin

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

const workgroup, subgroup = spec.ScopeWorkgroup, spec.ScopeSubgroup

var groupRows = []row{
	{"work_group_all", "i", (*call).vote, spec.OpGroupAll, workgroup},
	{"work_group_any", "i", (*call).vote, spec.OpGroupAny, workgroup},
	{"work_group_broadcast", "ri|ii", (*call).broadcast, spec.OpGroupBroadcast, workgroup},
	{"work_group_*", "r", (*call).collective, 0, workgroup},

	{"sub_group_all", "i", (*call).vote, spec.OpGroupAll, subgroup},
	{"sub_group_any", "i", (*call).vote, spec.OpGroupAny, subgroup},
	{"sub_group_broadcast", "ri", (*call).scoped, spec.OpGroupBroadcast, subgroup},
	{"sub_group_elect", "", (*call).test, spec.OpGroupNonUniformElect, subgroup},
	{"sub_group_non_uniform_all", "i", (*call).vote, spec.OpGroupNonUniformAll, subgroup},
	{"sub_group_non_uniform_any", "i", (*call).vote, spec.OpGroupNonUniformAny, subgroup},
	{"sub_group_non_uniform_all_equal", "x", (*call).test, spec.OpGroupNonUniformAllEqual, subgroup},
	{"sub_group_non_uniform_broadcast", "ri", (*call).laneBroadcast, spec.OpGroupNonUniformBroadcast, subgroup},
	{"sub_group_broadcast_first", "r", (*call).scoped, spec.OpGroupNonUniformBroadcastFirst, subgroup},
	{"sub_group_ballot", "i", (*call).ballot, spec.OpGroupNonUniformBallot, subgroup},
	{"sub_group_inverse_ballot", "n", (*call).test, spec.OpGroupNonUniformInverseBallot, subgroup},
	{"sub_group_ballot_bit_extract", "ni", (*call).test, spec.OpGroupNonUniformBallotBitExtract, subgroup},
	{"sub_group_ballot_bit_count", "n", (*call).countBits, 0, spec.GroupOperationReduce},
	{"sub_group_ballot_inclusive_scan", "n", (*call).countBits, 0, spec.GroupOperationInclusiveScan},
	{"sub_group_ballot_exclusive_scan", "n", (*call).countBits, 0, spec.GroupOperationExclusiveScan},
	{"sub_group_ballot_find_lsb", "n", (*call).scoped, spec.OpGroupNonUniformBallotFindLSB, subgroup},
	{"sub_group_ballot_find_msb", "n", (*call).scoped, spec.OpGroupNonUniformBallotFindMSB, subgroup},
	{"sub_group_shuffle", "ri", (*call).scoped, spec.OpGroupNonUniformShuffle, subgroup},
	{"sub_group_shuffle_xor", "ri", (*call).scoped, spec.OpGroupNonUniformShuffleXor, subgroup},
	{"sub_group_shuffle_up", "ri", (*call).scoped, spec.OpGroupNonUniformShuffleUp, subgroup},
	{"sub_group_shuffle_down", "ri", (*call).scoped, spec.OpGroupNonUniformShuffleDown, subgroup},
	{"sub_group_*", "r|i", (*call).collective, 0, subgroup},
}

func (c *call) inScope(t ir.Type, args ...ir.Value) ir.Value {
	return c.Access(c.op, t, ir.I8, append([]ir.Value{c.Word(c.n)}, args...)...)
}

func (c *call) scoped() ir.Value { return c.inScope(c.result, c.args...) }
func (c *call) test() ir.Value   { return c.fromBool(c.inScope(ir.I1, c.args...)) }
func (c *call) vote() ir.Value   { return c.fromBool(c.inScope(ir.I1, c.toBool(c.args[0]))) }
func (c *call) ballot() ir.Value { return c.inScope(ir.Vector(ir.I32, 4), c.toBool(c.args[0])) }

func (c *call) countBits() ir.Value {
	return c.Do(spec.OpGroupNonUniformBallotBitCount, ir.I32, c.Word(subgroup), c.Literal(c.n), c.args[0])
}

// laneBroadcast shuffles if it must: until 1.5 a broadcast's lane is a constant.
func (c *call) laneBroadcast() ir.Value {
	if _, ok := c.Uint(c.args[1]); !ok && c.version < 5 {
		return c.Do(spec.OpGroupNonUniformShuffle, c.result, c.Word(subgroup), c.args[0], c.args[1])
	}
	return c.scoped()
}

func (c *call) broadcast() ir.Value {
	ids := c.args[1:]
	for i := range ids {
		ids[i] = c.size(ids[i])
	}
	id := ids[0]
	if len(ids) > 1 {
		id = c.Emit(ir.Inst{Op: ir.OpBuildVector, Type: ir.Vector(c.Type(id), len(ids))}, ids...)
	}
	return c.inScope(c.result, c.args[0], id)
}

// collective lowers reductions and scans, whose opcodes are named after their parts.
func (c *call) collective() ir.Value {
	rest, nonUniform := strings.CutPrefix(c.suffix, "non_uniform_")
	rest, clustered := strings.CutPrefix(rest, "clustered_")
	// This list is indexed by spec.GroupOperation.
	steps := []string{"reduce_", "scan_inclusive_", "scan_exclusive_"}
	step := slices.IndexFunc(steps, func(s string) bool { return strings.HasPrefix(rest, s) })
	if step < 0 {
		return c.unknown()
	}
	combiner := rest[len(steps[step]):]
	op, ok := spec.OpNamed(pick(nonUniform || clustered, "GroupNonUniform", "Group") + c.combiner(combiner))
	if !ok {
		return c.unknown()
	}
	c.require(len(c.args) == pick(clustered, 2, 1))
	x, logical := c.args[0], strings.HasPrefix(combiner, "logical_")
	if logical {
		x = c.toBool(x)
	}
	operands := []ir.Value{c.Word(c.n), c.Literal(uint64(step)), x}
	if clustered {
		operands = []ir.Value{c.Word(c.n), c.Literal(spec.GroupOperationClusteredReduce), x, c.Word(c.constant(1))}
	}
	v := c.Do(op, c.Type(x), operands...)
	if logical {
		return c.fromBool(v)
	}
	return v
}

func (c *call) combiner(name string) string {
	name, logical := strings.CutPrefix(name, "logical_")
	if name == "" {
		return "?"
	}
	title := strings.ToUpper(name[:1]) + name[1:]
	switch {
	case logical:
		return "Logical" + title
	case c.result.IsFloat():
		return "F" + title
	case name == "add" || name == "mul":
		return "I" + title
	case name == "min" || name == "max":
		return pick(c.unsigned(0), "U", "S") + title
	}
	return "Bitwise" + title
}

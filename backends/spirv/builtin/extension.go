package builtin

import (
	"fmt"
	"math/bits"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/spirv/spec"
)

// extensionRows has the functions that OpenCL C's extensions add, and the instructions of
// SPIR-V's that need more than a signature. The emitter sees that the extension is on.
var extensionRows = []row{
	{"dot_acc_sat", "n=r", (*call).integerDot, 0, 0},
	{"dot_4x8packed_*", "ww", (*call).integerDot, 0, 0},
	{"dot_acc_sat_4x8packed_*", "wwr", (*call).integerDot, 0, 0},
	{"bit_reverse", "n", (*call).reverseBits, 0, 0},
	{"bitfield_insert", "rrii", (*call).direct, spec.OpBitFieldInsert, 0},
	{"bitfield_extract_signed", "rii", (*call).direct, spec.OpBitFieldSExtract, 0},
	{"bitfield_extract_unsigned", "rii", (*call).direct, spec.OpBitFieldUExtract, 0},
	{"sub_group_rotate", "rw", (*call).scoped, spec.OpGroupNonUniformRotateKHR, subgroup},
	{"sub_group_clustered_rotate", "rww", (*call).scoped, spec.OpGroupNonUniformRotateKHR, subgroup},
	{"clock_read_device", "", (*call).scoped, spec.OpReadClockKHR, spec.ScopeDevice},
	{"clock_read_work_group", "", (*call).scoped, spec.OpReadClockKHR, workgroup},
	{"clock_read_sub_group", "", (*call).scoped, spec.OpReadClockKHR, subgroup},
	{"clock_read_hilo_device", "", (*call).scoped, spec.OpReadClockKHR, spec.ScopeDevice},
	{"clock_read_hilo_work_group", "", (*call).scoped, spec.OpReadClockKHR, workgroup},
	{"clock_read_hilo_sub_group", "", (*call).scoped, spec.OpReadClockKHR, subgroup},
	{"intel_work_group_barrier_arrive", "i|i", (*call).splitBarrier, spec.OpControlBarrierArriveINTEL, spec.MemorySemanticsRelease},
	{"intel_work_group_barrier_wait", "i|i", (*call).splitBarrier, spec.OpControlBarrierWaitINTEL, spec.MemorySemanticsAcquire},
	{"intel_convert_as_bfloat16*", "n", (*call).direct, spec.OpConvertBF16ToFINTEL, 0},
	{"intel_convert_bfloat16*", "f", (*call).direct, spec.OpConvertFToBF16INTEL, 0},
	{"__spirv_AbortKHR", ".", (*call).direct, spec.OpAbortKHR, 0},
}

func (c *call) reverseBits() ir.Value {
	return c.Intrinsic(ir.BitReverse, c.Type(c.args[0]), c.args[0])
}

func (c *call) splitBarrier() ir.Value {
	return c.Do(c.op, ir.Void, c.Word(workgroup), c.scope(1, workgroup), c.withFenceFlags(c.Word(c.n)))
}

// integerDot lowers cl_khr_integer_dot_product. A packed form's name spells the signs: ss, su, us or uu.
func (c *call) integerDot() ir.Value {
	var unsigned [2]bool
	for i := range unsigned {
		if c.suffix == "" {
			unsigned[i] = c.unsigned(i)
		} else {
			unsigned[i] = len(c.suffix) > i && c.suffix[i] == 'u'
		}
	}
	op := spec.OpSUDot
	if unsigned[0] == unsigned[1] {
		op = pick(unsigned[0], spec.OpUDot, spec.OpSDot)
	} else if unsigned[0] {
		c.args[0], c.args[1] = c.args[1], c.args[0]
	}
	if len(c.args) == 3 {
		op += spec.OpSDotAccSat - spec.OpSDot
	}
	if c.suffix != "" {
		c.args = append(c.args, c.Literal(spec.PackedVectorFormatPackedVectorFormat4x8Bit))
	}
	return c.Do(op, c.result, c.args...)
}

// checkExtensionRelations is checkRelations for the instructions of extensions.
func (c *call) checkExtensionRelations(op spec.Op, name string) {
	switch first := c.Type(c.args[0]); {
	case within(op, spec.OpSDot, spec.OpSUDotAccSat):
		isPacked := machine.IsLiteral(c.Inst(c.args[len(c.args)-1]))
		c.require(isInteger(first) && c.fits('x', c.result) && pick(isPacked, first == ir.I32 && c.result.Bits() >= 8, first.IsVector() && c.result.Bits() >= first.Bits()))
	case within(op, spec.OpGroupIMulKHR, spec.OpGroupLogicalXorKHR):
		c.checkCollective(name[len("Group"):])
	case within(op, spec.OpBitFieldInsert, spec.OpBitReverse):
		for _, arg := range c.args {
			c.require(isInteger(c.Type(arg)) && c.fits('n', c.Type(arg)))
		}
	case op == spec.OpGroupNonUniformRotateKHR && len(c.args) == 4:
		c.require(bits.OnesCount64(c.constant(3)) == 1)
	case op == spec.OpReadClockKHR:
		c.require(c.result == ir.I64 || c.result == ir.Vector(ir.I32, 2))
	case op == spec.OpAssumeTrueKHR:
		c.require(first == ir.I1)
	case op == spec.OpConvertFToBF16INTEL:
		c.require(first.Scalar() == ir.F32 && c.result == first.WithScalar(ir.I16))
	case op == spec.OpConvertBF16ToFINTEL:
		c.require(first.Scalar() == ir.I16 && c.result == first.WithScalar(ir.F32))
	case op == spec.OpRoundFToTF32INTEL:
		c.require(first.Scalar() == ir.F32)
	case op == spec.OpBitwiseFunctionINTEL:
		c.require(isInteger(first) && c.constant(3) <= 0xff)
	}
}

// KeepExpectations turns llvm.expect into calls of its instruction, before the optimiser
// folds it away. It needs the extension to be on.
func KeepExpectations(m *ir.Module) {
	for _, f := range m.Funcs() {
		for v := range f.Instructions {
			t := f.Type(v)
			if f.Inst(v).Intrinsic() != ir.Expect || !machine.IsNative(t) {
				continue
			}
			name := fmt.Sprintf("__spirv_ExpectKHR_Rv%di%d", t.Lanes(), t.Bits())
			if m.Lookup(name) == nil {
				m.AddFunc(name, m.Types.Func(t, t, t)).Attrs = ir.Attrs{{Key: "memory"}, {Key: "nounwind"}, {Key: "willreturn"}}
			}
			callee := m.Lookup(name)
			f.SetArgs(v, f.Arg(v, 0), f.Arg(v, 1), f.Address(callee))
			in := f.Inst(v)
			in.Op, in.Aux, in.Extra = ir.OpCall, uint64(callee.ValueType), 0
		}
	}
}
